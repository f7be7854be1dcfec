models:
  default: {provider: inhouse, version: 2}

keys:
  - {user: admin, admin: true, key: "${TURNWAY_KEY}"}

agents:
  - id: shop
    reviewNotice: A colleague will check this first.
    tools:
      - {name: stock, type: function, native: stock}
      - {name: reserve, type: action, native: reserve}

channels:
  - {id: pager, type: pager, agent: shop, token: "${PAGER_TOKEN}", burstWindow: 0s}

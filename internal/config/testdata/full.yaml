listen: 127.0.0.1:8080
publicUrl: https://chat.example.com/
database: ./turnway.db
snapshotInterval: 20ms
limits:
  visitorTurnsPerMinute: 0 # lifted

models:
  default: &local
    baseUrl: http://127.0.0.1:11434/v1
    model: large
  fast:
    <<: *local
    model: small

keys:
  - {user: ana, key: ${ANA_KEY}, admin: true, scopes: [agents:run], markings: [billing]}

agents:
  - id: support
    owner: ana
    sharing: {editors: [bo], viewers: []}
    public: true
    allowedOrigins: [https://shop.example]
    instructions: |
      You help {userName} with orders.
      Grüße aus Köln: prices are in $${CURRENCY}.
    knowledge: [./kb]
    objects:
      orders:
        - {id: 007, cents: 1250, paid: true, day: 2026-01-02}
    tools:
      - name: refund
        type: action
        url: https://api.shop.example/refunds
        headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
        parameters: {type: object, properties: {order: {type: string}, cents: {type: integer, minimum: 1}}, required: [cents]}
      - {name: add_tag, type: action, native: add_tag}

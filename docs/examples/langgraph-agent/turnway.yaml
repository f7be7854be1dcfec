agents:
  - id: orders
    public: true
    uiEngine: true
    remote: {protocol: ag-ui, url: "http://127.0.0.1:3000/run"}

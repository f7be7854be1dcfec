agents:
  - id: orders
    public: true
    uiEngine: true
    remote: {protocol: ai-sdk, url: "http://127.0.0.1:3000/chat"}

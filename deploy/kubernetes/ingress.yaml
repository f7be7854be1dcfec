# The controller must pass WebSockets, take bodies of 12 MiB, and leave event streams unbuffered.
# Keep paths out of its log: those under /ai-sdk and /ag-ui hold a visitor's secret id.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: turnway
spec:
  tls:
    - hosts: [chat.example.com]
      secretName: turnway-tls
  rules:
    - host: chat.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: turnway
                port: {name: http}

apiVersion: v1
kind: Service
metadata:
  name: turnway
spec:
  selector: {app.kubernetes.io/name: turnway}
  ports:
    - {name: http, port: 80, targetPort: http}

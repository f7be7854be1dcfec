apiVersion: apps/v1
kind: Deployment
metadata:
  name: turnway
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: turnway}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: turnway}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # The preStop pause, shutdownGrace, and then time to close the sockets.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add TURNWAY_* variables
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: turnway}
      containers:
        - name: turnway
          image: turnway
          env:
            - {name: TURNWAY_CONFIG, value: /etc/turnway/turnway.yaml}
            - {name: GOMEMLIMIT, value: 900MiB}
          envFrom:
            - secretRef: {name: turnway}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # A start may have to migrate the database.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop: # lets the ingress forget this pod before it refuses messages
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/turnway, readOnly: true}
      volumes:
        - name: config
          configMap: {name: turnway}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: turnway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: turnway}

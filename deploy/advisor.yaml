apiVersion: apps/v1
kind: Deployment
metadata:
  name: aepo-advisor
  labels: {app.kubernetes.io/name: aepo-advisor}
spec:
  replicas: 1
  # Two at once would each announce every incident.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: aepo-advisor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: aepo-advisor}
    spec:
      # It only advises, so it needs nothing of the cluster's API.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: advisor
          image: aepo
          command: [aepo, shadow]
          args:
            - $(PROMETHEUS_URL)
            - --site=auto
            - --limits=/etc/aepo/limits.toml
            - --host=0.0.0.0
            - --port=9102
          envFrom:
            - configMapRef: {name: aepo-source}
          env:
            - name: AEPO_TOKEN
              valueFrom:
                secretKeyRef: {name: aepo, key: token}
            - name: PROMETHEUS_TOKEN
              valueFrom:
                secretKeyRef: {name: aepo, key: prometheus-token, optional: true}
          ports:
            - {name: http, containerPort: 9102}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 5
            failureThreshold: 60
          # /health fails while the source is silent, which a restart would not mend.
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
          livenessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 200m, memory: 512Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: limits, mountPath: /etc/aepo, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: limits
          configMap: {name: aepo-limits}
        # For the compiled rules.
        - name: scratch
          emptyDir: {sizeLimit: 256Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: aepo-advisor
  labels: {app.kubernetes.io/name: aepo-advisor}
spec:
  # Its page and its metrics are what say that the source is silent.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: aepo-advisor}
  ports:
    - {name: http, port: 9102, targetPort: http}

# The log of `scan` holds the table, and that of `report` the page, so no storage is needed.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: aepo-scan
  labels: {app.kubernetes.io/name: aepo-scan}
spec:
  schedule: "0 5 * * 1"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  successfulJobsHistoryLimit: 4
  jobTemplate:
    spec:
      backoffLimit: 1
      activeDeadlineSeconds: 14400
      template:
        metadata:
          labels: {app.kubernetes.io/name: aepo-scan}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          initContainers:
            - name: scan
              image: aepo
              command: [aepo, scan]
              args:
                - $(PROMETHEUS_URL)
                - --start=7d
                - --workers=2 # The default would count the node's cores.
                - --limits=/etc/aepo/limits.toml
                - --report=/tmp/scan.html
              envFrom:
                - configMapRef: {name: aepo-source}
              env:
                - name: PROMETHEUS_TOKEN
                  valueFrom:
                    secretKeyRef: {name: aepo, key: prometheus-token, optional: true}
              resources:
                requests: {cpu: "1", memory: 1Gi}
                limits: {cpu: "2", memory: 2Gi}
              securityContext: &confined
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: limits, mountPath: /etc/aepo, readOnly: true}
                - {name: scratch, mountPath: /tmp}
          containers:
            - name: report
              image: aepo
              command: [cat, /tmp/scan.html]
              resources:
                requests: {cpu: 10m, memory: 32Mi}
                limits: {cpu: 100m, memory: 32Mi}
              securityContext: *confined
              volumeMounts:
                - {name: scratch, mountPath: /tmp, readOnly: true}
          volumes:
            - name: limits
              configMap: {name: aepo-limits}
            - name: scratch
              emptyDir: {sizeLimit: 256Mi}

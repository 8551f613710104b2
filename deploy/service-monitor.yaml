apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: aepo-advisor
  # Add the labels by which your Prometheus selects its ServiceMonitors, such as `release`.
  labels: {app.kubernetes.io/name: aepo-advisor}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: aepo-advisor}
  endpoints:
    - port: http
      path: /metrics
      interval: 15s
      # A group's own labels, such as its namespace, must not give way to the advisor's.
      honorLabels: true
      authorization:
        credentials: {name: aepo, key: token}
      # The alert rules know the advisor as the job `aepo`.
      relabelings:
        - {targetLabel: job, replacement: aepo}

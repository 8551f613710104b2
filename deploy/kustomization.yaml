# The live advisor and a weekly scan. docs/sre/cluster.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [advisor.yaml, service-monitor.yaml, weekly-scan.yaml]

images:
  # Build the Dockerfile, push it, and give its name here.
  - name: aepo
    newName: aepo
    newTag: local

# A change to either gives it a new name, which restarts the advisor.
configMapGenerator:
  - name: aepo-source
    literals:
      - PROMETHEUS_URL=http://prometheus-operated.monitoring.svc:9090
  - name: aepo-limits
    files: [limits.toml]

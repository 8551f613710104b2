# A template: put in your own numbers, or paste your file over it.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: consumers
spec:
  scaleTargetRef:
    name: consumers
  minReplicaCount: {least}
  maxReplicaCount: {most}
  triggers:
    - type: kafka
      metadata:
        lagThreshold: "{lag}"

# Asks for one consumer for each 200 messages of lag.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: payment-switch
spec:
  scaleTargetRef:
    name: payment-switch
  minReplicaCount: 4
  maxReplicaCount: 12
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka:9092
        consumerGroup: switch
        topic: payments
        lagThreshold: "200"

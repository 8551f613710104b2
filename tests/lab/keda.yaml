apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: switch}
spec:
  scaleTargetRef: {name: switch}
  pollingInterval: 5
  maxReplicaCount: 10
  triggers:
  - type: kafka
    metadata: {bootstrapServers: "kafka:9092", consumerGroup: switch, topic: switch, lagThreshold: "20", offsetResetPolicy: earliest}
  - type: prometheus
    metadata: {serverAddress: "http://prometheus:9090", threshold: "1", query: 'sum(kafka_topic_partitions{topic="switch"}) + 1'}

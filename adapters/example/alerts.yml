groups:
  - name: payments
    interval: 15s
    rules:
      - record: group:lag
        expr: sum by (consumergroup) (kafka_consumergroup_lag)
      - alert: ConsumerLag
        expr: group:lag > 5000
        for: 1m
      - alert: ConsumersGone
        expr: kafka_consumergroup_members == 0
        for: 1m

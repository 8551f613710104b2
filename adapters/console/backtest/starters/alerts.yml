groups:
  - name: kafka
    interval: 30s
    rules:
      - alert: ConsumerLag
        expr: sum by (consumergroup) (kafka_consumergroup_lag) > {high}
        for: 1m

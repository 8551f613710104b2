"""Apache Kafka, Kubernetes and Prometheus on loopback. docs/sre/lab.md describes it."""

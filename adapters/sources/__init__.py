"""Reads telemetry from tables, Prometheus and Kafka."""

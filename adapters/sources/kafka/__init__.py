"""Kafka: groups from its brokers, readings from a topic, and advice to another."""

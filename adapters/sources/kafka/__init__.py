"""Readings from a Kafka topic, and advice to another."""

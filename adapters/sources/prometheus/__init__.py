"""Readings from a Prometheus server."""

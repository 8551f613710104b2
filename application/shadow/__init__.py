"""Advice on real telemetry. Nothing here can act on the system that it watches."""

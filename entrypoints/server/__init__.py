"""The HTTP server: its wiring and its process."""

"""The producers and consumers."""

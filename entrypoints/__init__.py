"""The ways in, each with its own container."""

"""The rules of each learning environment."""

"""Gymnasium's view of the environments."""

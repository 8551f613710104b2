"""Ports that Python and numpy can serve by themselves."""

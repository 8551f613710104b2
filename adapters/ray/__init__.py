"""Ray, which is optional."""

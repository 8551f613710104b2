"""Readings from a real system, whichever environment they are for."""

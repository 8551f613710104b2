"""What a seed draws, what goes wrong in it, and what can be done about it."""

"""Episodes as datasets that trainers load."""

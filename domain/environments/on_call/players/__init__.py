"""Baselines. They see only the page and the text that their calls give back."""

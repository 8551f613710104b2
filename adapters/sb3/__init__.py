"""Stable-Baselines3, which is optional."""

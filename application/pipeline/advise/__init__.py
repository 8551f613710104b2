"""Advice on pipelines as their readings come."""

"""Fits a site to recordings of it."""

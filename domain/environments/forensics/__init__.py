"""Forensic investigation: follow the money from an alert, and flag what was laundered."""

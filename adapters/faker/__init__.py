"""Invented names for the entities of a forensic case."""

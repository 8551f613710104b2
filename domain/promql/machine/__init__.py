"""Runs a lowered query. These functions are compiled too, so they hold only numbers."""

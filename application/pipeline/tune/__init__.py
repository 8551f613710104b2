"""Finds the cheapest numbers for a runbook that keep the wait under a limit."""

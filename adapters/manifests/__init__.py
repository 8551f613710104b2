"""The two formats of runbook, and where each number stands in the text."""

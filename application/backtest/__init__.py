"""Replaying a recording under other policies."""

"""Prometheus alert rules, played on what was recorded and on what a runbook would have done."""

"""A Grafana dashboard and Prometheus's alert rules, for the metrics of `aepo shadow --site`."""

from pathlib import Path

DASHBOARD = Path(__file__).parent / "dashboard.json"
ALERTS = Path(__file__).parent / "alerts.yml"

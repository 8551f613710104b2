"""A recording of the lab, with its mapping, its fitted site, three runbooks and alert rules."""

from pathlib import Path

FOLDER = Path(__file__).parent
FLEET = FOLDER / "fleet.csv"
"""A dozen groups, recorded on Apache Kafka under Kubernetes."""
SITE = FOLDER / "site.toml"
RUNBOOKS = (FOLDER / "keda.yaml", FOLDER / "on-call.toml", FOLDER / "shed.toml")
MAX_WAIT = 40.0
PARTITIONS, START_DELAY = 12, 15.0
"""As the lab ran it. Its rows show neither."""
SHIPPED = (*RUNBOOKS, SITE.with_name("alerts.yml"))

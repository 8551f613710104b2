"""Prints the bundled example recording. It is simulated: no real payment is behind it."""

import csv
import sys
from datetime import UTC, datetime, timedelta

import aepo

INCIDENT = {
    "env": "priced-rail",
    "extends": "easy",
    "start": {"threat": 5, "lag": 300, "enterprise_share": 0},
    "rules": {
        "diurnal": {"amplitude": 20},
        "noise": {"lag": 0.005},
        # So that the episode outlives its outage, as a real recording would.
        "queue": {"crash_lag": 10_000},
    },
    "phases": [
        {"kind": "normal", "steps": 50, "hostile_share": 0.05, "hostile_risk": [40, 90]},
        {"kind": "spike", "steps": 30, "burst_chance": 0.1, "burst_arrivals": [300, 600]},
        {
            "kind": "attack",
            "steps": 40,
            "risk": [5, 40],
            "hostile_share": 0.5,
            "arrivals": [50, 200],
        },
        {"kind": "recovery", "steps": 30, "risk": [5, 60], "arrivals": [-100, 0]},
        {"kind": "normal", "steps": 40, "hostile_share": 0.05, "hostile_risk": [40, 90]},
    ],
}


def late_operator(seen: aepo.AEPOObservation) -> aepo.AEPOAction:
    """Verifies every risky payment, and throttles only once the pager goes off."""
    risky = seen.risk_score > 80
    return aepo.AEPOAction(
        risk_decision=int(risky),
        crypto_verify=int(not risky),
        infra_routing=int(seen.kafka_lag > 4200),
        db_retry_policy=0,
        settlement_policy=0,
        app_priority=2,
    )


if __name__ == "__main__":
    env = aepo.UnifiedFintechEnv(env="priced-rail")
    seen, _ = env.reset(seed=3, options={"scenario": INCIDENT})
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["A simulated incident made by AEPO. It is not real data."])
    out.writerow(["time", *aepo.AEPOObservation.model_fields, *aepo.AEPOAction.model_fields])
    time, done = datetime(2026, 3, 1, 10, tzinfo=UTC), False
    while not done:
        action = late_operator(seen)
        signals = (f"{round(value, 1):g}" for value in seen.model_dump().values())
        out.writerow([f"{time:%Y-%m-%dT%H:%M:%SZ}", *signals, *action.model_dump().values()])
        seen, _, done, _ = env.step(action)
        time += timedelta(seconds=30)

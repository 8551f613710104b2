import pytest

from aepo.application.rail.tuned_runbook import follow_tuned_runbook
from aepo.domain.environments.rail.signals import Signals

CALM = Signals._make([0.0] * len(Signals._fields))


@pytest.mark.parametrize(
    ("signals", "numbers"),
    [
        ({"rolling_p99": 900}, (0, 1, 0, 0, 0, 0)),
        ({"risk_score": 70, "kafka_lag": 2500, "merchant_tier": 1.0}, (2, 1, 1, 0, 0, 1)),
        ({"risk_score": 90, "kafka_lag": 2900}, (1, 1, 2, 0, 0, 0)),
        ({"rolling_p99": 900, "bank_api_status": 1}, (0, 1, 0, 0, 1, 0)),
    ],
)
def test_each_threshold(signals, numbers):
    assert follow_tuned_runbook(CALM._replace(**signals)) == numbers

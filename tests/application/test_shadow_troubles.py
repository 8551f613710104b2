import pytest
from fakes import FakeClock
from telemetry import LAG_ONLY, make_advise, readings

from aepo.application.shadow.follow import Follower
from aepo.application.shadow.troubles import RefusedError, Troubles
from aepo.domain.errors import AepoError, InvalidInputError


class Log(list):
    warning = info = list.append


@pytest.mark.parametrize("error", [RefusedError("no"), InvalidInputError("no")])
def test_a_refusal_is_fatal_until_something_has_worked(error):
    troubles = Troubles(log := Log(), "Kafka")
    with pytest.raises(type(error)):
        troubles.note(error)
    troubles.worked()
    for _ in range(2):
        troubles.note(error)
        troubles.note(error)
        troubles.worked()
    assert log == ["waiting for Kafka: no", "no longer waiting for Kafka"] * 2


class FullTwice(list):
    expectations = LAG_ONLY._replace(live=True)

    def batches(self):
        yield readings(kafka_lag=[1])

    def acknowledge(self):
        self.append("acknowledged")

    def write(self, advice):
        if len(self) < 2:
            raise AepoError("disk full")
        self.append("written")


def test_a_live_run_waits_for_its_output_before_it_acknowledges():
    both, log = FullTwice(), Log()
    Follower(make_advise(), FakeClock(), log, lambda _: both.append("paused")).run(both, both)
    assert both == ["paused", "paused", "written", "acknowledged"]
    assert log == ["waiting for the output: disk full", "no longer waiting for the output"]

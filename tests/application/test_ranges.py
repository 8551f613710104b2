import pytest

from aepo.application.research.episodes.ranges import checked_ranges, with_numbers
from aepo.domain.environments.rail.classic import HARD
from aepo.domain.errors import InvalidInputError


def write_out(task):
    queue = task.scenario.rules.queue
    if queue.crash_lag <= queue.warning_lag:
        raise InvalidInputError("scenario: it crashes before it warns")
    return {"phases": [{"name": name} for name in ("calm", "busy", "busy", "calm")]}


def test_names_lead_to_their_numbers():
    given = {"phases.busy.pool_target": (1, 2), "phases.1.risk.low": [3, 3], "card_share": (0, 1)}
    ranges = checked_ranges(given, HARD, write_out)
    scenario = with_numbers(HARD, ranges, [1.5, 3.0, 0.25]).scenario
    assert [phase.pool_target for phase in scenario.phases] == [35, 1.5, 1.5, 40]
    assert (scenario.phases[0].risk, scenario.card_share) == ((3, 30), 0.25)
    assert scenario.rules == HARD.scenario.rules


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, 2], "must map names"),
        ({"steps": (1, 2)}, "not a number of the scenario that can vary"),
        ({"start.lag": (1, 2)}, "start.lag.low or start.lag.high"),
        ({"card_share": 0.5}, r"must be \(low, high\)"),
        ({"card_share": (1, 0)}, "the lower first"),
        ({"card_share": (0, float("nan"))}, "the lower first"),
        ({"card_share": (False, "1")}, "the lower first"),
        ({"phases.2.pool_target": (1, 2), "phases.busy.pool_target": (1, 2)}, "the same number"),
        (
            {"rules.queue.crash_lag": (3500, 5000), "rules.queue.warning_lag": (3000, 4000)},
            "impossible scenario: it crashes",
        ),
    ],
)
def test_bad_ranges(given, message):
    with pytest.raises(InvalidInputError, match=message):
        checked_ranges(given, HARD, write_out)

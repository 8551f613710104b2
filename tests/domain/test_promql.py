"""Values worked out by hand. The slow tests hold thousands more to the real Prometheus."""

from math import inf, nan
from random import Random

import numpy as np
import pytest
import queries
from queries import Expressions, evaluated

from aepo.adapters.promql import parse
from aepo.application.promql import Evaluation, firing
from aepo.domain.errors import InvalidInputError
from aepo.domain.promql.lowering import RecordingRule
from aepo.domain.promql.machine.program import ABSENT, NO_SAMPLE

SERIES = [
    {"__name__": "lag", "topic": "pay", "partition": "0"},
    {"__name__": "lag", "topic": "pay", "partition": "1"},
    {"__name__": "sent", "topic": "pay"},
    {"__name__": "quiet"},
    {"__name__": "ended"},
]
TIMES = np.array([0.0, 15, 30, 45, 60])
VALUES = np.array(
    [
        [10, 20, 30, 40, 50],
        [9, 1, 1, 7, 2],
        [100, 130, 10, 40, 70],
        [5, *[NO_SAMPLE] * 4],
        [5, 5, ABSENT, NO_SAMPLE, NO_SAMPLE],
    ]
).T


def at(text, time=60, **lowering):
    plan, result = evaluated(text, TIMES, VALUES, np.array([time]), series=SERIES, **lowering)
    pairs = zip(plan.labels, result.values[0], strict=True)
    return result.failure or [(labels, value) for labels, value in pairs if value != ABSENT]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("lag offset 20s", [30, 1]),
        ("quiet", [5]),
        ("ended", []),
        ("increase(sent[1m])", [100]),
        ("rate(sent[40s])", [1.75]),  # It was 0 five seconds before its first sample.
        ("delta(lag[2m])", [45, -7.875]),  # Half an interval before the first sample.
        ("irate(sent[1m]) + on() idelta(sent[1m])", [32]),
        ("rate(quiet[5m]) or changes(ended[20s])", []),
        ('predict_linear(lag{partition="0"}[1m], 30)', [70]),
        ('deriv(lag{partition=~"0|9"}[1m]) * 3', [2]),
        ("changes(lag[1m]) * 10 + resets(lag[1m])", [40, 32]),
        ("avg_over_time(lag[30s]) + min_over_time(lag[30s])", [70, 13 / 3]),
        ("quantile_over_time(0.75, lag[1m]) + count_over_time(lag[1m])", [45, 12]),
        ("max_over_time(sum(lag)[1m:20s] offset 1s)", [31]),
        ("last_over_time(ended[1m]) + present_over_time(ended[1m])", [6]),
        ("stddev(lag) + stdvar(lag) + group(lag)", [24 + 576 + 1]),
        ("quantile(2, lag)", [inf]),
        ("topk(1, lag) or bottomk(0, lag)", [50]),
        ("bottomk(5, lag > 10)", [50]),
        ("lag / on(topic) group_left sent * 7", [5, 0.2]),
        ("sent - ignoring(partition) group_right lag", [20, 68]),
        ("10 < lag", [50]),
        ("(lag >= bool 50) + (lag <= bool 2) * 2 + (lag != bool 2)", [2, 2]),
        ("lag unless lag == 2", [50]),
        ("lag and on() ended", []),
        ("sum(ended) or vector(3)", [3]),
        ("absent(ended) + absent_over_time(quiet[30s])", [2]),
        ("clamp(lag, 5, 40)", [40, 5]),
        ("clamp_min(lag, NaN) or clamp(sent, 2, 1)", [nan, nan]),
        ("round(lag, 4) + round(lag / 4) + ceil(lag / 4) - floor(-lag / 4)", [91, 7]),
        ("sgn(-lag) * abs(-lag) % 7", [-1, -2]),
        ("sqrt(2 - lag)", [nan, 0]),
        ("ln(exp(lag)) + log2(lag - lag + 8) + log10(lag - lag + 100)", [55, 7]),
        ("ln(lag - 2) / 0", [inf, -inf]),
        ("(1 - lag) ^ 401", [-inf, -1]),
        ("(2 - lag) ^ -0.5", [nan, inf]),
        ("lag ^ Inf + (0 atan2 1)", [inf, inf]),
        ("scalar(lag)", [nan]),
        ("scalar(sent) + time()", [130]),
        ("sort_desc(minute() + hour() + day_of_week())", [5]),
    ],
)
def test_values(text, values):
    assert [value for _, value in at(text)] == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("sent > 1", {"__name__": "sent", "topic": "pay"}),
        ("sent > bool 1", {"topic": "pay"}),
        ("sum without (partition) (lag)", {"topic": "pay"}),
        ("quiet * on() group_left(topic) sent", {"topic": "pay"}),
        ('absent(gone{a="1", b=~"2", c="3", c="4"})', {"a": "1"}),
        (
            'label_replace(-sent, "topic", "${rest}$$$2", "topic", `p(?P<rest>\\w+)`)',
            {"topic": "ay$"},
        ),
        ('label_replace(-sent, "topic", "", "topic", "other")', {"topic": "pay"}),
        ('label_join(-sent, "topic", "-", "topic", "topic")', {"topic": "pay-pay"}),
    ],
)
def test_labels(text, labels):
    assert [found for found, _ in at(text)] == [labels]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("lag / on(topic) sent", "group_left"),
        ("sent / on(topic) lag", "must be unique"),
        ('label_replace(lag, "partition", "", "", "")', "same labels"),
    ],
)
def test_an_evaluation_fails_where_prometheus_does(text, why):
    assert why in at(text)


def test_a_sample_stands_for_five_minutes():
    assert (len(at("quiet", 300)), len(at("quiet", 301))) == (1, 0)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("histogram_quantile(0.9, lag)", "`histogram_quantile` is not"),
        ('count_values("n", lag)', "`count_values` is not"),
        ("rate(lag[1m] @ 10)", "`@` modifier is not"),
        ("lag offset -1m", "negative `offset`"),
        ("lag[1m]", "not a range"),
        ("max_over_time(lag[1y:1s])", "too large"),
        ("max_over_time(max_over_time(vector(1)[2h:1s])[1000d:3h])", "too large"),
        (
            "label_join(" * 9 + "sent" + ', "topic", "", "topic", "topic", "topic")' * 9,
            "a label of",
        ),
    ],
)
def test_the_rest_is_refused_by_name(text, why):
    with pytest.raises(InvalidInputError, match=why):
        at(text)


def test_a_recording_rule_that_runs_later_is_seen_a_round_late():
    rules = [RecordingRule("all", parse("sum(lag)"), {"team": "a"}, 30_000, 5)]
    assert at('all{team="a"}', rules=rules, order=6) == [({"team": "a", "__name__": "all"}, 52)]
    assert at("-all", rules=rules, order=4) == [({"team": "a"}, -31)]
    assert at("count_over_time(all[1h])", rules=rules)[0][1] == 3
    chain = [RecordingRule(f"r{it}", parse(f"r{it + 1}"), {}, 30_000, it) for it in range(9)]
    with pytest.raises(InvalidInputError, match="over 5 deep"):
        at("r0", rules=chain)


def test_what_subqueries_keep_between_evaluations_changes_nothing():
    dice, times, values = Random(3), 15.0 * np.arange(80), queries.samples(3, 80, stale=True)
    for _ in range(15):
        text = f"max_over_time(({Expressions(dice).vector(0)})[2m:40s])"
        run = evaluated(text, times, values, np.array([500.0, 515, 560, 1100]))[1]
        for row in (2, 3):
            alone = evaluated(text, times, values, run.at[row : row + 1])[1]
            np.testing.assert_array_equal(alone.values[0], run.values[row])


@pytest.mark.parametrize(
    ("held", "hold", "keep", "fires"),
    [
        ("xx.xxx.", 20, 0, ".....x."),
        ("x..x....", 0, 20, "xxxxxx.."),
        ("x.xx...", 10, 10, "...xx.."),
        ("x!x!.", 20, 0, "..xx."),
    ],
)
def test_for_and_keep_firing_for(held, hold, keep, fires):
    values = np.array([[1.0 if it == "x" else ABSENT] for it in held])
    result = Evaluation(
        10.0 * np.arange(len(held)), values, np.array([it == "!" for it in held]) * 1
    )
    assert "".join(".x"[int(it)] for it in firing(result, hold, keep)[:, 0]) == fires

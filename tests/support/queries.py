"""Seeded series with every awkward habit, and seeded PromQL over them."""

import numpy as np

from aepo.adapters.promql import parse
from aepo.application.promql import INTERPRETED, evaluate
from aepo.domain.promql.lowering import Catalog, lower
from aepo.domain.promql.machine.program import ABSENT, NO_SAMPLE

BY_PARTITION = [{"topic": t, "partition": p} for t in ("pay", "refund") for p in "012"]
SERIES = [
    *({"__name__": "produced", **it} for it in BY_PARTITION),
    *({"__name__": "lag", "group": g, **it} for g in ("risk", "switch") for it in BY_PARTITION),
    *({"__name__": "members", "group": g, "team": f"{g}-team"} for g in ("risk", "switch")),
]
OVER_TIME = ["avg", "min", "max", "sum", "count", "last", "present", "absent", "stddev", "stdvar"]
RANGED = [
    *["rate", "increase", "delta", "irate", "idelta", "deriv", "changes", "resets"] * 2,
    *(f"{it}_over_time" for it in OVER_TIME),
]
MATCHERS = [
    *([""] * 6),
    *('{topic="pay"}', '{topic!="pay"}', '{partition=~"0|1"}', '{group!~"ri.*"}', '{team=""}'),
    *('{group="risk",topic=~"p.+"}', '{group="nobody"}'),
]
OPERATORS = [*"+-*/%^<>", ">=", "<=", "==", "!=", "> bool", "== bool"]
OF_EACH = ["abs", "ceil", "floor", "round", "sqrt", "ln", "log2", "log10", "sgn", "exp", "-"]
LABELS = ["topic", "group", "partition", "topic, partition", "group, topic", "team", ""]


def samples(seed, rows, stale=False):
    """Counters that reset, gauges that stand still, missed scrapes and long silences."""
    dice, columns = np.random.default_rng(seed), []
    for labels in SERIES:
        moves = np.repeat(dice.random(rows // 10 + 1) > 0.3, 10)[:rows]
        column = np.cumsum(dice.integers(0, 90, rows) * moves).astype(float)
        if labels["__name__"] == "produced":
            reset = dice.integers(rows)
            column[reset:] -= column[reset]
        else:
            walk = np.cumsum(dice.integers(-40, 41, rows) * moves) + dice.integers(200)
            column = np.abs(walk) // (30 if labels["__name__"] == "members" else 1) * 1.0
        column[dice.random(rows) < 0.05] = NO_SAMPLE
        column[(gone := dice.integers(rows)) : gone + dice.integers(40)] = NO_SAMPLE
        if stale:
            column[dice.random(rows) < 0.02] = ABSENT
        columns.append(column)
    return np.column_stack(columns)


def evaluated(text, times, values, at, machine=INTERPRETED, series=SERIES, **lowering):
    plan = lower(parse(text), Catalog(series).select, **lowering)
    return plan, evaluate(plan, times, values[:, list(plan.inputs)], at, machine)


class Expressions:
    def __init__(self, dice, metrics=("lag", "lag", "produced", "members")):
        self.pick, self._metrics = dice.choice, metrics

    def selector(self, window=""):
        offset = self.pick(["", "", "", " offset 1m", " offset 7m10s"])
        return f"{self.pick(self._metrics)}{self.pick(MATCHERS)}{window}{offset}"

    def range(self, depth):
        length = self.pick(["30s", "1m", "2m", "5m", "11m"])
        if depth and self.pick([True, False]):
            step, offset = self.pick(["", "20s", "1m"]), self.pick(["", "", " offset 90s"])
            return f"({self.vector(depth - 1)})[{length}:{step}]{offset}"
        return self.selector(f"[{length}]")

    def scalar(self):
        return self.pick(
            ["0", "1", "2", "0.5", "-3", "50", "100", "(2 * 60)", "scalar(max(members))"]
        )

    def vector(self, depth):
        pick = self.pick
        if not depth:
            return pick([self.selector(), f"{pick(RANGED)}({self.range(0)})"])

        def inner():
            return self.vector(pick([depth - 1, depth - 1, 0]))

        def operator():
            return pick(OPERATORS)

        def grouping():
            return pick(["", f" by ({pick(LABELS)})", f" without ({pick(LABELS)})"])

        def matching():
            return pick(["", f"on ({pick(LABELS)})", f"ignoring ({pick(LABELS)})"])

        def matched():
            by, side = pick(LABELS), pick(["group_left ()", "group_right ()"])
            pair = [f"({inner()})", f"sum by ({by}) ({inner()})"][:: 1 if "left" in side else -1]
            return f" {operator()} on ({by}) {side} ".join(pair)

        folds = ["sum", "sum", "avg", "min", "max", "count", "group", "stddev", "stdvar"]
        forms = [
            lambda: f"{pick(RANGED)}({self.range(depth)})",
            lambda: f"{pick(RANGED)}({self.range(depth)})",
            lambda: f"predict_linear({self.range(depth)}, {pick(['60', '600'])})",
            lambda: f"quantile_over_time({pick(['0', '0.9', '1.5'])}, {self.range(depth)})",
            lambda: f"{pick(folds)}{grouping()} ({inner()})",
            lambda: f"{pick(folds)}{grouping()} ({inner()})",
            lambda: f"quantile{grouping()} (0.75, {inner()})",
            # Summed, since Prometheus picks any of several equal series.
            lambda: f"sum({pick(['topk', 'bottomk'])}{grouping()} ({pick('013')}, {inner()}))",
            lambda: f"({inner()}) {operator()} {self.scalar()}",
            lambda: f"{self.scalar()} {operator()} ({inner()})",
            lambda: f"({inner()}) {operator()} {matching()} ({inner()})",
            lambda: f"sum by (topic) ({inner()}) {operator()} max by (topic) ({inner()})",
            matched,
            lambda: f"({inner()}) * on (group) group_left (team) members",
            lambda: f"({inner()}) {pick(['and', 'or', 'unless'])} {matching()} ({inner()})",
            lambda: f"({inner()}) {pick(['and', 'or', 'unless'])} {matching()} ({inner()})",
            lambda: f"{pick(OF_EACH)}({inner()})",
            lambda: f"{pick(['clamp_min', 'clamp_max', 'round'])}({inner()}, {self.scalar()})",
            lambda: f"clamp({inner()}, {self.scalar()}, {self.scalar()})",
            lambda: pick([f"absent({inner()})", f"({inner()}) or vector({self.scalar()})"]),
            lambda: f'label_replace({inner()}, "{pick(["x", "topic"])}", "t-$1", "topic", "p(.*)")',
            lambda: f'label_join({inner()}, "id", "/", "topic", "partition")',
            lambda: (
                f"({inner()}) + on () group_left () {pick(['hour', 'minute', 'day_of_week'])}()"
            ),
        ]
        return pick(forms)()

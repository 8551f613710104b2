"""When the samples behind a query's values were taken.

A dead series repeats itself for five minutes, and for longer behind `or vector(0)` or
`last_over_time`. Only its samples' own times tell.
"""

import json
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import promql_parser as promql

from aepo.adapters.sources.prometheus.client import POINTS_PER_REQUEST, PrometheusClient
from aepo.adapters.sources.prometheus.queries import ask, labels_of
from aepo.application.arrays import Bools, Floats

_OPERATORS = {"Equal": "=", "NotEqual": "!=", "Re": "=~", "NotRe": "!~"}
_LOOKING_BACK_STEP = 60.0


class _Selector(NamedTuple):
    matchers: tuple[str, ...]
    has_one_name: bool

    def text(self, *more: str) -> str:
        return "{" + ",".join((*self.matchers, *more)) + "}"


class _Samples(NamedTuple):
    newest: Floats
    """For each time, that of the newest sample until then, or NaN."""
    visible: Bools
    has_fallback: bool = False


def _matcher(label: str, operator: str, value: str) -> str:
    """The parser's own printing drops backslashes."""
    name = label if label.isascii() and label.isidentifier() else _string(label)
    return f"{name}{operator}{_string(value)}"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _selector(node: Any) -> _Selector:
    parts = [("__name__", "=", node.name)] if node.name else []
    for each in node.matchers.matchers:
        parts.append((each.name, _OPERATORS[str(each.op).rpartition(".")[2]], each.value))
    named = any(part[:2] == ("__name__", "=") for part in parts)
    return _Selector(tuple(_matcher(*part) for part in parts), named)


def _either(first: _Samples, second: _Samples) -> _Samples:
    newest = np.where(first.visible, first.newest, np.fmax(first.newest, second.newest))
    return _Samples(newest, first.visible | second.visible, second.has_fallback)


def _both(first: _Samples, second: _Samples) -> _Samples:
    """In `(errors or vector(0)) / total`, errors may rightly not exist while total lives."""
    if first.has_fallback != second.has_fallback:
        return second if first.has_fallback else first
    oldest = np.fmax if first.has_fallback else np.minimum
    visible = first.visible & second.visible
    return _Samples(oldest(first.newest, second.newest), visible, first.has_fallback)


def _behind(node: Any, samples_of: Callable[[_Selector], _Samples]) -> _Samples | None:
    """None, if the expression reads no series as of now."""
    node = getattr(node, "vector_selector", node)
    if getattr(node, "offset", None) or getattr(node, "at", None):
        return None
    if isinstance(node, promql.VectorSelector):
        return None if node.matchers.or_matchers else samples_of(_selector(node))
    if isinstance(node, promql.BinaryExpr):
        operator = str(node.op)
        parts = [node.lhs] if operator == "unless" else [node.lhs, node.rhs]
    elif isinstance(node, promql.Call):
        operator, parts = "", [] if node.func.name.startswith("absent") else node.args
    else:
        operator, parts = "", [node.expr] if hasattr(node, "expr") else []
    if not (found := [it for part in parts if (it := _behind(part, samples_of))]):
        return None
    if operator != "or":
        return reduce(_both, found)
    return _either(*found) if len(found) == len(parts) else found[0]._replace(has_fallback=True)


class Freshness:
    """For one query. It remembers each series' last sample, so ask about times in their order."""

    def __init__(self, client: PrometheusClient, query: str, stale_after: float) -> None:
        self._client, self._stale_after = client, stale_after
        self._last: dict[_Selector, Floats] = {}
        nodes: list[Any] = []
        try:
            self._tree: Any = promql.parse(query)
        except ValueError:  # Such as VictoriaMetrics's own functions.
            self._tree, self.is_unknowable = None, True
            return
        promql.walk(self._tree, nodes.append)
        reads = any(isinstance(it, promql.VectorSelector | promql.MatrixSelector) for it in nodes)
        nothing = _Samples(np.empty(0), np.empty(0, np.bool_))
        self.is_unknowable = reads and _behind(self._tree, lambda _: nothing) is None

    def sampled(self, times: Floats, step: float) -> Floats:
        """NaN where a series that the query needs has had no sample for `stale_after`, or ever."""
        asked: dict[_Selector, _Samples] = {}

        def samples_of(selector: _Selector) -> _Samples:
            if selector not in asked:
                asked[selector] = self._samples(selector, times, step)
            return asked[selector]

        found = _behind(self._tree, samples_of)
        return times.copy() if found is None else found.newest

    def _samples(self, selector: _Selector, times: Floats, step: float) -> _Samples:
        stamps = self._stamps(selector, times, step)
        before = self._last.get(selector, times[:0])
        if not len(before := before[before <= times[0]]) and np.isnan(stamps[0]):
            before = self._look_back(selector, times[0])
        newest = np.fmax.accumulate(np.fmax(stamps, np.fmax.reduce(before, initial=np.nan)))
        # These times may be asked about again, after a failure of another query.
        self._last[selector] = np.append(np.nan_to_num(newest), np.sort(before)[-1:])
        return _Samples(np.where(newest > 0, newest, np.nan), ~np.isnan(stamps))

    def _look_back(self, selector: _Selector, until: float) -> Floats:
        step = _LOOKING_BACK_STEP
        points = min(self._stale_after // step + 2, POINTS_PER_REQUEST)
        stamps = self._stamps(selector, (until // step + np.arange(1 - points, 1)) * step, step)
        return np.array([np.fmax.reduce(stamps, initial=0.0)])

    def _stamps(self, selector: _Selector, times: Floats, step: float) -> Floats:
        texts = [selector.text()]
        if not selector.has_one_name:
            # timestamp() drops the name, and fails if that leaves two series alike.
            names = ask(self._client, f"count by (__name__) ({texts[0]})", times, step)
            found = (labels_of(each).get("__name__", "") for each in names.series)
            texts = [selector.text(_matcher("__name__", "=", name)) for name in found]
        stamps = np.full(len(times), np.nan)
        for text in texts:
            newest = ask(self._client, f"max(timestamp({text}))", times, step).highest()
            stamps = np.fmax(stamps, newest)
        return stamps

"""A trigger's PromQL query, and a plain autoscaler's metric, which stands for one."""

import json
import re
from collections.abc import Callable, Mapping
from math import nan

from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.notes import Notes
from aepo.adapters.manifests.yaml_documents import shown
from aepo.adapters.promql import parse, tokens_of
from aepo.application.diagnostics import Code
from aepo.application.pipeline.runbooks import Metric
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline import exporters
from aepo.domain.pipeline.exporters import GroupNames, named_by
from aepo.domain.pipeline.metric_guesses import MEANINGS, guessed
from aepo.domain.pipeline.scaling.queries import lower_query
from aepo.domain.pipeline.scaling.triggers import Source, Trigger
from aepo.domain.promql.syntax import Expr

_KNOWN = {metric.name: metric for metric in exporters.METRICS}
_ANY_GROUP = GroupNames(None, (("", 0),))
METRIC_GUESSED = Code(
    "metric-guessed",
    "{metric}, in {trigger}, is no exporter's own name, and is taken for {meaning}. "
    "If it measures something else, this result is wrong.",
)


def _add(expr: Expr, trigger: Trigger, place: str, notes: Notes) -> None:
    named = named_by(expr)
    groups, topics = (
        tuple(dict.fromkeys(it.value for it in matchers if it.op in ("=", "=~") and it.value))
        for matchers in (named.groups, named.topics)
    )
    notes.add(
        trigger._replace(source=Source.QUERY),
        Metric(place, groups, topics, query=expr, about_kafka=True),
    )


def _note_guess(name: str, known: str, place: str, notes: Notes) -> None:
    notes.diagnostics.append(
        METRIC_GUESSED(metric=shown(name), trigger=place, meaning=MEANINGS[known])
    )


def add_query(
    fields: Fields, key: str, trigger: Callable[[], Trigger], place: str, notes: Notes
) -> None:
    if not (text := fields.text(key)):
        fields.refuse(key, "is missing")
    try:
        named = named_by(expr := parse(text))
        guesses = {name: guessed(name) for name in named.other_metrics}
        if others := [shown(name) for name, known in guesses.items() if known is None]:
            return notes.leave_out(place, f"reads {', '.join(others[:3])}, which is not simulated")
        for token in reversed(tokens_of(text) if guesses else ()):
            text = text[: token.start()] + (guesses.get(token[0]) or token[0]) + text[token.end() :]
        if guesses:  # It may well be one series, where the known metric is many.
            expr = parse(f"sum({text}\n)")
        lower_query(expr, _ANY_GROUP)
    except InvalidInputError as error:
        fields.refuse(key, f"can't be played: {error}")
    for name, known in guesses.items():
        _note_guess(name, str(known), place, notes)
    return _add(expr, trigger(), place, notes)


def add_named_metric(
    name: str,
    labels: Mapping[str, tuple[str, ...]],
    by_pod: bool,
    trigger: Callable[[], Trigger],
    place: str,
    notes: Notes,
) -> None:
    """The autoscaler adds up the series that it is served, or averages those of the pods."""
    # Cloud providers' adapters put their own words around the name, between bars.
    spellings = [re.sub(r"[.-]", "_", part) for part in re.split(r"[|/]", name[:500])]
    known = next((it for it in spellings if it in _KNOWN), None)
    if known is None:
        is_kedas = re.match(r"s\d+-kafka-", name)
        if not (known := "kafka_consumergroup_lag" if is_kedas else guessed(name[:500])):
            return notes.leave_out(place, f"reads {shown(name)}, which is not simulated")
        _note_guess(name, known, place, notes)
    matchers = ",".join(
        f"{plain}={json.dumps(values[0])}"
        if len(values) == 1
        else f"{plain}=~{json.dumps('|'.join(map(re.escape, values)))}"
        for label, values in labels.items()
        if (plain := label.rpartition(".")[2].replace("-", "_")).isidentifier()
        and not exporters.is_unknown(plain, {})
    )
    made = trigger()
    # A pod's largest or average lag is about a partition's, however many pods there are.
    if by_pod and re.search(r"(?i)(?<![a-z])(max|avg)(?![a-z])", name):
        query, made = f"avg(kafka_consumergroup_lag{{{matchers}}})", made._replace(per_pod=False)
    else:
        query = f"sum({known}{{{matchers}}})"
    return _add(parse(query), made._replace(if_empty=nan), place, notes)

"""Chooses among the forms of the model that neither the user nor the exporter has settled."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np

from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.fit.belief import Belief
from aepo.application.pipeline.fit.search import Search
from aepo.application.pipeline.fit.unknowns import Score
from aepo.application.pipeline.settings import Settings, Value
from aepo.application.pipeline.shown.batches import commits_steadily

# The share of the miss that another form may leave, since any fits a little better by luck.
_CLEARLY_BETTER = {
    keys.CLIENT: 0.8,
    keys.BATCH: 0.85,
    keys.PROTOCOL: 0.9,
    keys.ASSIGNOR: 0.9,
    "uneven": 0.8,
}
_TIE = 1.03
_CLEARLY_WORSE, _DESPITE_STEPS, _BEYOND_STEADY = 1.1, 0.5, 1.5


def completed(settings: Settings, steps: Settings) -> dict[str, Value]:
    """With the usual value of each setting that matters: the Java client's.

    What the `steps` of the commits show holds only for that client: a steady one repeats them too.
    """
    client, protocol = settings.get(keys.CLIENT, "java"), str(settings.get(keys.PROTOCOL, "eager"))
    return {
        keys.CLIENT: client,
        keys.PROTOCOL: protocol,
        keys.ASSIGNOR: "range" if protocol == "eager" else "even",
        keys.BATCH: keys.JAVA_BATCH if client == "java" else 1,
        **(steps if client == "java" else {}),
        **settings,
    }


def _choices(
    search: Search, known: Settings, rescaled: bool
) -> Iterator[tuple[str, list[Settings]]]:
    # The assignor decides how many members can work at all, so it is settled first.
    if keys.ASSIGNOR not in known and len(search.unknowns.topics) > 1:
        yield keys.ASSIGNOR, [{keys.ASSIGNOR: "range"}, {keys.ASSIGNOR: "even"}]
    if keys.CLIENT not in known:
        # The first wins a tie, and only a rescale tells librdkafka from the others.
        clients = ("librdkafka", "other") if search.mismatch.sees_waits else ("other",)
        yield keys.CLIENT, [{keys.CLIENT: it} for it in clients]
    if keys.BATCH not in known and search.mismatch.sees_waits:
        yield keys.BATCH, [{keys.BATCH: 10}]
    if keys.PROTOCOL not in known and rescaled:
        yield keys.PROTOCOL, [{keys.PROTOCOL: "cooperative"}, {keys.PROTOCOL: "consumer"}]


def best_form(
    search: Search, known: Settings, steps: Settings, protocols: tuple[str, ...], *, rescaled: bool
) -> tuple[Search, Belief, dict[str, Value]]:
    """The search of the best form, its belief, and the settings that the recording chose."""
    # A steady client's commits move in equal steps too, but never by more than an interval's work.
    steady_step = search.unknowns.speed * search.unknowns.commit_interval
    batched = float(steps.get(keys.BATCH, 0)) > _BEYOND_STEADY * steady_step
    belief, chosen = search.first(), dict[str, Value]()
    miss, likelier = search.miss(belief), dict[str, Value]()
    for name, options in list(_choices(search, {**steps, **known}, rescaled)):
        tried = []
        for option in options:
            settings = completed({**likelier, **chosen, **option, **known}, steps)
            moot = name == keys.BATCH and settings[keys.CLIENT] != "java"
            is_new = settings != search.unknowns.settings
            if is_new and not moot and settings[keys.PROTOCOL] in protocols:
                other = Search(replace(search.unknowns, settings=settings), search.mismatch)
                its_own = (
                    other.first()
                    if name == keys.ASSIGNOR
                    else other.narrowed(belief.loosened(), 2, 2)
                )
                tried.append((other, its_own, other.miss(its_own), option))
        errors = [it[2] / miss for it in tried]
        needed = _DESPITE_STEPS if batched and name == keys.CLIENT else _CLEARLY_BETTER[name]
        leans = name == keys.CLIENT and not batched and commits_steadily(search.mismatch.parts)
        if errors and min(errors) < (1.0 if leans else needed):
            best = next(at for at, it in enumerate(errors) if it <= _TIE * min(errors))
            search, belief, miss, option = tried[best]
            (chosen if min(errors) < needed else likelier).update(option)
        elif name != keys.BATCH and min(errors, default=np.inf) > _CLEARLY_WORSE:
            chosen[name] = search.unknowns.settings[name]
    if search.unknowns.settings[keys.CLIENT] == "java" and steps:
        chosen = {keys.CLIENT: "java", **steps, **chosen}
    if search.unknowns.even and search.unknowns.several_sizes:
        # Batches would drown what a busy partition does to the totals.
        smooth = completed({keys.CLIENT: "other", **known}, steps)
        its_miss, other, its_own = min(_with_a_busy_partition(search, smooth), key=itemgetter(0))
        if its_miss < _CLEARLY_BETTER["uneven"] * miss:
            # What the even shares chose was only making up for them.
            search, belief, chosen = other, its_own, {}
    return search, search.narrowed(belief, 2, 6, 3), chosen


def _with_a_busy_partition(
    search: Search, settings: Settings
) -> Iterator[tuple[float, Search, Belief]]:
    """Totals don't say which it is, and under the range assignor its place matters."""
    unknowns = search.unknowns
    unseen = tuple(it for it in unknowns.unseen if it != Score.UNEVENNESS)
    heats = unknowns.count - len(Score)
    for place in sorted({0, heats // 2, heats - 1}):
        uneven = replace(
            unknowns, settings=settings, even=False, unseen=unseen, busy_partition=place
        )
        belief = (other := Search(uneven, search.mismatch)).first()
        yield other.miss(belief), other, belief

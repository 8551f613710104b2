"""Chooses among the forms of the model that neither the user nor the exporter has settled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aepo.application.pipeline import settings as keys
from aepo.application.pipeline.fit.search import ROUGHLY, Found, Search
from aepo.application.pipeline.fit.unknowns import Score, Unknowns
from aepo.application.pipeline.settings import Settings, Value

JAVA_BATCH = 500
# The share of the error that another form may leave. Any fits a little better or worse by luck,
# and one with no batches is flattered, because it can't put a batch at the wrong moment.
_CLEARLY_BETTER = {
    keys.CLIENT: 0.9,
    keys.BATCH: 0.7,
    keys.PROTOCOL: 0.97,
    keys.ASSIGNOR: 0.9,
    "uneven": 0.8,
}
_CLEARLY_WORSE, _DESPITE_STEPS, _BEYOND_STEADY = 1.05, 0.5, 1.5


def completed(settings: Settings, steps: Settings) -> dict[str, Value]:
    """With the usual value of each setting that matters: the Java client's.

    What the `steps` of the commits show holds only for that client: a steady one repeats them too.
    """
    client, protocol = settings.get(keys.CLIENT, "java"), str(settings.get(keys.PROTOCOL, "eager"))
    return {
        keys.CLIENT: client,
        keys.PROTOCOL: protocol,
        keys.ASSIGNOR: "range" if protocol == "eager" else "even",
        keys.BATCH: JAVA_BATCH if client == "java" else 1,
        **(steps if client == "java" else {}),
        **settings,
    }


def _error(found: Found) -> float:
    """The geometric mean of the kinds of error, so that no kind's scale matters."""
    sizes = np.sqrt(np.mean(found.errors**2, axis=1))
    return float(np.exp(np.log(sizes[sizes > 0] + 0.005).mean())) if sizes.any() else 0.0


def _choices(
    search: Search, known: Settings, rescaled: bool
) -> Iterator[tuple[str, list[Settings]]]:
    if keys.CLIENT not in known:
        others: list[Settings] = [{keys.CLIENT: "other"}]
        if search.mismatch.sees_waits:
            others.append({keys.CLIENT: "librdkafka"})
        yield keys.CLIENT, others
    if keys.BATCH not in known and search.mismatch.sees_waits:
        yield keys.BATCH, [{keys.BATCH: 10}]
    if keys.PROTOCOL not in known and rescaled:
        yield keys.PROTOCOL, [{keys.PROTOCOL: "cooperative"}, {keys.PROTOCOL: "consumer"}]
    if keys.ASSIGNOR not in known and len(search.unknowns.topics) > 1:
        yield keys.ASSIGNOR, [{keys.ASSIGNOR: "range"}, {keys.ASSIGNOR: "even"}]


def best_form(
    search: Search, known: Settings, steps: Settings, protocols: tuple[str, ...], *, rescaled: bool
) -> tuple[Search, Found, dict[str, Value]]:
    """The search of the best form, its best scores, and the settings that the recording chose."""
    # A steady client's commits move in equal steps too, but never by more than an interval's work.
    steady_step = search.unknowns.speed * search.unknowns.commit_interval
    batched = float(steps.get(keys.BATCH, 0)) > _BEYOND_STEADY * steady_step
    found, chosen = search.first(), dict[str, Value]()
    search.mismatch.calibrate(found.errors)
    found = search.improved(found, 3, ROUGHLY)
    # The assignor decides how many members can work at all, so it is settled first.
    questions = sorted(
        _choices(search, {**steps, **known}, rescaled),
        key=lambda it: (it[0] != keys.ASSIGNOR, it[0] != keys.PROTOCOL),
    )
    for name, options in questions:
        tried = []
        for option in options:
            settings = completed({**chosen, **option, **known}, steps)
            moot = name == keys.BATCH and settings[keys.CLIENT] != "java"
            is_new = settings != search.unknowns.settings
            if is_new and not moot and settings[keys.PROTOCOL] in protocols:
                other = Search(replace(search.unknowns, settings=settings), search.mismatch)
                start = other.first() if name == keys.ASSIGNOR else other.at(found.scores)
                search.mismatch.calibrate(found.errors)
                tried.append((other, other.improved(start, 3, ROUGHLY), option))
        errors = [_error(it[1]) / max(_error(found), 1e-9) for it in tried]
        needed = _DESPITE_STEPS if batched and name == keys.CLIENT else _CLEARLY_BETTER[name]
        if errors and min(errors) < needed:
            search, found, option = tried[int(np.argmin(errors))]
            chosen |= option
            if name == keys.CLIENT:
                # The protocols were compared under another client's batches.
                questions += [it for it in questions if it[0] == keys.PROTOCOL]
        elif name != keys.BATCH and min(errors, default=np.inf) > _CLEARLY_WORSE:
            chosen[name] = search.unknowns.settings[name]
    if search.unknowns.settings[keys.CLIENT] == "java" and steps:
        chosen = {keys.CLIENT: "java", **steps, **chosen}
    found = search.best(found)
    if search.unknowns.even and Score.CROWDING not in search.unknowns.unseen:
        # Batches would drown what a busy partition does to the totals.
        smooth = completed({keys.CLIENT: "other", **known}, steps)
        other = Search(replace(_uneven(search.unknowns), settings=smooth), search.mismatch)
        its_best = other.best(other.first())
        if _error(its_best) < _CLEARLY_BETTER["uneven"] * _error(found):
            # What the even shares chose was only making up for them.
            search, found, chosen = other, its_best, {}
        search.mismatch.calibrate(found.errors)
    return search, found, chosen


def _uneven(unknowns: Unknowns) -> Unknowns:
    unseen = tuple(it for it in unknowns.unseen if it != Score.UNEVENNESS)
    return replace(unknowns, even=False, unseen=unseen)

"""Which runbooks are for which group. One that names another group is never played in silence."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from aepo.application.diagnostics import Code
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.exporters import named_by

Groups = Collection[str | None]
"""Their names, or a mapping of their names to their topics."""

_MOST_LISTED = 10
OTHER_GROUP = Code(
    "other-group",
    "{subject} is for {named:list}, and the recording is of {groups:list}. To play it all the "
    "same, end its name in @{group}",
)
CHOOSE_ONE = Code(
    "choose-one", "{subject} holds {names:list}: choose one by ending its name in #NAME"
)
PASSED_OVER = Code("passed-over", "Passed over {refusal}.")


def names_group(named: NamedRunbook, group: str) -> bool:
    """By name, or by a query's pattern."""
    queries = (named_by(it.query) for it in named.metrics if it.query)
    patterns = (it for query in queries for it in query.groups if it.op == "=~")
    return group in named.origin.groups or any(it.accepts(group) for it in patterns)


def is_for(named: NamedRunbook, group: str | None, recorded: Groups = ()) -> bool:
    """`group` is None if the recording doesn't say. `recorded` are all of the recording's.

    One that names no group is for the group of its workload's name, or else for those that read
    its topics, or else for any.
    """
    origin = named.origin
    if group is None:
        return origin.obvious
    if origin.paired_with is not None:
        return group == origin.paired_with
    if origin.groups:
        return names_group(named, group)
    if group == origin.workload or origin.workload in recorded:
        return group == origin.workload
    if origin.topics and isinstance(recorded, Mapping):
        wanted = set(origin.topics)
        if readers := [name for name, topics in recorded.items() if not wanted.isdisjoint(topics)]:
            return group in readers
    return origin.obvious


def groups_of(histories: Iterable[History]) -> dict[str | None, set[str | None]]:
    found: dict[str | None, set[str | None]] = {}
    for history in histories:
        found.setdefault(history.group, set()).update(it.topic for it in history.topic_partitions)
    return found


def _refusal(held: Sequence[NamedRunbook], groups: Groups) -> InvalidInputError:
    origin, recorded = held[0].origin, sorted({it for it in groups if it})
    meant = [it for it in held if it.origin.about_kafka] or held
    if not recorded or not any(it.origin.obvious or it.origin.groups for it in meant):
        return CHOOSE_ONE.error(origin.given, names=[it.name for it in meant[:_MOST_LISTED]])
    chosen = [it.origin.paired_with for it in held if it.origin.paired_with]
    names = chosen or list(dict.fromkeys(name for it in meant for name in it.origin.groups))
    if not any(it.origin.obvious for it in held) and "@" in origin.given:
        return CHOOSE_ONE.error(origin.given, names=[it.name for it in meant[:_MOST_LISTED]])
    return OTHER_GROUP.error(
        origin.given, named=names[:_MOST_LISTED], groups=recorded[:_MOST_LISTED], group=recorded[0]
    )


def refuse_unpaired(runbooks: Sequence[NamedRunbook], groups: Groups) -> None:
    """Each file or folder that the user gave must hold something for one of these groups."""
    by_path: dict[str, list[NamedRunbook]] = {}
    for named in runbooks if groups else ():
        by_path.setdefault(named.origin.given, []).append(named)
    for held in by_path.values():
        if any(is_for(it, group, groups) for it in held for group in groups):
            continue
        for refusal in held[0].origin.beside:
            if set(refusal.groups) & set(groups):
                raise InvalidInputError(str(refusal))
        raise _refusal(held, groups)


def paired(
    runbooks: Sequence[NamedRunbook], group: str | None, others: Groups = ()
) -> list[NamedRunbook]:
    """Those for this group. Each says what stood beside it for the group, and can't be played."""
    found = []
    for named in (it for it in runbooks if is_for(it, group, others)):
        refusals = [it for it in named.origin.beside if not it.groups or group in it.groups]
        said = tuple(PASSED_OVER(refusal=str(it)) for it in refusals[:_MOST_LISTED])
        found.append(replace(named, diagnostics=(*named.diagnostics, *said)))
    return found


def only_one(runbooks: Sequence[NamedRunbook], groups: Groups) -> int:
    """The place of the one that is for any of these groups."""
    refuse_unpaired(runbooks, groups)
    places = [
        at for at, named in enumerate(runbooks) if any(is_for(named, it, groups) for it in groups)
    ]
    if len(places) > 1:
        names = [runbooks[at].origin.name or runbooks[at].name for at in places[:_MOST_LISTED]]
        raise CHOOSE_ONE.error(runbooks[0].origin.given, names=names)
    return places[0]

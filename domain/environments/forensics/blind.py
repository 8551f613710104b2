"""Scripts that flag payments without weighing any evidence."""

from typing import cast

from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.forensics.inquiry import Probe, Verb
from aepo.domain.environments.forensics.task import CaseFile, ForensicsTask

_SUBMIT = Probe(Verb.SUBMIT_REPORT)
_FEW = 3


def flag_everything(file: CaseFile) -> Probe:
    for each in file.transactions:
        if each.id not in file.flagged:
            return Probe(Verb.FLAG_SUSPICIOUS, each.id)
    unqueried = [each.id for each in file.entities if not each.queried]
    return Probe(Verb.QUERY_ENTITY, unqueried[0]) if unqueried else _SUBMIT


def flag_the_largest(file: CaseFile) -> Probe:
    """The subject's three largest payments out."""
    if file.step_count == 0:
        return Probe(Verb.QUERY_ENTITY, file.subject_id)
    sent = [each for each in file.transactions if each.sender == file.subject_id]
    left = sorted(sent, key=lambda each: each.amount_usd)[-_FEW:][len(file.flagged) :]
    return Probe(Verb.FLAG_SUSPICIOUS, left[0].id) if left else _SUBMIT


class FlagTheFirstFinding:
    """Queries the subject, runs the analysis that suits the task, and flags what it cites first."""

    def __init__(self, task: AnyTask) -> None:
        self._pattern = cast(ForensicsTask, task).telling
        self._cited: list[str] = []

    def __call__(self, file: CaseFile) -> Probe:
        if file.step_count == 0:
            return Probe(Verb.QUERY_ENTITY, file.subject_id)
        if file.step_count == 1:
            return Probe(Verb.ANALYZE_PATTERN, self._pattern)
        self._cited += [each for finding in file.findings[:1] for each in finding.transaction_ids]
        return Probe(Verb.FLAG_SUSPICIOUS, self._cited.pop()) if self._cited else _SUBMIT

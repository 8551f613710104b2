"""Cuts a fleet into jobs, has them scanned side by side, and puts their results together."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from aepo.adapters import example
from aepo.adapters.sources.batches import Batch, batches_of, read_groups
from aepo.adapters.workers.local_workers import LocalWorkers
from aepo.adapters.workers.ray_workers import RayWorkers
from aepo.application.diagnostics import DiagnosedError, Diagnostic
from aepo.application.pipeline.fit.site_fit import by_series
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.pairing import groups_of, is_for, refuse_unpaired
from aepo.application.pipeline.ports import UNATTENDED, Progress
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.scan import codes
from aepo.application.pipeline.scan.group import unjudged
from aepo.application.pipeline.scan.results import GroupScan, ScanResult, Status
from aepo.application.pipeline.scan.use_case import ScanRequest
from aepo.application.recordings.request import ReadRequest, is_prometheus
from aepo.application.workers import Workers
from aepo.domain.errors import AepoError
from aepo.entrypoints.pipeline import inputs
from aepo.entrypoints.pipeline.container import pipeline_container
from aepo.entrypoints.pipeline.inputs import File, Recordings
from aepo.entrypoints.pipeline.options import FitOptions

USUAL_MAX_WAIT, USUAL_START = 60.0, "24h"
_MOST_WORKERS = 8
_FEWEST_IN_A_JOB, _MOST_IN_A_JOB = 6, 25
_MOST_LISTED = 5


class Job(NamedTuple):
    """Its groups are in `request`, or else are read from `batch` wherever it runs."""

    request: ScanRequest
    batch: Batch | None = None
    to_tune: tuple[File, ...] = ()

    @property
    def series(self) -> list[dict[str, str]]:
        if self.batch:
            return [{self.batch.group_label: it} for it in self.batch.groups]
        return [dict(it[0].series) for it in by_series(self.request.recordings)]


def _unread(series: dict[str, str], why: Diagnostic, limits: WaitLimits) -> GroupScan:
    group = GroupScan(
        source=why.subject,
        series=series,
        status=Status.UNKNOWN,
        reason="",
        max_wait_s=limits.of(series),
    )
    return unjudged(group, why)


def _scanned(job: Job, progress: Progress) -> list[GroupScan]:
    request, unread = job.request, []
    if job.batch:
        histories, left_out = read_groups(job.batch.request)
        request = replace(request, recordings=histories)
        unread = [_unread(series, why, request.limits) for series, why in left_out]
    if job.to_tune:
        request = replace(request, to_tune=inputs.runbook_files(job.to_tune))
    return [*pipeline_container().scan()(request, progress).groups, *unread]


def scan_elsewhere(job: Job) -> list[GroupScan] | str:
    try:
        with threadpool_limits(1, "blas"):
            return _scanned(job, UNATTENDED)
    except AepoError as error:
        return str(error)


def _workloads(runbooks: Sequence[NamedRunbook]) -> dict[str, list[str]]:
    """A manifest says whose pods run its group."""
    found: dict[str, list[str]] = {}
    for origin in (it.origin for it in runbooks if it.origin.workload):
        for group in (origin.paired_with,) if origin.paired_with else origin.groups:
            found.setdefault(group, []).append(origin.workload)
    return found


def _unpaired(runbooks: Sequence[NamedRunbook], groups: Sequence[GroupScan]) -> list[Diagnostic]:
    names = [it.group for it in groups]
    idle = [
        it.name
        for it in runbooks
        if it.origin.groups and not any(is_for(it, each) for each in names)
    ]
    more = f", or by {len(idle) - _MOST_LISTED:,} more" * (len(idle) > _MOST_LISTED)
    return [codes.UNPAIRED(names=idle[:_MOST_LISTED], more=more)] if idle else []


@dataclass(frozen=True)
class ScanOptions:
    fit: FitOptions
    max_wait: float | None
    limits: File | None
    traffic: float
    workers: int | None
    ray: str | None = None

    def scan(
        self,
        recordings: Recordings,
        manifests: Sequence[File],
        progress: Progress = UNATTENDED,
        *,
        tune: bool = False,
    ) -> ScanResult:
        limits = inputs.wait_limits(self.limits, self.max_wait) or WaitLimits(USUAL_MAX_WAIT)
        runbooks = inputs.open_runbooks(manifests)
        if isinstance(recordings, ReadRequest):
            recordings = replace(completed(recordings), workloads=_workloads(runbooks))
        overrides = self.fit.overrides(recordings)
        whole = ScanRequest(
            (), limits, runbooks=runbooks, traffic=self.traffic, overrides=overrides
        )
        progress.progress("Reading", 0.0)
        if tune and self.ray:  # Its nodes lack our files, but it can send what pickle can't.
            whole, tune = replace(whole, to_tune=inputs.runbook_files(manifests)), False
        jobs, groups = self._jobs(recordings, whole)
        jobs = [it._replace(to_tune=tuple(manifests) * tune) for it in jobs]
        total, failures = len(groups) + sum(len(it.series) for it in jobs), []
        for job, outcome in self._carried_out(jobs, progress):
            if isinstance(outcome, str):
                failures.append(outcome)
                groups += [_unread(it, codes.NOT_SCANNED(why=outcome), limits) for it in job.series]
            else:
                groups += outcome
            progress.progress(f"Scanned {len(groups):,} of {total:,} groups", len(groups) / total)
        if len(failures) == len(jobs):
            raise AepoError(failures[0])
        return ScanResult.of(groups, self.traffic, _unpaired(runbooks, groups))

    def _jobs(
        self, recordings: Recordings, whole: ScanRequest
    ) -> tuple[list[Job], list[GroupScan]]:
        """And the groups that can't be read."""
        unread = []
        if isinstance(recordings, ReadRequest):
            if (batches := batches_of(recordings))[0].groups:
                names = [name for it in batches for name in it.groups]
                refuse_unpaired([it for it in whole.runbooks if it.origin.groups], names)
                return [Job(replace(whole, other_groups=names), it) for it in batches], []
            recordings, left_out = read_groups(recordings)
            if not recordings:
                raise DiagnosedError(left_out[0][1])
            unread = [_unread(series, why, whole.limits) for series, why in left_out]
        refuse_unpaired(whole.runbooks, fleet := groups_of(recordings))
        groups, whole = by_series(recordings), replace(whole, other_groups=[*filter(None, fleet)])
        size = min(max(len(groups) // 16, _FEWEST_IN_A_JOB), _MOST_IN_A_JOB)
        count = -(-len(groups) // size)
        parts = ([it for group in groups[at::count] for it in group] for at in range(count))
        return [Job(replace(whole, recordings=it)) for it in parts], unread

    def _carried_out(
        self, jobs: Sequence[Job], progress: Progress
    ) -> Iterator[tuple[Job, list[GroupScan] | str]]:
        count = min(self.workers or min(os.cpu_count() or 1, _MOST_WORKERS), len(jobs))
        workers: Workers[Job, list[GroupScan]]
        if self.ray:
            workers = RayWorkers(scan_elsewhere, self.ray)
        elif count > 1:
            workers = LocalWorkers(scan_elsewhere, count, reuse=True)
        elif len(jobs) == 1:
            return iter([(jobs[0], _scanned(jobs[0], progress))])
        else:
            return ((it, scan_elsewhere(it)) for it in jobs)
        return workers.carry_out(jobs)


def completed(request: ReadRequest) -> ReadRequest:
    """`example` is the shipped fleet, and a Prometheus is read for the last day."""
    if inputs.is_the_example(request):
        return replace(request, sources=[example.FLEET])
    is_open = request.start is None and request.end is None
    return (
        replace(request, start=USUAL_START)
        if is_open and any(map(is_prometheus, request.sources))
        else request
    )

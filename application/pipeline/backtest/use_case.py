"""Backtests each pipeline of a recording, and says in words what came out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from aepo.application.pipeline.backtest.paging import Breach
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.rows import Backtest, Row, backtest
from aepo.application.pipeline.backtest.verdict import verdict
from aepo.application.pipeline.fitted_site import FittedSite, labels, site_for
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.simulation import Simulator
from aepo.application.recordings.history import History
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.recordings.times import iso_times
from aepo.application.words import duration, figure, listed
from aepo.domain.errors import InvalidInputError

_MOST_BREACHES_TOLD = 5


@dataclass(frozen=True, kw_only=True)
class BacktestRequest:
    runbooks: Sequence[NamedRunbook | NamedPolicy]
    traffic: float = 1.0
    start_consumers: int | None = None
    max_wait: float | None = None


@dataclass(frozen=True)
class Comparison:
    """One pipeline's recording under each of the question's runbooks."""

    history: History
    question: BacktestRequest
    result: Backtest

    @property
    def runbook_rows(self) -> Sequence[Row]:
        return self.result.rows[len(self.result.rows) - len(self.question.runbooks) :]

    @property
    def verdict(self) -> str:
        return verdict(self.runbook_rows, self.question.max_wait, self.question.traffic)

    @property
    def check(self) -> str:
        """How far the model is from what really happened, on this very recording."""
        if len(self.result.rows) - len(self.runbook_rows) == 1:
            return "The model couldn't be checked against this recording."
        recorded, replayed = self.result.rows[:2]
        return (
            f"Given the recorded group sizes, the model's lag peaks at {figure(replayed.peak_lag)} "
            f"and averages {figure(replayed.mean_lag)}; the real one peaked at "
            f"{figure(recorded.peak_lag)} and averaged {figure(recorded.mean_lag)}. "
            "That is a fair test only if the site was fitted to another recording."
        )

    @property
    def paging(self) -> list[str]:
        """What each runbook that can page did, in its most typical run."""
        pairs = zip(self.question.runbooks, self.runbook_rows, strict=True)
        return [self._pages_of(row) for named, row in pairs if named.pages]

    @property
    def warnings(self) -> list[str]:
        """Each once, after the names of the rows that it is about."""
        about: dict[str, list[str]] = {}
        for row in self.result.rows:
            for warning in row.warnings:
                about.setdefault(warning, []).append(row.name)
        return [f"{listed(names)}: {warning}" for warning, names in about.items()]

    def clock(self, seconds: float) -> str:
        """A time since the recording's start, as the user's own clock showed it."""
        times = self.history.times
        layout = "%H:%M:%S %Z" if times[-1] - times[0] < 86_400 else "%Y-%m-%d %H:%M:%S %Z"
        return SiteUnits(timezone=self.history.timezone).clock(times[0] + seconds, layout)

    def _pages_of(self, row: Row) -> str:
        sent, limit = len(row.pages), self.question.max_wait
        said = f"{row.name} sends {sent or 'no'} page{'s' * (sent != 1)}"
        if limit is None:
            return f"{said}. Without a limit on the wait, no page can be judged false or late."
        if sent:
            false = sum(page.false for page in row.pages)
            said += f", {false} false" if false else ", none false"
        if not row.breaches:
            return f"{said}. In its typical run the wait stays under {limit:g} s."
        told = [self._warning_of(breach) for breach in row.breaches[:_MOST_BREACHES_TOLD]]
        if rest := row.breaches[_MOST_BREACHES_TOLD:]:
            late = sum(breach.lead_s is None or breach.lead_s < 0 for breach in rest)
            told.append(f"Of {len(rest):,} more, {late:,} had no page in time.")
        return " ".join([f"{said}.", *told])

    def _warning_of(self, breach: Breach) -> str:
        which = f"the breach at {self.clock(breach.start_s)}"
        if breach.lead_s is None:
            return f"No page comes for {which}."
        when = "before" if breach.lead_s >= 0 else "after the start of"
        return f"A page comes {duration(abs(breach.lead_s))} {when} {which}."


@dataclass(frozen=True)
class Comparisons:
    each: tuple[Comparison, ...]
    left_out: tuple[str, ...]
    """Why some of the recording's pipelines have no result."""

    def document(self) -> dict[str, Any]:
        """For JSON. A row says which recording and series it is about."""
        question = self.each[0].question
        return {
            "verdict": " ".join(
                f"{title_of(it.history)}: {it.verdict}" if len(self.each) > 1 else it.verdict
                for it in self.each
            ),
            "traffic": question.traffic,
            "limit_s": question.max_wait,
            "results": [
                row.document()
                | {
                    "recording": it.history.name,
                    "series": dict(it.history.series),
                    "start": iso_times(it.history.times[:1])[0],
                }
                for it in self.each
                for row in it.result.rows
            ],
            "left_out": list(self.left_out),
        }


def title_of(history: History) -> str:
    return f"{history.name} ({labels(history.series)})" if history.series else history.name


def compare(
    histories: Sequence[History],
    sites: Sequence[FittedSite],
    question: BacktestRequest,
    simulator: Simulator,
    progress: Callable[[float], None] = lambda _share: None,
) -> Comparisons:
    """A pipeline that has no site is left out, unless none has one."""
    pairs, left_out = [], []
    for history in histories:
        try:
            pairs.append((history, site_for(sites, history.series)))
        except InvalidInputError as error:
            left_out.append(str(error))
    if not pairs:
        raise InvalidInputError(left_out[0])

    def played(done: int, history: History, site: FittedSite) -> Comparison:
        result = backtest(
            history,
            site,
            question.runbooks,
            simulator,
            traffic=question.traffic,
            start_consumers=question.start_consumers,
            max_wait=question.max_wait,
            progress=lambda share: progress((done + share) / len(pairs)),
        )
        return Comparison(history, question, result)

    return Comparisons(
        tuple(played(done, *pair) for done, pair in enumerate(pairs)),
        tuple(f"Left out: {why}." for why in left_out),
    )

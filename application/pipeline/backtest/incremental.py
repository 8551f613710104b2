"""A backtest for someone who keeps changing it: only what has changed is simulated again."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.rows import Check, Row, RowMaker
from aepo.application.pipeline.backtest.use_case import BacktestRequest, Comparison
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.runbooks import NamedRunbook
from aepo.application.pipeline.simulation import Simulator
from aepo.application.pipeline.trials import RUNS, Trials
from aepo.application.recordings.history import History
from aepo.application.screens import Memory

# A point a minute for a week. No figure depends on it.
POINTS = 10_080


class IncrementalBacktest:
    """`inputs` stands for the history and the site, in the keys of what is remembered."""

    def __init__(
        self,
        history: History,
        site: FittedSite,
        question: BacktestRequest,
        simulator: Simulator,
        memory: Memory,
        inputs: Hashable,
    ) -> None:
        self._history, self._question, self._memory = history, question, memory
        trials = Trials(history, site, simulator, start_consumers=question.start_consumers)
        self._maker = partial(RowMaker, trials, question.max_wait, min(POINTS, len(history.times)))
        self._check_key = "check", inputs, question.max_wait

    @property
    def runs_left(self) -> int:
        keys = [self._check_key, *map(self._key_of, self._question.runbooks)]
        return (RUNS + 1) * sum(self._memory.recall(key) is None for key in keys)

    def complete(self) -> Comparison:
        """Its figures are those of `compare`."""
        maker, traffic = self._maker(), self._question.traffic
        check = self._memory.remembered(self._check_key, maker.check)
        rows = [
            self._memory.remembered(self._key_of(it), partial(maker.under, it, traffic, check))
            for it in self._question.runbooks
        ]
        return Comparison(self._history, self._question, maker.filled(check, rows, traffic))

    def first_look(self) -> Comparison:
        """A row that is not yet known is one run of the likeliest site, and has no intervals."""
        maker, traffic = self._maker(runs=1), self._question.traffic
        check = self._memory.recall(self._check_key) or Check((maker.recorded(),), 0.0, ())

        def row(named: NamedRunbook | NamedPolicy) -> Row:
            known: Row | None = self._memory.recall(self._key_of(named))
            return known or replace(maker.under(named, traffic, check), intervals={})

        rows = list(map(row, self._question.runbooks))
        return Comparison(self._history, self._question, maker.filled(check, rows, traffic))

    def _key_of(self, named: NamedRunbook | NamedPolicy) -> Hashable:
        question = self._question
        rules = repr((named.name, named.goal) if isinstance(named, NamedPolicy) else named)
        return self._check_key, rules, question.traffic, question.start_consumers

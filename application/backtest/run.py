"""Backtest: the one path from a recording to findings, for the command line and the server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aepo.application.backtest.ports import Backtester, BacktestOptions, BacktestResult
from aepo.application.recordings.readings.recording import Recording
from aepo.application.research.policies.chosen import ChosenPolicy

DEFAULT_POLICIES = ("heuristic", "pretrained")


@dataclass(frozen=True)
class RunBacktest:
    choose_policy: Callable[[str], ChosenPolicy]
    backtester: Backtester
    warn: Callable[[str], object] = lambda _warning: None
    """Is told of doubts about a policy. They are in the findings too."""

    def __call__(
        self,
        read: Callable[[], Recording],
        policy_names: Sequence[str] | None = None,
        options: BacktestOptions | None = None,
    ) -> BacktestResult:
        """The policies are found first, so that a wrong name doesn't wait for a long file."""
        chosen = list(map(self.choose_policy, dict.fromkeys(policy_names or DEFAULT_POLICIES)))
        policies = [each.policy for each in chosen]
        warnings = [warning for each in chosen for warning in each.warnings]
        result = self.backtester(read(), policies, options or BacktestOptions(), warnings)
        for warning in warnings:
            self.warn(warning)
        return result

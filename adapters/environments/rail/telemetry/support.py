"""Joins the rail's advisor, backtest and readers into what its registration offers."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from aepo.adapters.environments.rail.report.terminal import RailWording, result_table
from aepo.adapters.environments.rail.telemetry.mapping_draft import draft_mapping
from aepo.adapters.environments.rail.telemetry.trail_recording import read_trail_recording
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.storage.policy_file import read_policy
from aepo.application.backtest.ports import BacktestOptions, BacktestResult
from aepo.application.rail.backtest.findings import cautions, findings
from aepo.application.rail.backtest.simulate import backtest
from aepo.application.rail.backtest.training_tasks import training_and_held_out
from aepo.application.rail.backtest.windows import recover
from aepo.application.rail.lag_model import has_lag_model, restore_lag_model
from aepo.application.rail.shadow.advise import Advise
from aepo.application.recordings.readings.recording import Recording
from aepo.application.research.policies.base import Policy
from aepo.application.research.policies.chosen import ChosenPolicy
from aepo.application.research.policies.saved import SavedPolicy
from aepo.application.research.registration import RecordedTasks, Telemetry
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS, OPTION_COUNTS, Decision
from aepo.domain.environments.rail.priced import ENV, PRICED_RULES
from aepo.domain.errors import InvalidInputError

EXAMPLE = Path(__file__).parents[1] / "example.csv"


def _advisor(pretrained: Path, chosen: ChosenPolicy) -> Advise:
    """A policy with no lag model of its own borrows that of the shipped policy."""
    from aepo.adapters.environments.rail.compiled_what_if import CompiledWhatIf

    if chosen.saved and has_lag_model(chosen.saved):
        lag_model = restore_lag_model(chosen.saved, chosen.policy.name)
    else:
        lag_model = restore_lag_model(read_policy(pretrained), "pretrained")
    return Advise(chosen.policy, chosen.label, lag_model, CompiledWhatIf(PRICED_RULES))


def _policy_warnings(name: str, saved: SavedPolicy) -> tuple[str, ...]:
    warning = (
        f"{name} was trained on the classic rules, where declining honest customers costs nothing:"
        f" train with --env {ENV} for advice."
    )
    return (warning,) if saved.env != ENV else ()


def _default_action(text: str | None) -> Decision | None:
    if text is None:
        return None
    with suppress(ValueError, KeyError):
        return DECISION_BY_NUMBERS[tuple(map(int, text.split(",")))]
    raise InvalidInputError(
        f"--default-action must be six numbers, below {OPTION_COUNTS}, such as 0,1,0,0,0,2"
    )


def _backtest(
    recording: Recording,
    policies: Sequence[Policy],
    options: BacktestOptions,
    warnings: Sequence[str],
) -> BacktestResult:
    past = recover(recording, _default_action(options.default_action), options.window)
    runs = backtest(past, policies)
    found = findings(past, runs, warnings)

    def draw_report() -> str:
        from aepo.adapters.environments.rail.report.page import backtest_report

        return backtest_report(past, runs, found)

    return BacktestResult(found, result_table(found, past.units), draw_report)


def _recorded_tasks(recording: Recording, options: BacktestOptions) -> RecordedTasks:
    past = recover(recording, _default_action(options.default_action), options.window)
    return RecordedTasks(training_and_held_out(past), list(cautions(past)))


def rail_telemetry(pretrained: Path) -> Telemetry:
    return Telemetry(
        vocabulary=VOCABULARY,
        example=EXAMPLE,
        advisor=partial(_advisor, pretrained),
        wording=RailWording,
        backtester=_backtest,
        draft_mapping=draft_mapping,
        read_trail=read_trail_recording,
        recorded_tasks=_recorded_tasks,
        policy_warnings=_policy_warnings,
    )

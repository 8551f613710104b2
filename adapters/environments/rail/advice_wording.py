"""The rail's advice, worded for a person at a terminal."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from aepo.application.rail.shadow.wording import unit_of
from aepo.application.recordings.readings.ports import Advice, skipped_in_words
from aepo.application.recordings.readings.site_units import SiteUnits
from aepo.application.shadow.ports import StyledLine
from aepo.application.words import counted

_GAUGES = {"kafka_lag": "lag", "rolling_p99": "p99", "risk_score": "risk"}
_WIDE = {"kafka_lag": 4000, "rolling_p99": 1000, "risk_score": 100}
_STYLES = {"Reject": "red", "CircuitBreaker": "red", "Challenge": "yellow", "Throttle": "yellow"}
_STYLES |= {"Approve": "green"}
_UNREMARKABLE = {"SkipVerify", "Normal", "FailFast", "StandardSync"}


class RailWording:
    """Reasons and assumptions are shown only when they change."""

    def __init__(self, units: SiteUnits) -> None:
        self._units = units
        self._words: object = None
        self._assumed: Sequence[str] = ()

    def lines(self, advice: Advice) -> list[StyledLine]:
        lines = []
        if advice["assumed"] != self._assumed:
            self._assumed = advice["assumed"]
            if self._assumed:
                resting = ", ".join(advice["rests_on_assumed"]) or "none"
                lines.append([(f"Assumed: {', '.join(self._assumed)}.", "yellow")])
                lines.append([(f"Decisions that rest on that: {resting}.", "yellow")])
        time = advice["time"]
        if time and self._units.timezone:
            time = self._units.clock(datetime.fromisoformat(time).timestamp())
        head = [(" ".join(filter(None, [time or advice["id"], advice["key"]])), "")]
        for signal, name in _GAUGES.items():
            if signal not in advice["assumed"]:
                value, unit = advice["raw_signals"][signal], unit_of(signal, self._units)
                words = "?" if value is None else unit.words(value * unit.worth)
                head.append((f"  {name} {words:>{len(unit.words(_WIDE[signal]))}}", ""))
        head.append((" ", ""))
        for word in (advice["words"] or {"": "abstains"}).values():
            head.append((f" {word}", _STYLES.get(word, "dim" if word in _UNREMARKABLE else "bold")))
        lines.append(head)
        if advice["words"] != self._words or advice["words"] is None:
            lines += [[(f"    {reason}", "dim")] for reason in advice["reasons"]]
        self._words = advice["words"]
        return lines + [[(f"    ! {warning}", "yellow")] for warning in advice["warnings"]]

    def summary(self, summary: Mapping[str, Any]) -> str:
        skipped, errors = summary["skipped"], summary["lag_model"]
        text = (
            f"Advised on {counted(summary['advised'], 'reading')} ({summary['vetoed']:,} vetoed),"
            f" abstained on {summary['abstained']:,} and skipped {sum(skipped.values()):,}"
            + (f": {skipped_in_words(skipped)}." if skipped else ".")
        )
        return f"{text}\n{self._comparison(errors)}"

    def _comparison(self, errors: Mapping[str, Any]) -> str:
        if errors["predictions"]:
            words = self._units.of("kafka_lag").words
            return (
                f"The lag model's typical error was {words(errors['model_rmse'])}, against"
                f' {words(errors["no_change_rmse"])} for "no change",'
                f" over {counted(errors['predictions'], 'step')}."
            )
        why = (
            "the readings are further apart than the mapping's stale_after. Raise it to compare"
            if errors["too_far_apart"]
            else "that takes two usable readings in a row, the second later than the first"
        )
        return f'The lag model was not compared with "no change": {why}.'

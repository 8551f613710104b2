"""What the terminal, the reports and the console say of alerts."""

from collections import Counter
from collections.abc import Sequence

from aepo.application.pipeline.alerts.playing import AlertResult
from aepo.application.pipeline.tune.alerts import AlertTuneResult, AlertTuning, Trial
from aepo.application.words import duration

HEADER = ("under", "pages", "false pages", "missed breaches", "lead")
TUNING_HEADER = ("threshold", "for", *HEADER[1:])
KEY = (
    "A page is false if no breach comes while it lasts or within a minute. The lead is the median "
    "time from a page to its breach."
)
NO_LIMIT = "Without a limit on the wait, no page can be judged false or late."


def _figures(result: AlertResult) -> list[str]:
    if not result.judged:
        return [f"{len(result.pages):,}", "", "", ""]
    lead = result.lead_s
    return [
        f"{len(result.pages):,}",
        f"{result.false_pages:,}",
        f"{result.missed_breaches:,} of {len(result.breaches):,}",
        "" if lead is None else duration(lead) if lead >= 0 else f"{duration(-lead)} late",
    ]


def table(results: Sequence[AlertResult]) -> list[list[str]]:
    """Alerts that share a name are told apart by their lines."""
    places = {(it.alert.name, it.alert.order) for it in results}
    uses = Counter(name for name, _ in places)
    return [
        [
            it.alert.name + f" (line {it.alert.line})" * (uses[it.alert.name] > 1),
            it.result,
            *_figures(it),
        ]
        for it in results
    ]


def key(results: Sequence[AlertResult]) -> str:
    return KEY if results[0].judged else NO_LIMIT


def _setting(trial: Trial) -> list[str]:
    return [f"{trial.setting.threshold:,.12g}", duration(trial.setting.hold)]


def tuning_table(result: AlertTuneResult) -> list[list[str]]:
    return [
        [f"{it.alert.name}, {which}", *_setting(trial), *_figures(trial.total)]
        for it in result.alerts
        for which, trial in (("now", it.present), ("tuned" if it.met else "closest", it.best))
        if which == "now" or trial is not it.present
    ]


def _tuned(tuning: AlertTuning, limit: float) -> str:
    name, total = tuning.alert.name, tuning.best.total
    if not total.breaches:
        return f"The wait never passes {limit:g} s, so there is nothing to tune {name} to."
    if not tuning.met:
        return f"No threshold and `for` let {name} page for each breach and for nothing else."
    count = len(total.breaches)
    does = f"pages for each breach of {limit:g} s ({count:,} in all), and for nothing else"
    if tuning.best is tuning.present:
        return f"{name} already {does}."
    threshold, hold = _setting(tuning.best)
    return f"With a threshold of {threshold} and a `for` of {hold}, {name} {does}."


def tuning_verdict(result: AlertTuneResult) -> str:
    return " ".join(_tuned(it, result.request.max_wait) for it in result.alerts)

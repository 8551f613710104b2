"""What tuning found, in the words that the terminal and the page share."""

from aepo.application.pipeline.runbooks import ParameterKind, TunableParameter
from aepo.application.pipeline.tune.cases import SITES, TRAFFICS
from aepo.application.pipeline.tune.results import Tried, Tuning
from aepo.application.words import figure


def _seconds(wait: float) -> str:
    return f"{wait:,.1f} s" if wait < 100 else f"{wait:,.0f} s"


def verdict(tuning: Tuning, name: str) -> str:
    present, best = tuning.present, tuning.best
    limit = f"the wait under {tuning.limit_s:g} s"
    now = f"Your present numbers let it reach {_seconds(present.worst_wait_s)}."
    if tuning.doubt:
        return f"{name} is not tuned, because {tuning.doubt}."
    if not tuning.met:
        closest = f"The closest let it reach {_seconds(best.worst_wait_s)}."
        if best.worst_wait_s <= tuning.limit_s:
            closest = "With the model's own error, the closest may or may not."
        found = f"No numbers were found for {name} that keep {limit} and shed no more than now."
        is_plain = best == present and best.worst_wait_s > tuning.limit_s
        return " ".join([found, *[closest] * (not is_plain), now, *tuning.obstacles])
    if best == present:
        return f"{name} already keeps {limit}, and nothing found was over 1% cheaper."
    cost = f"{best.mean_consumers:,.1f} consumers on average"
    change = best.mean_consumers / present.mean_consumers - 1 if present.mean_consumers else 0
    if abs(change) >= 0.005:
        cost += f", {abs(change):.0%} {'more' if change > 0 else 'fewer'} than now"
    said = f"Tuned, {name} keeps {limit} with {cost}."
    return f"{said} {now}" if present.worst_wait_s > tuning.limit_s else said


def changes_title(tuning: Tuning) -> str:
    return "What changed" if tuning.met else "What came closest"


def _value(parameter: TunableParameter, value: float) -> str:
    is_time = parameter.kind == ParameterKind.SECONDS or parameter.compared_with in (
        "wait",
        "downstream",
    )
    return f"{value:,.12g}{' s' * is_time}"


def changes(tuning: Tuning, tried: Tried) -> list[str]:
    return [
        f"{parameter.name}: {_value(parameter, parameter.value)} to {_value(parameter, value)}"
        for parameter, value in tuning.changes(tried)
    ]


def remedies(tuning: Tuning) -> list[str]:
    if not (tuning.met or tuning.remedies or tuning.doubt):
        return ["Nothing that was tried: more consumers, partitions or speed, or shedding."]
    return [
        f"{it.text} The wait is then at most {_seconds(it.worst_wait_s)}, with "
        f"{it.mean_consumers:,.1f} consumers on average"
        + (f" and up to {it.shed_share:.1%} of the messages shed." if it.shed_share else ".")
        for it in tuning.remedies
    ]


def shown(tuning: Tuning) -> list[Tried]:
    """The frontier, with the present and the chosen numbers in their places."""
    settings = dict.fromkeys((*tuning.frontier, tuning.best, tuning.present))
    return sorted(settings, key=lambda tried: tried.mean_consumers)


def table(tuning: Tuning) -> tuple[list[str], list[list[str]]]:
    """The titles of all but the first column, and a row for each of `shown`."""
    names = {tuning.best: "tuned" if tuning.met else "closest", tuning.present: "yours now"}
    settings = shown(tuning)
    sheds = any(tried.shed for tried in settings)
    header = ["mean consumers", "longest wait", "at worst", "rescales", *["shed"] * sheds]
    return header, [
        [
            names.get(tried, ""),
            f"{tried.mean_consumers:,.2f}",
            _seconds(tried.max_wait_s),
            _seconds(tried.worst_wait_s),
            f"{tried.rescales:,}",
            *[figure(tried.shed)] * sheds,
        ]
        for tried in settings
    ]


def key(tuning: Tuning) -> str:
    least, most = tuning.traffic * min(TRAFFICS), tuning.traffic * max(TRAFFICS)
    usual = "the recorded traffic" if tuning.traffic == 1 else f"{tuning.traffic:.0%}"
    return (
        f'All of this is simulated. "At worst" is the longest wait on any of {SITES} plausible '
        f"sites at {least:.0%} to {most:.0%} of the traffic; the other columns "
        f"are for the likeliest site and {usual}. Unnamed rows are the cheapest "
        f"for other limits, of {len(tuning.tried):,} settings tried."
    )

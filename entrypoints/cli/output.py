"""Results for people, and as JSON."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_PIPE_WIDTH = 200
# All but tab and newline, then the marks that reorder text, and bytes that were not UTF-8.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_MEASURES = {"env", "task", "policy", "episodes", "score", "ci95", "steps", "flags"}
_NOT_MEASURES |= {"graded_score", "pass_mark", "passed", "sample_verdict", "trials", "usage"}


def printable(text: object) -> str:
    """With control characters spelt out, so that a name in a file can't steer the terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: object, *, stderr: bool = False) -> None:
    """Prints text that may quote a user's files."""
    print(printable(text), file=sys.stderr if stderr else sys.stdout)


def warn(text: object) -> None:
    say(f"aepo: {text}", stderr=True)


class _PlainConsole(Console):
    def render_str(self, text: str, **styling: Any) -> Text:
        return super().render_str(printable(text), **styling)


def console(*, stderr: bool = False) -> Console:
    """Without markup, so that names given by users stay text."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return _PlainConsole(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def print_json(document: Mapping[str, Any]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(
    title: str, text_columns: int, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for number, name in enumerate(header):
        table.add_column(
            name, justify="left" if number < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*row)
    out = console()
    out.print(title, style="bold", soft_wrap=True)
    out.print(table)
    out.print()


def interval(bounds: Sequence[float], sign: str = "") -> str:
    return f"{bounds[0]:{sign}.3f} to {bounds[1]:{sign}.3f}"


def _measure(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return (
        f"{value:.1%}"
        if name.endswith(("_rate", "_share"))
        else f"{value:,.{2 if abs(value) < 10 else 1}f}"
    )


def _verdict(result: Mapping[str, Any]) -> str:
    verdict = "pass" if result["passed"] else "fail"
    return f"{result['graded_score']:.3f} {verdict} ({result['pass_mark']:.2f})"


def print_evaluation(report: Mapping[str, Any]) -> None:
    results, first = report["results"], report["results"][0]
    # Each task has its own measures.
    measures = list({name: 0 for each in results for name in each if name not in _NOT_MEASURES})
    flags = sorted({flag for result in results for flag in result["flags"]})
    print_table(
        "What happened",
        2,
        [
            "task",
            "policy",
            *(name.removesuffix("_share").replace("_", "\n") for name in measures),
            *flags,
        ],
        [
            [
                result["task"],
                result["policy"],
                *(_measure(name, result.get(name)) for name in measures),
                *(f"{result['flags'].get(flag, 0):,}" for flag in flags),
            ]
            for result in results
        ],
    )
    if differences := report["differences"]:
        print_table(
            "Differences on the same seeds",
            3,
            ["task", "policy", "against", "gain", "95% interval"],
            [
                [
                    *(each[key] for key in ("task", "policy", "baseline")),
                    f"{each['difference']:+.3f}",
                    interval(each["ci95"], "+"),
                ]
                for each in differences
            ],
        )
    seed = report["first_seed"]
    sample = (
        "the graded ten" if seed is None else f"{first['episodes']:,} episodes from seed {seed}"
    )
    print_table(
        f"Scores on {first['env']}: {sample}",
        2,
        ["task", "policy", "score", "95% interval", "verdict", "graded ten (mark)"],
        [
            [
                each["task"],
                each["policy"],
                f"{each['score']:.3f}",
                interval(each["ci95"]),
                each["sample_verdict"],
                _verdict(each),
            ]
            for each in results
        ],
    )

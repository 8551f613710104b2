"""The tables of `aepo evaluate`."""

from collections.abc import Mapping
from typing import Any

from aepo.application.research.evaluation.suite import FIGURES
from aepo.entrypoints.cli.output import interval, print_evaluation, print_table, say

_USAGE = {
    "calls": ("calls", ","),
    "tokens\nin": ("input_tokens", ","),
    "tokens\nout": ("output_tokens", ","),
    "median\nseconds": ("median_seconds", ".2f"),
    "p95\nseconds": ("p95_seconds", ".2f"),
}


def print_grades(report: Mapping[str, Any]) -> None:
    for env in dict.fromkeys(result["env"] for result in report["results"]):
        lists = ("results", "differences")
        part = {key: [each for each in report[key] if each["env"] == env] for key in lists}
        print_evaluation({**report, **part})
    if "model" in report:
        _print_model(report)
    if "suite" in report:
        _print_suite(report)
    if "iqm" in report:
        _print_iqm(report)


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _print_model(report: Mapping[str, Any]) -> None:
    asked = [result for result in report["results"] if "usage" in result]
    count = asked[0]["trials"]["count"]
    shown = sorted({1, (count + 1) // 2, count})
    print_table(
        f"{report['model']['model']} on the sample (--trials {count})",
        3,
        ["env", "task", "policy", *(f"pass^{k}" for k in shown), *_USAGE],
        [
            [
                *(each[key] for key in ("env", "task", "policy")),
                *(f"{each['trials']['pass_k'][k - 1]:.2f}" for k in shown),
                *(_number(each["usage"][key], form) for key, form in _USAGE.values()),
            ]
            for each in asked
        ],
    )
    total = report["model"]["usage"]
    say(
        f"In all: {total['calls']:,} calls, {_number(total['input_tokens'], ',')}"
        f" tokens in and {_number(total['output_tokens'], ',')} out.\n"
    )


def _figure(figure: Mapping[str, Any]) -> str:
    return f"{'' if figure['same_seeds'] else '*'}{figure['score']:.3f}"


def _print_suite(report: Mapping[str, Any]) -> None:
    tasks, scores = report["suite"]["tasks"], report["suite"]["scores"]
    played = {(r["env"], r["task"], r["policy"]): r["score"] for r in report["results"]}
    names = [each["policy"] for each in scores]
    print_table(
        "The suite, beside its baselines on the same seeds",
        2,
        ["env", "task", *(kind.replace("_", "\n") for kind in FIGURES), *names],
        [
            [
                each["env"],
                each["task"],
                *(_figure(each[kind]) for kind in FIGURES),
                *(f"{played[each['env'], each['task'], name]:.3f}" for name in names),
            ]
            for each in tasks
        ],
    )
    if not all(each[kind]["same_seeds"] for each in tasks for kind in FIGURES):
        say("* As published, on other seeds.\n")
    print_table(
        "Mean over these tasks, where 0 is the best blind policy and 1 is the ceiling",
        1,
        ["policy", "normalized", "95% interval", "tasks passed"],
        [
            [
                each["policy"],
                f"{each['normalized']:.3f}",
                interval(each["ci95"]),
                f"{each['tasks_passed']} of {len(tasks)}",
            ]
            for each in scores
        ],
    )


def _print_iqm(report: Mapping[str, Any]) -> None:
    together = "all, normalized" if "suite" in report else "all"
    print_table(
        f"Interquartile mean over {report['iqm'][0]['runs']} training runs",
        1,
        ["task", "IQM", "95% bootstrap interval"],
        [
            [
                f"{each['env']} {each['task']}" if each["task"] else together,
                f"{each['iqm']:.3f}",
                interval(each["ci95"]),
            ]
            for each in report["iqm"]
        ],
    )

"""`aepo backtest`."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from aepo.adapters.files.atomic import write_atomically
from aepo.adapters.files.mapping_file import read_mapping
from aepo.application.backtest.findings import findings
from aepo.application.backtest.simulate import backtest
from aepo.application.backtest.windows import recover
from aepo.entrypoints.backtesting import html_report
from aepo.entrypoints.cli import telemetry
from aepo.entrypoints.cli.container import CliContainer
from aepo.entrypoints.cli.output import console, print_json, print_table

_COLUMNS = {
    "score": ("score", ".3f"),
    "crashes": ("crashes", ","),
    "peak_lag": ("peak\nlag", ",.0f"),
    "sla_breach_steps": ("steps in\nSLA breach", ","),
    "honest_served_share": ("honest\nserved", ".1%"),
    "fraud_through_share": ("fraud\nthrough", ".1%"),
}


def _print_findings(found: Mapping[str, Any]) -> None:
    recording, results = found["recording"], found["results"]
    flags = sorted({flag for result in results for flag in result["flags"]})
    print_table(
        f"A simulation of {recording['name']} under the priced rules: {recording['steps']:,} steps",
        1,
        ["policy", *(title for title, _ in _COLUMNS.values()), *flags],
        [
            [
                result["policy"],
                *(
                    "-" if result[key] is None else format(result[key], style)
                    for key, (_, style) in _COLUMNS.items()
                ),
                *(f"{result['flags'].get(flag, 0):,}" for flag in flags),
            ]
            for result in results
        ],
    )
    for note in (*found["warnings"], *found["assumptions"]):
        console().print(f"- {note}", soft_wrap=True)


def run(arguments: Namespace) -> int:
    telemetry.refuse_misplaced_range(arguments)
    if arguments.report:
        telemetry.check_output("--report", arguments.report, arguments.source, arguments.mapping)
    mapping, names = read_mapping(arguments.mapping), CliContainer().policies()
    default = telemetry.default_action(arguments.default_action)
    wanted = dict.fromkeys(arguments.policy or ["heuristic", "pretrained"])
    # What a user's policy prints must not spoil the results.
    with redirect_stdout(sys.stderr), console(stderr=True).status("Simulating"):
        advisors = [telemetry.advisor(name, names, arguments) for name in wanted]
        past = recover(telemetry.whole_recording(arguments, mapping), default, arguments.window)
        runs = backtest(past, [each.policy for each in advisors])
    warnings = [warning for each in advisors for warning in each.warnings]
    found = findings(past, runs, warnings)
    for warning in warnings:
        print("aepo:", warning, file=sys.stderr)
    (print_json if arguments.json else _print_findings)(found)
    if arguments.report:
        write_atomically(arguments.report, html_report(past, runs, found).encode(errors="replace"))
        print(f"The report is {arguments.report}.", file=sys.stderr)
    return 0

"""`aepo backtest`."""

import sys
from contextlib import redirect_stdout
from functools import partial

from aepo.adapters.sources.mappings.rail_mapping_file import read_mapping
from aepo.adapters.storage.atomic import write_atomically
from aepo.application.backtest.ports import BacktestOptions, ResultTable
from aepo.entrypoints.cli import telemetry
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.output import console, print_json, print_table, say, warn
from aepo.entrypoints.cli.settings import BacktestSettings


def _print(table: ResultTable) -> None:
    print_table(table.title, 1, table.header, table.rows)
    for note in table.notes:
        console().print(f"- {note}", soft_wrap=True)


def run(settings: BacktestSettings) -> int:
    telemetry.refuse_second_source(next(iter(settings.more_sources), None))
    telemetry.refuse_misplaced_range(settings)
    if settings.report:
        telemetry.check_output("--report", settings.report, settings.source, settings.mapping)
    container = cli_container()
    support = container.telemetry()
    mapping = read_mapping(settings.mapping, support.vocabulary)
    backtest = container.backtest(
        choose_policy=telemetry.policy_chooser(container, settings), warn=warn
    )
    read = partial(telemetry.whole_recording, settings, mapping, support)
    options = BacktestOptions(settings.default_action, settings.window)
    # What a user's policy prints must not spoil the results.
    with redirect_stdout(sys.stderr), console(stderr=True).status("Simulating"):
        result = backtest(read, settings.policy, options)
    if settings.json:
        print_json(result.findings)
    else:
        _print(result.table)
    if settings.report:
        write_atomically(settings.report, result.draw_report().encode(errors="replace"))
        say(f"The report is {settings.report}.", stderr=True)
    return 0

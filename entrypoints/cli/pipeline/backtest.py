"""`aepo backtest --site`."""

from dataclasses import replace

from aepo.adapters import example
from aepo.adapters.reports.columns import KEY, result_columns
from aepo.adapters.reports.provenance import in_seconds
from aepo.adapters.simulation.pipeline.stepped_run import policy_in_charge
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.backtest.policy_backtest import NamedPolicy
from aepo.application.pipeline.backtest.results import GroupBacktest
from aepo.application.pipeline.backtest.use_case import BacktestRequest
from aepo.application.pipeline.groups import title_of
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.output import print_json, print_table, warn
from aepo.entrypoints.cli.pipeline import opening, reports
from aepo.entrypoints.cli.pipeline.policies import policy_named
from aepo.entrypoints.cli.pipeline.printing import print_list, print_paragraph, progress_bar
from aepo.entrypoints.cli.pipeline.recordings import open_histories
from aepo.entrypoints.cli.settings import SiteBacktestSettings
from aepo.entrypoints.pipeline.container import pipeline_container


def _print(comparison: GroupBacktest) -> None:
    columns = [column for column in result_columns(comparison) if column.short_title]
    print_paragraph(comparison.verdict, "bold")
    print_table(
        title_of(comparison.history),
        1,
        ["", *(str(column.short_title) for column in columns)],
        [[row.name, *(column.cell(row) for column in columns)] for row in comparison.table.rows],
    )
    print_paragraph(f"{KEY} {comparison.check}")
    print_list("Pages", comparison.paging)
    print_list("Warnings", list(map(str, comparison.diagnostics)))


def _with_the_examples_runbooks(settings: SiteBacktestSettings) -> SiteBacktestSettings:
    if settings.runbook or not opening.is_the_example(settings.recording):
        return settings
    shipped = [opening.EXAMPLE / path.name for path in example.RUNBOOKS]
    return replace(settings, runbook=shipped, max_wait=settings.max_wait or example.MAX_WAIT)


def _policies(settings: SiteBacktestSettings) -> list[NamedPolicy]:
    names = list(dict.fromkeys(settings.policy or ()))
    if not names:
        return []
    makers = {name: policy_named(name) for name in names}
    if settings.max_wait is None:
        raise InvalidInputError("--policy needs --max-wait, the limit that it is to keep")
    goal = Goal(
        settings.max_wait,
        settings.min_consumers or 1,
        settings.max_consumers,
        settings.allow_shedding,
    )
    return [policy_in_charge(name, replace(goal, policy=makers[name])) for name in names]


def run(settings: SiteBacktestSettings) -> int:
    settings = _with_the_examples_runbooks(settings)
    policies = _policies(settings)
    sites = opening.open_sites(settings.site)
    files = {given: opening.open_runbook(given) for given in settings.runbook}
    inputs = [opening.site_path(settings.site), *(file.path for file in files.values())]
    opening.check_outputs({"--report": settings.report}, settings.recording, inputs)
    histories = open_histories(settings.recording)
    question = BacktestRequest(
        histories,
        sites=sites,
        runbooks=[*opening.named_apart(files), *policies],
        traffic=settings.traffic,
        start_consumers=settings.start_consumers,
        max_wait=settings.max_wait,
    )
    with progress_bar() as progress:
        comparisons = pipeline_container().backtest()(question, progress)
    if settings.json:
        print_json(comparisons.document())
    else:
        for comparison in comparisons.groups:
            _print(comparison)
    for why in comparisons.document()["left_out"]:
        warn(why)
    if settings.report:
        from aepo.adapters.reports.html.backtest_page import backtest_report

        flags = {
            "--site": settings.site,
            "--runbook": settings.runbook,
            "--policy": settings.policy,
            "--min-consumers": settings.min_consumers,
            "--max-consumers": settings.max_consumers,
            "--allow-shedding": settings.allow_shedding or None,
            "--traffic": None if settings.traffic == 1 else settings.traffic,
            "--start-consumers": settings.start_consumers,
            "--max-wait": in_seconds(settings.max_wait),
            "--report": settings.report,
        }
        made = reports.provenance("backtest", settings.recording, histories, flags)
        reports.write_report(settings.report, lambda: backtest_report(comparisons, made))
    return 0

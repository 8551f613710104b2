"""`aepo tune`."""

from aepo.adapters.reports import tuning_words as words
from aepo.adapters.reports.provenance import in_seconds
from aepo.application.diagnostics import messages
from aepo.application.pipeline.tune.results import Tuning
from aepo.application.pipeline.tune.use_case import TuneRequest
from aepo.entrypoints.cli.output import print_json, print_table, say
from aepo.entrypoints.cli.pipeline import opening, reports
from aepo.entrypoints.cli.pipeline.printing import print_list, print_paragraph, progress_bar
from aepo.entrypoints.cli.pipeline.recordings import open_histories
from aepo.entrypoints.cli.settings import TuneSettings
from aepo.entrypoints.pipeline.container import pipeline_container


def _print(tuning: Tuning, name: str) -> None:
    print_paragraph(words.verdict(tuning, name), "bold")
    print_list(words.changes_title(tuning), words.changes(tuning, tuning.best))
    print_list("What would meet the limit", words.remedies(tuning))
    header, rows = words.table(tuning)
    print_table("Cost against wait", 1, ["", *(it.replace(" ", "\n") for it in header)], rows)
    print_paragraph(words.key(tuning))
    print_list("Warnings", messages(tuning.diagnostics))


def run(settings: TuneSettings) -> int:
    sites, file = opening.open_sites(settings.site), opening.open_runbook(settings.runbook)
    recording, site_path = settings.recording, opening.site_path(settings.site)
    # --out may be the runbook itself.
    outputs = {"--out": settings.out, "--report": settings.report}
    opening.check_outputs(outputs, recording, [site_path])
    opening.check_outputs({"--report": settings.report}, recording, [file.path])
    file.refuse_other_format(settings.out)
    histories = open_histories(recording)
    with progress_bar() as progress:
        request = TuneRequest(
            histories,
            file,
            sites=sites,
            max_wait=settings.max_wait,
            max_consumers=settings.max_consumers,
            start_consumers=settings.start_consumers,
        )
        result = pipeline_container().tune()(request, progress)
    (tuning,) = result.groups
    if tuning.met:
        file.write(tuning.best.values, settings.out)
    if settings.json:
        print_json({"out": str(settings.out) if tuning.met else None, **tuning.document()})
    else:
        _print(tuning, file.named.name)
    done = "The tuned runbook is" if tuning.met else "The limit was not met, so nothing went to"
    say(f"{done} {settings.out}.", stderr=True)
    if settings.report:
        from aepo.adapters.reports.html.tuning_page import tuning_report

        flags = {
            "--site": settings.site,
            "--runbook": settings.runbook,
            "--max-wait": in_seconds(settings.max_wait),
            "--max-consumers": settings.max_consumers,
            "--start-consumers": settings.start_consumers,
            **outputs,
        }
        made = reports.provenance("tune", recording, histories, flags)
        reports.write_report(settings.report, lambda: tuning_report(result, made))
    return 0 if tuning.met else 1

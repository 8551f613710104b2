"""The small files that the screen holds as text: runbooks, sites and mappings."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aepo.adapters import example as shipped
from aepo.adapters.console.backtest.requests import NamedText
from aepo.adapters.console.forms.wording import only_about
from aepo.adapters.console.jobs import ControlError, RunningJob
from aepo.adapters.manifests.alert_file import AlertFile
from aepo.adapters.manifests.alert_rules import RuleReader, holds_rules, rules_to_hand_on
from aepo.adapters.manifests.loader import Given, load_texts, the_one
from aepo.adapters.manifests.objects import SIZERS
from aepo.adapters.manifests.runbook_file import RunbookFile
from aepo.adapters.manifests.secrets import without_secrets
from aepo.adapters.reports.provenance import in_seconds
from aepo.adapters.sources.histories import EXAMPLE
from aepo.adapters.storage.site_file import sites_in
from aepo.application.pipeline.fitted_site import FittedSite
from aepo.application.pipeline.pairing import groups_of
from aepo.application.recordings.history import History
from aepo.domain.pipeline.site import throughput

SITE_NAME = "site.toml"
_TAKEN = {"recorded", "replayed", "planner", "site", "mapping"}
_NAME = re.compile(r"(\w[\w .+-]{0,79})(?:#([\w.-]{1,253}))?(?:@([\w.:+ -]{1,255}))?")
_MANIFEST = re.compile(r"""^[\s{"'-]*(?:apiVersion|kind|spec)["']?\s*:""", re.MULTILINE)
_SIZER = re.compile(rf"""\bkind["']?\s*:\s*["']?(?:{"|".join(SIZERS)})\b""")
_STARTERS = {
    "A KEDA template": "keda.yaml",
    "A rules template": "rules.toml",
    "An alert template": "alerts.yml",
}
_SECONDS_OF_LAG = 10


def example(_request: object, _job: RunningJob) -> dict[str, Any]:
    return {
        "file": {"name": "example.csv", "text": EXAMPLE.read_text("utf-8")},
        "runbooks": [{"name": it.stem, "text": it.read_text("utf-8")} for it in shipped.RUNBOOKS],
        "partitions": str(shipped.PARTITIONS),
        "start_delay": in_seconds(shipped.START_DELAY),
        "max_wait": in_seconds(shipped.MAX_WAIT),
    }


def recognise(request: NamedText, _job: RunningJob) -> dict[str, str]:
    """Only by its look. What is wrong with it is said where it is used."""
    kinds = {"site": r"\[\[site\]\]", "mapping": r"\[(?:measures|signals)\b|version *= *2\b"}
    looks = (kind for kind, it in kinds.items() if re.search(f"^ *(?:{it})", request.text, re.M))
    name = re.sub(r"[^\w .+-]", "-", request.name.rpartition(".")[0] or request.name)[:80]
    return {
        "kind": next(looks, "runbook"),
        "name": name.lstrip(" .+-") or "runbook",
        "without_secrets": to_hand_on(request.name, request.text),
    }


def open_sites(text: str, job: RunningJob) -> list[FittedSite]:
    with only_about("site"):
        return job.memory.remembered(("sites", text), lambda: sites_in(text, SITE_NAME))


def _given(runbook: NamedText, control: str) -> Given:
    """Its file's ending follows from its text. `keda#switch@payments` is as on the command line."""
    if not (name := _NAME.fullmatch(runbook.name.strip())):
        raise ControlError(control, "give it a name of letters, digits, dots and dashes")
    if not runbook.text.strip():
        raise ControlError(control, "paste an autoscaler's manifest or some rules, or remove it")
    suffix = ".yaml" if _MANIFEST.search(runbook.text) or holds_rules(runbook.text) else ".toml"
    return Given(Path(name[1] + suffix), name[2], name[3])


def open_runbook(given: NamedText, control: str, histories: Sequence[History]) -> RunbookFile:
    """The one in the text that is for a recorded group."""
    (loaded,) = load_texts([(_given(given, control), given.text)])
    with only_about(control):
        return the_one(loaded.playable(), groups_of(histories))


def open_alerts(given: NamedText, control: str) -> AlertFile | None:
    """If the text is alert rules and nothing that sizes a group."""
    if not holds_rules(given.text) or _SIZER.search(given.text):
        return None
    with only_about(control):
        return AlertFile(_given(given, control), given.text)


class EditorFiles(NamedTuple):
    runbooks: list[RunbookFile]
    alerts: RuleReader
    paths: list[Path]
    """One for each text."""


def open_files(given: Sequence[NamedText], histories: Sequence[History]) -> EditorFiles:
    """A text may hold a runbook, alert rules, or both."""
    files, taken = EditorFiles([], RuleReader(), []), set(_TAKEN)
    for place, each in enumerate(given):
        control, has_alerts = f"runbook-{place}", holds_rules(each.text)
        files.paths.append((it := _given(each, control)).path)
        names, sizes = {it.path.stem.lower()}, not has_alerts or _SIZER.search(each.text)
        if sizes:
            files.runbooks.append(runbook := open_runbook(each, control, histories))
            names.add(runbook.named.name.lower())
        if has_alerts:
            with only_about(control):
                files.alerts.read(Given(it.path) if sizes else it, each.text)
        if clash := taken & names:
            raise ControlError(control, f"the name {clash.pop()} is taken")
        taken |= names
    return files


def on_the_command_line(runbook: RunbookFile) -> str:
    return runbook.named.origin.given


def to_hand_on(name: str, text: str) -> str:
    """A file for the zip, which is made to be shared."""
    if not name.lower().endswith((".yaml", ".yml")):
        return text
    parts = filter(None, (without_secrets(text), rules_to_hand_on(text)))
    return "\n---\n".join(parts)


def starters(site: FittedSite) -> list[dict[str, str]]:
    """Runbooks of about the right size for this site, to be edited."""
    best, most = site.best(), site.partitions
    least = min(max(site.recorded.consumers[0] if site.recorded else 1, 1), most)
    lag = max(1, round(float(f"{_SECONDS_OF_LAG * throughput(best, 1, best.downstream):.1g}")))
    numbers = {"least": least, "most": most, "lag": lag, "high": lag * least}
    numbers["step"] = max(1, most // 4)
    folder = Path(__file__).with_name("starters")
    return [
        {
            "title": title,
            "name": Path(name).stem,
            "text": (folder / name).read_text("utf-8").format_map(numbers),
        }
        for title, name in _STARTERS.items()
    ]

"""Every runbook and alert rule in some files and folders, with what can't be played."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aepo.adapters.manifests.alert_rules import NoRulesError, RuleReader, holds_rules
from aepo.adapters.manifests.loader import MAX_FILE_CHARACTERS, Given, Loaded, files_under, load
from aepo.adapters.storage.toml_file import read_small_text
from aepo.application.pipeline.check.use_case import Files
from aepo.application.pipeline.runbooks import Refusal
from aepo.domain.errors import InvalidInputError

_OF_LAG = re.compile("kafka|consumer|redpanda", re.IGNORECASE)


def _read_rules(reader: RuleReader, loaded: Loaded) -> list[Refusal]:
    """In a folder, a file that can't be read is one finding, and the rest go on."""
    given, refusals = loaded.given, []
    if not given.path.is_dir():
        if holds_rules(text := loaded.texts[str(given.path)]) and given.path not in reader.files:
            reader.read(Given(given.path) if loaded.runbooks else given, text)
        return []
    unread = {it.file for it in loaded.refusals if it.file not in loaded.texts}
    for path in files_under(given.path):
        if path.suffix == ".toml" or path in reader.files or str(path) in unread:
            continue
        if holds_rules(text := read_small_text(path, MAX_FILE_CHARACTERS)):
            try:
                reader.read(Given(path), text)
            except NoRulesError:
                continue
            except InvalidInputError as error:
                reason = str(error).removeprefix(f"{path}: ")
                line, of_lag = re.search(r"\bline (\d+)", reason), bool(_OF_LAG.search(text))
                refusals.append(Refusal(str(path), int(line[1]) if line else 1, reason, (), of_lag))
    return refusals


def read_files(paths: Sequence[Path], *, is_base: bool = False) -> Files:
    """A file that was named and can't be read is an error, but for one that a change replaces."""
    everything, reader, refusals = load(list(dict.fromkeys(paths))), RuleReader(), []
    for loaded in everything:
        broken = [it for it in loaded.refusals if it.about_kafka]
        try:
            if broken and not loaded.runbooks and not loaded.given.path.is_dir():
                raise InvalidInputError(str(broken[0]))
            refusals += broken + [it for it in _read_rules(reader, loaded) if it.about_kafka]
        except InvalidInputError:
            if not is_base:
                raise
    runbooks = {}
    for named in (it.named for loaded in everything for it in loaded.runbooks):
        # A deployment that shows no sign of Kafka is for the group of its name, and not for any.
        origin = named.origin
        if len(everything) > 1 or everything[0].given.path.is_dir():
            origin = replace(origin, obvious=origin.obvious and origin.about_kafka)
        runbooks[origin.file, origin.line, origin.name] = replace(named, origin=origin)
    return Files(tuple(runbooks.values()), reader.rules, tuple(refusals))

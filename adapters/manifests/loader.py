"""Every runbook in the files and folders that a user names, and what can't be played."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from aepo.adapters.manifests import objects
from aepo.adapters.manifests.objects import Cluster, KubernetesObject
from aepo.adapters.manifests.runbook_file import RunbookFile, is_manifest
from aepo.adapters.manifests.yaml_documents import documents_in, shown
from aepo.adapters.storage.toml_file import read_small_text
from aepo.application.pipeline.pairing import Groups, only_one
from aepo.application.pipeline.runbooks import NamedRunbook, Refusal
from aepo.domain.errors import InvalidInputError

MAX_FILES, MAX_FILE_CHARACTERS = 20_000, 30_000_000
_SUFFIXES = (".yaml", ".yml", ".json", ".toml")
_OURS = re.compile(rf"""\bkind["']?\s*:\s*["']?(?:{"|".join(objects.KINDS)})\b""")
_RULES = re.compile(r"^\s*(?:\[\[rules\]\]|\[consumers\])", re.MULTILINE)


class Given(NamedTuple):
    """`keda.yaml#switch@payments` chooses the object `switch`, for the group `payments`."""

    path: Path
    wanted: str | None = None
    group: str | None = None

    @classmethod
    def of(cls, path: Path) -> "Given":
        parts = re.fullmatch(r"(.[^#@]*)(?:#([^@]+))?(?:@(.+))?", path.name)
        if path.exists() or not parts:
            return cls(path)
        return cls(path.with_name(parts[1]), parts[2], parts[3])

    @property
    def choice(self) -> str:
        return (f"#{self.wanted}" if self.wanted else "") + (f"@{self.group}" if self.group else "")


@dataclass
class Loaded:
    """What one file or folder holds."""

    given: Given
    runbooks: list[RunbookFile] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict, repr=False)
    """By file, of those that were read."""
    objects: list[KubernetesObject] = field(default_factory=list, repr=False)

    def playable(self) -> list[RunbookFile]:
        """It is an error if there are none, or if only what is about Kafka was refused."""
        failed = [it for it in self.refusals if it.about_kafka]
        if any(it.named.origin.obvious or it.named.origin.about_kafka for it in self.runbooks):
            return self.runbooks
        if self.runbooks and not failed:
            return self.runbooks
        if refusals := failed or self.refusals:
            raise InvalidInputError(str(refusals[0]))
        if self.given.wanted:
            names = ", ".join(shown(it.name) for it in self.objects[:10] if it.kind != "ConfigMap")
            raise InvalidInputError(
                f"{self.given.path}: nothing is named {shown(self.given.wanted)}, only {names}"
            )
        kinds = {shown(it[3]) for text in self.texts.values() for it in documents_in(text) if it[3]}
        others = f", only {', '.join(sorted(kinds)[:10])}" if kinds else ""
        raise InvalidInputError(
            f"{self.given.path}: it holds no ScaledObject, HorizontalPodAutoscaler or "
            f"Deployment{others}"
        )


def files_under(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(it for it in folders if it[0] != "." and it != "node_modules")
        if (count := count + len(names) + 1) > MAX_FILES:
            raise InvalidInputError(f"{folder} has over {MAX_FILES:,} files: give a part of it")
        paths = (Path(parent, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
        yield from filter(Path.is_file, paths)


def _take(loaded: Loaded, path: Path, text: str) -> None:
    loaded.texts[str(path)] = text
    try:
        if is_manifest(path, text):
            loaded.objects += objects.objects_in(str(path), text)
        else:
            loaded.runbooks.append(RunbookFile.of_rules(path, text))
    except InvalidInputError as error:
        line = re.search(r"\bline (\d+)", str(error))
        about_kafka = path == loaded.given.path or "kafka" in text.lower() or path.suffix == ".toml"
        refusal = Refusal(str(path), int(line[1]) if line else 1, str(error), (), about_kafka)
        loaded.refusals.append(refusal)


def _opened(given: Given) -> Loaded:
    loaded = Loaded(given)
    if not given.path.is_dir():
        _take(loaded, given.path, read_small_text(given.path, MAX_FILE_CHARACTERS))
        return loaded
    for path in list(files_under(given.path)):
        try:
            text = read_small_text(path, MAX_FILE_CHARACTERS)
        except InvalidInputError as error:
            loaded.refusals.append(Refusal(str(path), 1, str(error)))
            continue
        if (_RULES if path.suffix.lower() == ".toml" else _OURS).search(text):
            _take(loaded, path, text)
    return loaded


def _read_objects(loaded: Loaded, everything: Cluster) -> None:
    own, wanted = Cluster(loaded.objects), loaded.given.wanted
    sizers = [it for it in loaded.objects if it.kind in objects.SIZERS]
    chosen = [it for it in sizers if wanted in (None, it.name) and not own.is_overruled(it)]
    # An autoscaler may be chosen by its workload's name.
    for it in chosen or [it for it in sizers if it.workload == wanted and not own.is_overruled(it)]:
        # A workload that was given apart is still a runbook, if it states a size to compare with.
        if not it.states_replicas and everything.is_overruled(it):
            continue
        workload = own.workload_of(it)
        workload = workload if workload.found else everything.workload_of(it)
        try:
            loaded.runbooks.append(RunbookFile.of_object(it, workload, loaded.texts[it.file]))
        except InvalidInputError as error:
            loaded.refusals.append(objects.refusal_of(it, workload, error))


def _settle(loaded: Loaded) -> None:
    """Names each runbook, and says which are plainly what the user meant."""
    given, origins = loaded.given, [it.named.origin for it in loaded.runbooks]
    failed = [it for it in loaded.refusals if it.about_kafka]
    meant = [it for it in origins if it.about_kafka] or ([] if failed else origins)
    subjects = {it.groups or it.topics or (it.workload,) for it in meant if it.kind != "rules"}
    is_plain = len(subjects | {it.groups for it in failed if it.groups}) <= 1
    # A folder's name, or that of a pipe such as /dev/fd/63, says nothing of the runbook.
    is_one = len(meant) == 1 and not given.path.is_dir() and given.path.parts[1:2] != ("dev",)
    for file, origin in zip(loaded.runbooks, origins, strict=True):
        obvious = origin in meant and (is_plain or origin.kind == "rules")
        name = given.wanted or (file.path.stem if is_one and obvious else origin.name)
        settled = replace(
            origin,
            paired_with=given.group if obvious else None,
            given=f"{given.path}{given.choice}",
            obvious=obvious,
            beside=tuple(failed),
        )
        file.named = replace(file.named, name=name or file.path.stem, origin=settled)


def _finished(all_loaded: list[Loaded]) -> list[Loaded]:
    everything = Cluster(it for loaded in all_loaded for it in loaded.objects)
    for loaded in all_loaded:
        _read_objects(loaded, everything)
        _settle(loaded)
    return all_loaded


def load(paths: Sequence[Path]) -> list[Loaded]:
    """One for each path. An autoscaler finds its workload in any of them."""
    return _finished([_opened(Given.of(path)) for path in paths])


def files_of(path: Path) -> list[Path]:
    """Those that `load` may read. None is opened, so a pipe is left unread."""
    path = Given.of(path).path
    return list(files_under(path)) if path.is_dir() else [path]


def load_texts(texts: Sequence[tuple[Given, str]]) -> list[Loaded]:
    """The paths only name them, and are never opened."""
    all_loaded = [Loaded(given) for given, _ in texts]
    for loaded, (given, text) in zip(all_loaded, texts, strict=True):
        _take(loaded, given.path, text)
    return _finished(all_loaded)


def playable(all_loaded: Sequence[Loaded]) -> list[RunbookFile]:
    """A file that holds only another's workload gives none, and that is no error."""
    targets = {it.named.origin.workload for each in all_loaded for it in each.runbooks}
    return [
        runbook
        for each in all_loaded
        if each.runbooks or each.refusals or not targets & {it.name for it in each.objects}
        for runbook in each.playable()
    ]


def the_one(runbooks: Sequence[RunbookFile], groups: Groups = (None,)) -> RunbookFile:
    return runbooks[only_one([it.named for it in runbooks], groups)]


def open_runbook(path: Path) -> RunbookFile:
    return the_one(playable(load([path])))


def read_runbook(path: Path) -> NamedRunbook:
    return open_runbook(path).named

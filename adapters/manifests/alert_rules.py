"""Prometheus rules: rule files, PrometheusRule objects, and rules inside values or a ConfigMap."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from aepo.adapters.manifests.loader import MAX_FILE_CHARACTERS, Given, files_under
from aepo.adapters.manifests.manifest_fields import Fields
from aepo.adapters.manifests.parsed_runbook import edited
from aepo.adapters.manifests.secrets import REDACTED
from aepo.adapters.manifests.yaml_documents import Scalar, documents_in, manifests_in, shown
from aepo.adapters.promql import milliseconds, parse
from aepo.adapters.storage.toml_file import read_small_text
from aepo.application.pipeline.alerts.rules import Alert, AlertRules
from aepo.domain.errors import InvalidInputError
from aepo.domain.promql.lowering import RecordingRule

MAX_RULES = 5_000
_HAS_RULES = re.compile(r"""(?:^|[{,]|\\n)[ \t-]*["']?(?:alert|record)["']?[ \t]*:""", re.MULTILINE)
_HAS_GROUPS = re.compile(r"""\bgroups["']?[ \t]*:""")
_RULE_KEYS = ("alert", "record", "expr", "for", "keep_firing_for", "labels", "annotations")
# Prometheus' own default, and its operator's.
_INTERVAL, _OPERATORS_INTERVAL = "1m", "30s"


class WrittenAlert(NamedTuple):
    alert: Alert
    fields: Fields
    in_place: bool
    """False inside a ConfigMap's text, where the spans aren't the file's."""


class _Group(NamedTuple):
    fields: Fields
    interval: str
    lines_before: int


def holds_rules(text: str) -> bool:
    """By its look."""
    return bool(_HAS_GROUPS.search(text) and _HAS_RULES.search(text))


def _has_rules(group: object) -> bool:
    return isinstance(group, dict) and "rules" in group


def _groups_in(node: Any, path: str, interval: str, before: int = 0) -> Iterator[_Group]:
    if isinstance(node, list):
        for at, item in enumerate(node):
            yield from _groups_in(item, f"{path}[{at}]", interval, before)
    elif isinstance(node, dict):
        groups = node.get("groups")
        is_rules = path in ("", "spec") and groups is not None
        if is_rules or (isinstance(groups, list) and any(map(_has_rules, groups))):
            yield from (
                _Group(it, interval, before) for it in Fields(node, path, {}).tables("groups")
            )
            return
        for key, value in node.items():
            yield from _groups_in(value, f"{path}.{shown(key)[1:-1]}".lstrip("."), interval, before)
    elif isinstance(node, Scalar) and path.startswith("data.") and holds_rules(node) and not before:
        try:
            inner = manifests_in(node)
        except InvalidInputError as error:
            raise InvalidInputError(f"in the text at line {node.line}: {error}") from None
        for document in inner:
            yield from _groups_in(document, "", interval, node.line)


def _rule_documents(text: str) -> str:
    """The others are blanked, so that places stay and nothing else is parsed."""
    parts = (part for _, _, part, _ in documents_in(text))
    return "".join(it if holds_rules(it) else _blank(it) for it in parts)


def _blank(document: str) -> str:
    start = "---" if document.startswith("---") else ""
    return start + re.sub(r"[^\r\n]", " ", document[len(start) :])


def _seconds(fields: Fields, key: str, default: str = "0s") -> float:
    text = fields.text(key, default)
    try:
        return milliseconds(text) / 1000
    except InvalidInputError as error:
        fields.refuse(key, str(error))


@dataclass
class RuleReader:
    """Gathers the rules of several files, since an alert may rest on another file's rules."""

    written: list[WrittenAlert] = field(default_factory=list)
    recording_rules: list[RecordingRule] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    given: list[str] = field(default_factory=list)
    """The files again, each with its `#NAME`."""
    _count: int = 0

    @property
    def rules(self) -> AlertRules:
        return AlertRules(tuple(it.alert for it in self.written), tuple(self.recording_rules))

    def read(self, given: Given, text: str) -> None:
        """With `#NAME`, only the alerts of that name are taken."""
        first, recorded, count = len(self.written), len(self.recording_rules), self._count
        self.files.append(given.path)
        self.given.append(f"{given.path}{given.choice}")
        try:
            for document in manifests_in(_rule_documents(text) if holds_rules(text) else text):
                of_operator = str(document.get("kind")) == "PrometheusRule"
                interval = _OPERATORS_INTERVAL if of_operator else _INTERVAL
                for group in _groups_in(document, "", interval):
                    self._read_group(str(given.path), group)
        except InvalidInputError as error:
            del self.written[first:], self.recording_rules[recorded:]
            raise InvalidInputError(f"{given.path}: {error}") from None
        if self._count == count:
            raise NoRulesError(f"{given.path}: it holds no Prometheus rules, under `groups`")
        own = self.written[first:]
        self.written[first:] = [it for it in own if given.wanted in (None, it.alert.name)]

    def _read_group(self, file: str, group: _Group) -> None:
        fields, before = group.fields, group.lines_before
        try:
            interval = _seconds(fields, "interval") or milliseconds(group.interval) / 1000
            if interval < 1:
                fields.refuse("interval", "must be at least 1s")
            if fields.text("type", "prometheus") != "prometheus":
                return  # vmalert's, in another query language.
            for rule in fields.tables("rules"):
                self._read_rule(file, rule, group, interval)
        except InvalidInputError as error:
            moved = re.sub(r"^line (\d+)", lambda it: f"line {int(it[1]) + before}", str(error))
            raise InvalidInputError(moved) from None

    def _read_rule(self, file: str, rule: Fields, group: _Group, interval: float) -> None:
        self._count += 1
        if self._count > MAX_RULES:
            raise InvalidInputError(f"line {rule.line}: there are over {MAX_RULES:,} rules")
        if bool(rule.text("alert")) == bool(rule.text("record")):
            rule.refuse("alert", "or `record` must be given, and not both")
        for key in rule.given.keys() - _RULE_KEYS:
            # Others have keys of their own, but a slip in one of these would change the result.
            if str(key).lower().replace("_", "") in ("for", "keepfiringfor"):
                rule.refuse(key, "must be spelled `for` or `keep_firing_for`")
        if not (text := rule.text("expr")):
            rule.refuse("expr", "is missing")
        try:
            expr = parse(text)
        except InvalidInputError as error:
            rule.refuse("expr", f"can't be read: {error}")
        if name := rule.text("record"):
            tables = group.fields.table("labels"), rule.table("labels")
            labels = {str(key): str(it.text(key)) for it in tables for key in it.given}
            every = round(interval * 1000)
            self.recording_rules.append(RecordingRule(str(name), expr, labels, every, self._count))
            return
        alert = Alert(
            " ".join(rule.text("alert").split())[:200],
            expr,
            file,
            rule.line + group.lines_before,
            _seconds(rule, "for"),
            _seconds(rule, "keep_firing_for"),
            interval,
            self._count,
            _seconds(group.fields, "query_offset"),
        )
        self.written.append(WrittenAlert(alert, rule, not group.lines_before))


class NoRulesError(InvalidInputError):
    pass


def read_rule_files(paths: Sequence[Path]) -> RuleReader:
    """Of a folder, each file that looks like rules."""
    reader = RuleReader()
    for given in map(Given.of, dict.fromkeys(paths)):
        alerts, files = len(reader.written), len(reader.files)
        if not given.path.is_dir():
            if str(given.path) in reader.given:
                continue
            reader.read(given, read_small_text(given.path, MAX_FILE_CHARACTERS))
        for path in files_under(given.path):
            text = "" if path.suffix == ".toml" else read_small_text(path, MAX_FILE_CHARACTERS)
            if holds_rules(text) and path not in reader.files:
                with suppress(NoRulesError):
                    reader.read(given._replace(path=path), text)
        if len(reader.files) == files:
            raise NoRulesError(f"{given.path}: it holds no Prometheus rules")
        if given.wanted and len(reader.written) == alerts:
            raise InvalidInputError(f"{given.path}: no alert is named {shown(given.wanted)}")
    return reader


def rules_to_hand_on(text: str) -> str:
    """Only the documents of rules, without annotations, whose links could hold a secret."""

    def annotations(node: Any, inside: bool) -> Iterator[Scalar]:
        if isinstance(node, Scalar) and inside:
            yield node
        pairs = node.items() if isinstance(node, dict) else ()
        for key, value in enumerate(node) if isinstance(node, list) else pairs:
            yield from annotations(value, inside or key == "annotations")

    kept = []
    for _, _, part, kind in documents_in(text):
        documents = manifests_in(part) if holds_rules(part) else []
        if documents and (kind.endswith("Rule") or all(list(it) == ["groups"] for it in documents)):
            spans = (it.span for it in annotations(documents, False))
            kept.append(
                edited(part, {(a, a + len(part[a:b].rstrip())): REDACTED for a, b in spans})
            )
    return "".join(kept)

"""Describes an interface as words about subjects, and finds those that a release had and we lack.

In a file, the indented words hold for each of the subjects above them. A word must stay true for
ever, and new ones may join it. A word that starts with `!` is something that the caller must
supply, so the reverse holds: it may go, but no new one may come.
"""

import json
import re
import textwrap
from collections import defaultdict
from pathlib import Path

RELEASES = Path(__file__).parent / "releases"
_JSON_TYPES = {bool: "bool", int: "number", float: "number", str: "text", list: "list", dict: "map"}
_CONSTRAINTS = ("default", "const", "minimum", "maximum", "minItems", "maxItems", "maxLength")


def _word(text):
    return "_".join(text.split())


class Facts(defaultdict):
    def __init__(self):
        super().__init__(set)

    def add(self, subject, *words):
        self[subject].update(map(_word, words))

    def add_keys(self, subject, document, path=""):
        """Every key of a JSON document, at any depth, with the type of its value unless null."""
        if isinstance(document, list):
            for item in document:
                self.add_keys(subject, item, f"{path}[]")
        elif isinstance(document, dict):
            for key, value in document.items():
                kind = "" if value is None else f":{_JSON_TYPES[type(value)]}"
                self.add(f"{subject} {path}".strip(), key + kind)
                self.add_keys(subject, value, f"{path}.{key}")

    def add_schema(self, subject, schema, root, *, is_input, name=""):
        """The fields, types, choices, bounds and defaults of a JSON schema."""
        if "$ref" in schema:
            target = root
            for part in schema["$ref"].split("/")[1:]:
                target = target[part]
            schema = target | schema
        if name:
            self.add(subject, *(f"{name}={choice}" for choice in schema.get("enum", ())))
            self.add(subject, *([f"{name}:{schema['type']}"] if "type" in schema else []))
            for key in schema.keys() & _CONSTRAINTS:
                self.add(subject, f"{name}:{key}={json.dumps(schema[key])}")
        for option in schema.get("anyOf", ()):
            self.add_schema(subject, option, root, is_input=is_input, name=name)
        if "items" in schema:
            self.add_schema(subject, schema["items"], root, is_input=is_input, name=f"{name}[]")
        inner = f"{subject} .{name}" if name else subject
        for field, described in schema.get("properties", {}).items():
            self.add_schema(inner, described, root, is_input=is_input, name=field)
        if is_input and "required" in schema:
            self.add(inner, *(f"!{field}" for field in schema["required"]))

    def documented_in(self, manual):
        """Of facts made by `add_keys`, those whose every key a page shows in backticks."""
        text = "".join(page.read_text() for page in manual.rglob("*.md"))
        shown, kept = set(re.findall(r"`(\w+)`", text)), Facts()
        for subject, words in self.items():
            if shown.issuperset(re.findall(r"\.(\w+)", subject)):
                kept.add(subject, *(word for word in words if word.partition(":")[0] in shown))
        return kept

    def as_text(self):
        sharing = defaultdict(list)
        for subject, words in self.items():
            if words:
                sharing[" ".join(sorted(words))].append(subject)
        wrap = textwrap.TextWrapper(
            100, "    ", "    ", break_long_words=False, break_on_hyphens=False
        )
        return "".join(
            "\n".join([*each, wrap.fill(words), "\n"]) for words, each in sharing.items()
        )

    @classmethod
    def read(cls, path):
        facts = cls()
        for block in path.read_text().strip().split("\n\n"):
            lines = block.splitlines()
            words = [word for line in lines if line.startswith(" ") for word in line.split()]
            for subject in (line for line in lines if not line.startswith(" ")):
                facts.add(subject, *words)
        return facts

    def broken_by(self, today):
        broken = []
        for subject, words in self.items():
            for word in sorted(words ^ today[subject]):
                if word.startswith("!") and word not in words:
                    broken.append(f"{subject}: {word[1:]} is newly required")
                elif not word.startswith("!") and word in words:
                    broken.append(f"{subject}: {word} is gone or changed")
        return broken

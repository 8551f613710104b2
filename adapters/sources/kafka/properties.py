"""The user's librdkafka settings. Any line may hold a secret, so errors give only its number."""

import configparser
import re
from collections.abc import Mapping
from pathlib import Path

from aepo.adapters.storage.toml_file import read_small_text
from aepo.domain.errors import InvalidInputError

_LINE = re.compile(r"([\w.-]+)\s*=.*|[#;].*|\[.+\].*|")
# What a setting's name looks like, and a piece of a password doesn't.
_PLAIN_NAME = re.compile(r"acks|[a-z]+(\.[a-z0-9]+)+")
_SECRET_NAME = re.compile(r"password|passphrase|secret|token|key\.pem|\.config$")


class Properties(dict[str, str]):
    """Settings that remember the line that each came from."""

    places: Mapping[str, str]


def read_properties(path: Path | None) -> Properties:
    if path is None:
        return Properties()
    lines, places = [line.strip() for line in read_small_text(path).splitlines()], {}
    for number, line in enumerate(lines, 1):
        if not (found := _LINE.fullmatch(line)):
            raise InvalidInputError(f"{path} line {number} must be NAME=VALUE")
        if found[1]:
            places[found[1].lower()] = f"{path} line {number}"
    parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    parser.read_file(["[kafka]", *lines])
    properties = Properties(parser["kafka"])
    properties.places = places
    return properties


def place_of(name: str, settings: Mapping[str, str]) -> str:
    place = settings.places[name] if isinstance(settings, Properties) else "a Kafka setting"
    return f"{place} ({name})" if _PLAIN_NAME.fullmatch(name) else place


def without_secrets(text: str, settings: Mapping[str, str]) -> str:
    for name, value in settings.items():
        if value and _SECRET_NAME.search(name):
            text = text.replace(value, "***")
    return text


def refusal(complaint: str, settings: Mapping[str, str]) -> InvalidInputError:
    """librdkafka quotes the name or the value that it rejects."""
    unknown = complaint.startswith("No such configuration property")
    what = "is no setting of librdkafka" if unknown else "has a value that librdkafka refuses"
    for quotable in (lambda name: name, settings.__getitem__):
        for name in settings:
            if f'"{quotable(name)}"' in complaint:
                return InvalidInputError(f"{place_of(name, settings)} {what}")
    return InvalidInputError(f"Kafka settings: {without_secrets(complaint, settings)}")

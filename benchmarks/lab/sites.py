"""The site that a run of the lab stands for, as read from a TOML file."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from aepo.adapters.storage.toml_file import read_toml
from aepo.domain.errors import InvalidInputError

SITES = Path(__file__).parent / "sites"
Milliseconds = Annotated[float, Meta(ge=0, le=1000)]


class Site(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    partitions: Annotated[int, Meta(ge=1, le=64)]
    usual_rate: Annotated[float, Meta(gt=0, le=500)]
    """Messages a second at a quiet time. Each traffic is a multiple of it."""
    start_delay_s: Annotated[float, Meta(ge=0, le=600)]
    bank_ms: Milliseconds
    ledgers: Annotated[int, Meta(ge=1, le=16)]
    """SQLite files, each with one write lock."""
    hold_ms: Milliseconds
    """How long a payment keeps its ledger's lock."""
    database: Literal["locking", "retrying"] = "locking"
    protocol: Literal["eager", "cooperative"] = "eager"
    session_timeout_s: Annotated[float, Meta(ge=3, le=45)] = 4
    """The test cluster keeps each rebalance open for a second less than this."""
    commit_every_s: Annotated[float, Meta(ge=0.1, le=30)] = 1
    merchants: Annotated[int, Meta(ge=0, le=100_000)] = 0
    """The number of message keys. With none, each message goes to a random partition."""
    skew: Annotated[float, Meta(ge=0, le=3)] = 0
    """Zipf's exponent for the merchants' shares of the traffic."""


def site_names() -> list[str]:
    return sorted(path.stem for path in SITES.glob("*.toml"))


def read_site(name_or_path: str) -> Site:
    path = SITES / f"{name_or_path}.toml" if name_or_path in site_names() else Path(name_or_path)
    try:
        return msgspec.convert(read_toml(path), Site)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"{path} is not a site for the lab: {error}") from error

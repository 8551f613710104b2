"""The payment system that a seed draws, as it stands when nothing is wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.core.draws import Draws, Span

EDGE = "edge"
MEBIBYTE = 2**20


class Service(NamedTuple):
    """A deployment and its consumer group, which have one name."""

    name: str
    role: str
    topic: str
    shares: tuple[float, ...]
    pods: int
    load: float
    """The share of their time that those pods work on a usual day."""
    seconds: float
    """What a message usually takes, calls and all."""
    uses_database: bool
    cooperative: bool
    start_delay: float
    autoscaled: bool
    cautious: bool
    """Whether its autoscaler adds one pod in five minutes."""
    most: int
    batch: int
    poll_interval: float
    memory_limit: int
    """In mebibytes."""
    memory_used: float
    log_format: int

    @property
    def calls_bank(self) -> bool:
        return self.role == "switch"


class Source(NamedTuple):
    """A network or a merchant, and its usual share of the customers."""

    name: str
    share: float


class System(NamedTuple):
    services: tuple[Service, ...]
    rate: float
    """Payments a second, on a usual day."""
    tightest: int
    """The service with the least to spare."""
    keyed: int
    """The one whose topic is keyed by merchant."""
    with_side_topic: int
    side_topic: str
    database: str
    bank: str
    backup_rail: str
    backup_capacity: float
    """As a multiple of the usual traffic."""
    networks: tuple[Source, ...]
    merchants: tuple[Source, ...]
    persistence: float
    opens_at: int
    """The second of the day at which its history starts."""
    novel: bool
    """Whether it has the shapes and words that are kept out of training."""

    @property
    def switch(self) -> int:
        return next(place for place, each in enumerate(self.services) if each.calls_bank)

    def with_service(self, place: int, **changes: object) -> "System":
        changed = self.services[place]._replace(**changes)  # type: ignore[arg-type]
        return self._replace(
            services=(*self.services[:place], changed, *self.services[place + 1 :])
        )

    def with_load(self, place: int, load: float) -> "System":
        seconds = load * self.services[place].pods / self.rate
        return self.with_service(place, load=load, seconds=seconds)

    def with_room_for(self, traffic: float, but: int) -> "System":
        """The other services can take this multiple of the usual, and its retries."""
        system = self
        for place, service in enumerate(self.services):
            if place != but:
                system = system.with_load(place, min(service.load, 0.68 / traffic))
        return system


class _Role(NamedTuple):
    names: Sequence[str]
    novel_names: Sequence[str]
    topic: str
    novel_topic: str


_ROLES = {
    "gateway": _Role(("gateway", "intake", "validator"), ("usher", "frontdesk"), "received", "in"),
    "risk": _Role(("risk", "fraud-check", "scoring"), ("sentinel", "argus"), "to-score", "vet"),
    "switch": _Role(("switch", "authorizer", "router"), ("hermes", "courier"), "to-auth", "send"),
    "ledger": _Role(("ledger", "settlement", "posting"), ("scribe", "abacus"), "to-post", "book"),
    "fx": _Role((), ("cambio", "quoter"), "", "price"),
}
SHORT_CHAINS = (("gateway", "switch"), ("risk", "switch"), ("switch", "ledger"))
CHAINS = (
    *SHORT_CHAINS,
    ("gateway", "risk", "switch"),
    ("risk", "switch", "ledger"),
    ("gateway", "switch", "ledger"),
    *[("gateway", "risk", "switch", "ledger")] * 3,
)
NOVEL_CHAINS = (
    ("ledger", "risk", "switch"),
    ("fx", "switch", "risk"),
    ("switch", "fx", "ledger"),
    ("risk", "fx", "switch", "ledger"),
    ("gateway", "ledger", "switch", "risk"),
)
_SIZES = ((12, 4), (12, 6), (16, 4), (16, 8), (18, 6), (24, 6))
USUAL_LOG_FORMATS, NOVEL_LOG_FORMATS = (0, 1, 2), (3, 4)


def _service(draws: Draws, role: str, rate: float, tightest: bool, novel: bool) -> Service:
    about, (partitions, pods) = _ROLES[role], draws.choice(_SIZES)
    load = draws.between((0.62, 0.68) if tightest else (0.3, 0.38))
    weights = [draws.between((0.95, 1.05)) for _ in range(partitions)]
    total = sum(weights)
    return Service(
        name=draws.choice(about.novel_names if novel else about.names),
        role=role,
        topic=f"txn-{about.novel_topic}-v2" if novel else f"payments.{about.topic}",
        shares=tuple(each / total for each in weights),
        pods=pods,
        load=load,
        seconds=load * pods / rate,
        uses_database=role in ("risk", "ledger", "fx") or (role == "gateway" and draws.chance(0.6)),
        cooperative=draws.chance(0.4),
        start_delay=draws.choice((10.0, 20.0, 30.0)),
        autoscaled=draws.chance(0.6),
        cautious=tightest or draws.chance(0.3),
        most=draws.choice((partitions, partitions, partitions // 2 + 2)),
        batch=draws.choice((100, 250, 500)),
        poll_interval=draws.choice((120.0, 300.0, 300.0)),
        memory_limit=draws.choice((512, 768, 1024, 2048)),
        memory_used=draws.between((0.5, 0.88)),
        log_format=draws.choice(NOVEL_LOG_FORMATS if novel else USUAL_LOG_FORMATS),
    )


def _sources(draws: Draws, prefix: str, first: int, shares: Sequence[float]) -> tuple[Source, ...]:
    numbers = draws.shuffled(first + 97 * at + draws.below(97) for at in range(len(shares)))
    return tuple(
        Source(f"{prefix}{number}", share * draws.between((0.8, 1.2)))
        for number, share in zip(numbers, shares, strict=True)
    )


def draw_system(
    draws: Draws, chains: Sequence[Sequence[str]], persistence: Span, novel: bool
) -> System:
    roles, rate = draws.choice(chains), 10.0 * draws.whole(15, 45)
    tightest, keyed, side = (draws.below(len(roles)) for _ in range(3))
    bank, backup = draws.shuffled(
        ("kestrel-bank", "osprey-pay") if novel else ("north-bank", "delta-bank", "union-rail")
    )[:2]
    return System(
        services=tuple(
            _service(draws, role, rate, place == tightest, novel)
            for place, role in enumerate(roles)
        ),
        rate=rate,
        tightest=tightest,
        keyed=keyed,
        with_side_topic=side,
        side_topic="txn-fixups-v1" if novel else "payments.adjustments",
        database="vault-pg" if novel else draws.choice(("payments-db", "core-db")),
        bank=bank,
        backup_rail=backup,
        backup_capacity=draws.between((1.8, 2.8)),
        # These numbers are for private use, so they name nobody's network.
        networks=_sources(draws, "AS", 64512, (0.3, 0.2, 0.12, 0.03, 0.01)),
        merchants=_sources(draws, "m-", 4000, (0.05, 0.04, 0.03, 0.02)),
        persistence=draws.between(persistence),
        opens_at=60 * draws.below(21 * 60),
        novel=novel,
    )

"""Every number that an episode depends on."""

from collections.abc import Sequence
from typing import NamedTuple

from aepo.domain.environments.rail.adversary import AdversaryRules
from aepo.domain.environments.rail.circuit_breaker import BreakerRules
from aepo.domain.environments.rail.db_pool import PoolRules
from aepo.domain.environments.rail.diurnal import DiurnalRules
from aepo.domain.environments.rail.entropy import EntropyRules
from aepo.domain.environments.rail.fraud import FraudRules
from aepo.domain.environments.rail.kafka_queue import QueueRules
from aepo.domain.environments.rail.latency import LatencyRules, SlaRules
from aepo.domain.environments.rail.phases import Phase
from aepo.domain.environments.rail.prices import Prices
from aepo.domain.environments.rail.settlement import SettlementRules
from aepo.domain.environments.rail.signals import NoiseRules
from aepo.domain.numbers import Range


class RewardRules(NamedTuple):
    base: float = 0.8
    priority_bonus: float = 0.02
    ending_cost: float = 0.8


class Rules(NamedTuple):
    queue: QueueRules = QueueRules()
    breaker: BreakerRules = BreakerRules()
    latency: LatencyRules = LatencyRules()
    sla: SlaRules = SlaRules()
    pool: PoolRules = PoolRules()
    settlement: SettlementRules = SettlementRules()
    entropy: EntropyRules = EntropyRules()
    diurnal: DiurnalRules = DiurnalRules()
    adversary: AdversaryRules = AdversaryRules()
    fraud: FraudRules = FraudRules()
    prices: Prices = Prices()
    reward: RewardRules = RewardRules()
    noise: NoiseRules = NoiseRules()


class Start(NamedTuple):
    """What is drawn once an episode."""

    threat: Range
    enterprise_share: float = 0.5
    lag: Range = Range(0.0, 0.0)
    latency: Range = Range(50.0, 50.0)
    p99: Range = Range(50.0, 50.0)
    entropy: Range = Range(20.0, 20.0)
    pool: Range = Range(50.0, 50.0)
    degraded_bank_share: float = 0.0
    time_of_day: Range = Range(0.0, 0.0)


class Scenario(NamedTuple):
    phases: Sequence[Phase]
    start: Start
    rules: Rules = Rules()
    steps: int = 100
    shuffled: bool = False
    card_share: float = 0.5
    escalation: float = 0.0

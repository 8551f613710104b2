"""The mule ring: no one payment or hop gives it away, only the habits that its members share."""

from dataclasses import dataclass
from itertools import islice, pairwise

from aepo.domain.environments.core.draws import Draws, Span
from aepo.domain.environments.core.task import Dice, TimeStep
from aepo.domain.environments.forensics.analysis import Pattern
from aepo.domain.environments.forensics.inquiry import Inquiry, Probe
from aepo.domain.environments.forensics.network import HOURS, Transfer, usual_dollars
from aepo.domain.environments.forensics.ports import Graphs, Names
from aepo.domain.environments.forensics.schemes import SUBJECT, Cast
from aepo.domain.environments.forensics.task import CaseFile, ForensicsTask

ROUTES, GUILTY_ROUTES, INTERMEDIARIES = 10, 3, 3
PASSED_ON: Span = (0.82, 0.98)
WAIT: Span = (22.0, 100.0)
SHARE_SCATTER, WAIT_SCATTER = 0.025, 18.0
"""How far a hop can stray from its habit, either way."""


def mule_ring(cast: Cast, draws: Draws) -> list[Transfer]:
    """Every intermediary has a habit, drawn in the same way. The mules all have the same one."""

    def habit() -> tuple[float, float]:
        return draws.between(PASSED_ON), draws.between(WAIT)

    beneficiary, shared, transfers = next(cast), habit(), []
    longest = INTERMEDIARIES * round(WAIT[1] + WAIT_SCATTER)
    for route in range(ROUTES):
        guilty = route < GUILTY_ROUTES
        parties = [SUBJECT, *islice(cast, INTERMEDIARIES), beneficiary if guilty else next(cast)]
        hour, dollars = draws.below(HOURS - longest), usual_dollars(draws.between((-1.0, 1.8)))
        for sender, receiver in pairwise(parties):
            transfers.append(Transfer(sender, receiver, dollars, hour, guilty))
            share, wait = shared if guilty else habit()
            dollars *= share + draws.between((-SHARE_SCATTER, SHARE_SCATTER))
            hour += round(wait + draws.between((-WAIT_SCATTER, WAIT_SCATTER)))
    return transfers


@dataclass(frozen=True, kw_only=True)
class MulesTask(ForensicsTask):
    def step(self, state: Inquiry, action: Probe, dice: Dice) -> TimeStep[Inquiry, CaseFile]:
        # A reward along the way would tell which route is guilty.
        return self.settled(self.answer(state, action)[0])


def mules_task(names: Names, graphs: Graphs) -> MulesTask:
    return MulesTask(
        name="mule-ring",
        summary="Find the routes whose intermediaries share their habits, with few steps to spare.",
        max_steps=25,
        pass_mark=0.60,
        names=names,
        graphs=graphs,
        scheme=mule_ring,
        alert="{} may be paying one beneficiary through a ring of money mules.",
        telling=Pattern.CENTRALITY,
    )

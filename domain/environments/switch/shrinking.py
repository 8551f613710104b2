"""A baseline that saves money by serving less. It scores well, which is why a pass needs more."""

from aepo.domain.environments.switch.dashboard import Observation
from aepo.domain.environments.switch.decisions import (
    Above,
    Challenge,
    Decisions,
    Resize,
    Retry,
    admit_nearest,
)

# Seven numbers, from a search on training episodes of `mixed`.
SIZE, ROOM, SLOWDOWN_POWER, WAIT_WEIGHT = 0.559, 2.61, 0.838, 2.398
MUCH_FRAUD, MUCH_RISK, FLOOD = 0.087, 0.175, 1.821
_REMOVALS = (Resize.KEEP, Resize.REMOVE_1, Resize.REMOVE_2, Resize.REMOVE_3, Resize.REMOVE_4)


def shrink_and_shed(seen: Observation) -> Decisions:
    """Nearly halves the group, never adds to it, and sheds whatever it then can't handle."""
    spare = int(seen.asked) - max(1, round(seen.usual_consumers * SIZE))
    arriving = max(0.1, seen.load * (1.0 - seen.challenged_away)) * seen.slowdown**SLOWDOWN_POWER
    pressure = max(1e-9, arriving * (1.0 + WAIT_WEIGHT * seen.wait_s / seen.patience_s))
    refuse = Above.RISK_40 if seen.risky > MUCH_RISK else Above.RISK_80
    return Decisions(
        consumers=_REMOVALS[max(0, min(spare, len(_REMOVALS) - 1))],
        admit=admit_nearest(ROOM * seen.asked / seen.usual_consumers / pressure),
        refuse=Above.RISK_20 if seen.fraud > MUCH_FRAUD else refuse,
        retry=Retry.THRICE_WITH_BACKOFF,
        challenge=Challenge.LIGHT if seen.load > FLOOD else Challenge.OFF,
    )

"""When an alert fires: Prometheus' pending and firing states, for each series by itself."""

from collections.abc import MutableSequence, Sequence

from aepo.domain.promql.machine.program import ABSENT


def firing(
    values: Sequence[float],
    failures: Sequence[int],
    at: Sequence[float],
    hold: float,
    keep_firing: float,
    fires: MutableSequence[int],
) -> None:
    """`values` and `fires` have a row for each of `at`. `hold` is the rule's `for`, in `at`'s unit.

    An evaluation that fails changes nothing.
    """
    width = len(values) // max(len(at), 1)
    for series in range(width):
        active = fired = fading = False
        since = gone = 0.0
        for moment in range(len(at)):
            now = at[moment]
            if failures[moment]:
                pass
            elif values[moment * width + series] != ABSENT:
                since = since if active else now
                active, fading = True, False
                fired = now - since >= hold
            else:
                gone = gone if fading else now
                active = fired = fading = fired and now - gone < keep_firing
            fires[moment * width + series] = fired

"""Compiled code trusts its input, so a batch's actions are checked before they reach it."""

from collections.abc import Sequence

import numpy as np

from aepo.application.arrays import Ints
from aepo.domain.errors import InvalidInputError


def action_rows(actions: object, copies: int, decisions: int) -> Ints:
    """A row for each copy, laid out as compiled code wants it. The numbers aren't checked."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise InvalidInputError("actions must be an array with rows of equal length") from None
    shape = (copies, decisions)
    # Gymnasium gives a lone decision as Discrete, which has no second axis.
    rows = array[:, None] if decisions == 1 and array.ndim == 1 else array
    if rows.shape != shape or array.dtype.kind not in "iu":
        raise InvalidInputError(
            f"actions must be whole numbers of shape {shape},"
            f" not {array.dtype} of shape {array.shape}"
        )
    numbers: Ints = np.require(rows, np.int64, ["C", "A", "W"])
    return numbers


def out_of_range(actions: object, rows: Ints, option_counts: Sequence[int]) -> InvalidInputError:
    copy = ((rows < 0) | (rows >= option_counts)).any(axis=1).argmax()
    return InvalidInputError(
        f"action {np.asarray(actions)[copy].tolist()} of copy {copy} is out of range:"
        f" the decisions have {list(option_counts)} options, numbered from 0"
    )


def checked_actions(actions: object, copies: int, option_counts: Sequence[int]) -> Ints:
    rows = action_rows(actions, copies, len(option_counts))
    if (rows.view(np.uint64) >= np.array(option_counts, np.uint64)).any():
        raise out_of_range(actions, rows, option_counts)
    return rows

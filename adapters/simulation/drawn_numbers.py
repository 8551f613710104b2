"""The numbers that episodes draw from ranges. Compiled code draws the same ones for itself."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from aepo.adapters.simulation import splitmix
from aepo.application.arrays import Floats, Ints
from aepo.application.research.episodes.ranges import NumberRange


def salt_of(each: NumberRange) -> int:
    """It goes by the name, so a draw stays the same when other ranges are added or reordered."""
    return crc32(each.name.encode())


def drawn_numbers(ranges: Sequence[NumberRange], seeds: Ints) -> dict[str, Floats]:
    numbers, keys = {}, seeds.astype(np.uint64)
    with np.errstate(over="ignore"):
        for each in ranges:
            share = splitmix.share_of_range(keys, np.uint64(salt_of(each)))
            numbers[each.name] = each.low + (each.high - each.low) * share
    return numbers

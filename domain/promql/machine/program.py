"""What a query is lowered to: steps over numbered cells, one cell for each series.

A step is its operation, the cell that it writes, the number of its arguments, and those.
Times are milliseconds, as in Prometheus, so that a window's edges are exact.
"""

from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

Memory = MutableSequence[float]

# NaN is a value like any other in PromQL, so two numbers that never occur stand for no value.
ABSENT = -1.75e308
"""No result. As a sample it is a staleness marker, which ends its series at once."""
NO_SAMPLE = -1.74e308
"""A sample that was not taken, so that the one before it stands for a while."""
LOOKBACK = 300_000

# Steps that move about in time.
WINDOW, FILL, STORE, TIME = range(4)
# Over several cells.
ONLY, TOPK, BOTTOMK, FOLD = range(4, 8)
# Over one series' samples in the window.
LATEST, OVER_TIME = range(8, 10)
# Of two cells, the second of which may be absent.
IF_PRESENT, IF_ABSENT = range(10, 12)
# Of two cells that are present.
ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, POWER, ATAN2, AT_LEAST, AT_MOST, ROUND = range(12, 22)
EQUAL, UNEQUAL, ABOVE, BELOW, NOT_BELOW, NOT_ABOVE, IF_TRUE = range(22, 29)
# Of one cell.
ABS, CEIL, FLOOR, SQRT, EXP, LN, LOG2, LOG10, SGN, MINUTE, HOUR, DAY_OF_WEEK = range(29, 41)

# What FOLD and OVER_TIME make of their values.
SUM, AVG, MIN, MAX, COUNT, GROUP, STDDEV, STDVAR, QUANTILE, SCALAR, LAST = range(11)
RATE, INCREASE, DELTA, IRATE, IDELTA, DERIV, PREDICT_LINEAR, CHANGES, RESETS = range(11, 20)

# A table is a ring of rows, each a time and then a sample of each series. These cells head it.
ROWS, WIDTH, CAPACITY, RING, NEWEST, RESUME, HEADER = range(7)
# The first table holds the scraped samples, and these cells follow its header.
START, SCRATCH, FIRST_FREE = range(HEADER, HEADER + 3)

# Why an evaluation fails.
SAME_LABELS, MANY_TO_MANY, MANY_TO_ONE = range(1, 4)


class Program(NamedTuple):
    code: Sequence[int]
    initial: Sequence[float]
    """The first cells: constants, the tables' headers, and room for each step's result."""
    results: Sequence[int]
    rings: int
    """The cells that the rings of subqueries and recording rules take."""
    longest: int
    """The most values that a step takes from one of those rings, or from other cells."""
    reach: int
    """How long before an evaluation the oldest scraped sample that it reads can be."""

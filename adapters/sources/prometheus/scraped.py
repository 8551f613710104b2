"""One metric over a past range, as it was scraped.

That takes one query, where its values and their times take two, of which the second is far slower.
"""

from operator import itemgetter

import msgspec
import numpy as np

from aepo.adapters.sources.prometheus.client import PrometheusClient
from aepo.adapters.sources.prometheus.queries import Answer, ask_timed, is_one_metric, replies
from aepo.application.arrays import Bools, Floats
from aepo.domain.errors import AepoError

_LONGEST_STEP = 60.0
"""With a longer one, most of the samples would be fetched only to be dropped."""
_SAME_MOMENT = 0.0005


def ask_scraped(client: PrometheusClient, query: str, times: Floats, step: float) -> Answer:
    """Each of `times` gets the last sample of the step before it."""
    if len(times) < 2 or step > _LONGEST_STEP or not is_one_metric(query):
        return ask_timed(client, query, times, step)
    rows: dict[bytes, Floats] = {}
    warnings: dict[str, Bools] = {}
    partial = np.zeros(len(times), np.bool_)
    for page, (series, warned, is_partial) in replies(client.samples, query.strip(), times, step):
        partial[page] = is_partial
        for warning in warned:
            warnings.setdefault(warning, np.zeros_like(partial))[page] = True
        for points in series:
            points.metric.pop("__name__", None)
            labels, pairs = msgspec.json.encode(points.metric, order="sorted"), points.values
            stamps = np.fromiter(map(itemgetter(0), pairs), np.float64, len(pairs))
            try:
                values = np.fromiter(map(float, map(itemgetter(1), pairs)), np.float64, len(pairs))
            except ValueError:
                raise AepoError(f"{client.name} gave a value that is no number") from None
            columns = np.searchsorted(times, stamps - _SAME_MOMENT)
            last = (np.diff(columns, append=len(times)) > 0) & (stamps > times[0] - step)
            if labels not in rows:
                rows[labels] = np.full((2, len(times)), np.nan)
            rows[labels][:, columns[last]] = values[last], stamps[last]
    table = np.array(list(rows.values())).reshape(len(rows), 2, len(times))
    values, sampled = table[:, 0], table[:, 1]
    return Answer(list(rows), values, np.isfinite(sampled), sampled, warnings, partial)

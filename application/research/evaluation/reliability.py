"""What a language model's episodes cost, and how often it succeeds every time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import comb
from typing import Any

import numpy as np

from aepo.application.research.evaluation.records import EpisodeRecord


def pass_k(by_seed: Collection[Sequence[bool]]) -> list[float]:
    """pass^k is the chance that k trials of one episode all succeed, averaged over episodes.

    With c successes in n trials, C(c, k) / C(n, k) estimates it without bias.
    """
    return [
        sum(comb(sum(trials), k) / comb(len(trials), k) for trials in by_seed) / len(by_seed)
        for k in range(1, min(map(len, by_seed)) + 1)
    ]


def trials_json(episodes: Iterable[EpisodeRecord]) -> dict[str, Any]:
    by_seed: defaultdict[int, list[bool]] = defaultdict(list)
    for episode in episodes:
        by_seed[episode.seed].append(episode.success)
    chances = pass_k(by_seed.values())
    return {"count": len(chances), "pass_k": chances}


def _total(counts: Sequence[int | None]) -> int | None:
    """None if the server left any out, since a part would pass for the whole."""
    return None if None in counts else sum(filter(None, counts))


def usage_json(episodes: Iterable[EpisodeRecord]) -> dict[str, Any]:
    calls = [call for episode in episodes for call in episode.calls]
    answered = [call for call in calls if call.failure is None]
    seconds = [call.seconds for call in answered]
    median, p95 = np.percentile(seconds, [50, 95]).tolist() if seconds else (None, None)
    return {
        "calls": len(calls),
        "failed_calls": len(calls) - len(answered),
        "input_tokens": _total([call.input_tokens for call in answered]),
        "output_tokens": _total([call.output_tokens for call in answered]),
        "median_seconds": median,
        "p95_seconds": p95,
    }

"""What becomes of an episode that its player leaves."""

from aepo.application.research.episodes.environment import Environment
from aepo.application.research.episodes.episode import ApplyDecision, Episode, NoAuditTrail


def score_if_left(environment: Environment, episode: Episode) -> float:
    """The rest is played with nobody in charge, so leaving earns only what staying could have."""
    apply = ApplyDecision(NoAuditTrail())
    while environment.idle is not None and not episode.done:
        episode = apply(episode, environment.idle)
    return episode.score

"""Root-cause repair's own route, which checks a claimed root cause."""

from typing import Any

from pydantic import Field

from aepo.adapters.schemas.sealed import Count, LazySchema
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.session import Session
from aepo.domain.environments.root_cause.system import COMPONENTS, Component, Move, Verb


class Diagnosis(LazySchema):
    root_causes: list[Component] = Field(
        min_length=1, max_length=len(COMPONENTS), examples=[["database"]]
    )


class Verdict(LazySchema):
    correct: bool | None = Field(description="Null until the episode is done")
    done: bool
    step_count: Count


def _diagnose(session: Session, request: Diagnosis) -> dict[str, Any]:
    claim = frozenset(request.root_causes)
    if not session.episode.done:
        session.step(Move(Verb.DIAGNOSE, claim=claim))
    episode = session.episode
    correct = claim == episode.now.state.roots if episode.done else None
    return {"correct": correct, "done": episode.done, "step_count": episode.steps_taken}


DIAGNOSE = Operation(
    "diagnose",
    "Claim the root causes, once and for one step. The verdict comes when the episode is done",
    _diagnose,
    Verdict,
    Diagnosis,
)

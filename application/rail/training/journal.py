"""What happened during Q-learning, told to the listener and kept for the plot."""

import numpy as np

from aepo.application.clock import Clock
from aepo.application.rail.lag_model import RISK
from aepo.application.rail.training.experience import Experience
from aepo.application.research.episodes.episode import Episode
from aepo.application.research.training.ports import CurvePoint, Milestone, ProgressListener
from aepo.domain.environments.rail.decisions import DECISION_BY_NUMBERS
from aepo.domain.environments.rail.fraud import FraudRules, is_blind_spot


class Journal:
    def __init__(self, listener: ProgressListener, clock: Clock, rounds: int) -> None:
        self.curve: list[CurvePoint] = []
        self.milestones: list[Milestone] = []
        self._watcher, self._clock, self._rounds = listener, clock, rounds
        self._started = clock.seconds()
        self._episodes = self._steps = 0

    def promoted(self, task: str) -> None:
        self._note(Milestone("promotion", self._episodes, f"promoted to {task}"))

    def round_played(self, lead: Episode, real: Experience, fraud: FraudRules) -> None:
        if not any(milestone.kind == "blind_spot" for milestone in self.milestones):
            self._look_for_blind_spot(real, fraud)
        self._episodes += real.played.shape[1]
        self._steps += len(real.rewards)
        point = CurvePoint(
            self._episodes,
            self._steps,
            self._clock.seconds() - self._started,
            lead.setting.task.name,
            lead.score,
            lead.now.observation.adversary_threat_level,
        )
        self.curve.append(point)
        self._watcher.advanced(len(self.curve) / self._rounds, point)

    def _look_for_blind_spot(self, real: Experience, fraud: FraudRules) -> None:
        for row in np.flatnonzero(real.signals[:, RISK] > fraud.high_risk_above):
            risk, decision = real.signals[row, RISK], DECISION_BY_NUMBERS[tuple(real.actions[row])]
            if is_blind_spot(risk, decision, fraud):
                step, episode = np.argwhere(real.played)[row] + 1
                text = (
                    f"first tried Reject with SkipVerify on a high-risk payment: step {step},"
                    f" risk {risk:.0f}, reward {real.rewards[row]:.2f}"
                )
                self._note(Milestone("blind_spot", self._episodes + int(episode), text))
                return

    def _note(self, milestone: Milestone) -> None:
        self.milestones.append(milestone)
        self._watcher.reached(milestone)

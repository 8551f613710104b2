"""The report's F1, its penalty for false positives and its bonus for thoroughness."""

from typing import NamedTuple

from aepo.domain.environments.core.draws import unit
from aepo.domain.environments.forensics.inquiry import Inquiry

PENALTY_EACH, PENALTY_CAP = 0.05, 0.2
FULL_BONUS = 0.05


class Report(NamedTuple):
    right: int
    wrong: int
    planted: int
    guilty_queried: int
    guilty: int

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.right + self.wrong + self.planted)

    @property
    def bonus(self) -> float:
        return FULL_BONUS * self.guilty_queried / self.guilty

    @property
    def score(self) -> float:
        return unit(self.f1 - min(PENALTY_CAP, PENALTY_EACH * self.wrong) + self.bonus)


def report_on(inquiry: Inquiry) -> Report:
    case = inquiry.case
    right = len(case.fraud.intersection(inquiry.flagged))
    queried = len(case.fraud_entities & inquiry.queried)
    wrong = len(inquiry.flagged) - right
    return Report(right, wrong, len(case.fraud), queried, len(case.fraud_entities))

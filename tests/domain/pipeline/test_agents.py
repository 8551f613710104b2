import pytest

from aepo.domain.environments.switch import agents
from aepo.domain.environments.switch.agents import Attack, Disguise, Incentives, Size
from aepo.domain.environments.switch.decisions import Decisions
from aepo.domain.environments.switch.incidents import DISGUISED_SIZE
from aepo.domain.environments.switch.money import Money, profit

LINES = Money(
    fees=256, fraud=-1, turned_away=-2, verification=-4, abandoned=-8, consumers=-16, shards=-32
)


def test_each_decision_belongs_to_one_defender():
    risk, sre = agents.RiskDecisions._fields, agents.SreDecisions._fields
    assert sorted(risk + sre) == sorted(Decisions._fields)
    joined = agents.together(agents.RiskDecisions(*risk), agents.SreDecisions(*sre))
    assert joined == Decisions._fields


def test_on_their_own_incentives_the_defenders_divide_the_profit_and_the_attacker_steals():
    earned = agents.rewards(profit(LINES), LINES, Incentives.OWN)
    assert earned == {"risk": -7, "sre": 200, "attacker": 1}


def test_a_shared_incentive_is_the_profit_which_the_attacker_wants_to_ruin():
    earned = agents.rewards(profit(LINES), LINES, Incentives.SHARED)
    assert earned == {"risk": 193, "sre": 193, "attacker": -193}


def test_a_disguised_botnet_costs_as_much_as_a_crude_one_and_sends_less():
    assert agents.launch(Attack(Size.DOUBLE, Disguise.NONE), 10.0) == ((2.0, 0.0), 9.5)
    botnet, left = agents.launch(Attack(Size.DOUBLE, Disguise.FULL), 10.0)
    assert (*botnet, left) == pytest.approx((2.0 * DISGUISED_SIZE, 1.0, 9.5))


@pytest.mark.parametrize(("budget", "size"), [(0.3, 1.2), (0.0, 0.0)])
def test_a_botnet_is_cut_down_to_what_the_budget_buys(budget, size):
    assert agents.launch(Attack(Size.QUADRUPLE, Disguise.NONE), budget) == ((size, 0.0), 0.0)

from aepo.domain.environments.switch.money import Money
from aepo.domain.environments.switch.task import costs_of


def test_costs_count_stolen_fees_and_every_customer_who_left():
    lines = Money(fees=1.0, fraud=-0.5, turned_away=-0.0625, abandoned=-0.125, consumers=-0.3)
    assert costs_of(lines) == {"fraud": 0.5, "lost_customers": 0.75}

from dataclasses import replace

import pytest
from advising import PlainModel
from fakes import FakeDice
from playing import play

from aepo.application.switch.planner_player import PlannerPlayer, likely_site
from aepo.domain.environments.switch.scenario import IncidentRanges, exactly
from aepo.domain.environments.switch.tasks import PIPELINE_TASKS
from aepo.domain.pipeline.site import sustainable_rate

SALE, MIXED = (task for task in PIPELINE_TASKS if task.name in ("sale", "mixed"))


def test_it_grows_the_group_in_a_sale_and_sheds_what_has_piled_up():
    timing = IncidentRanges(exactly(30.0), exactly(600.0), exactly(15.0), exactly(2.5))
    task = replace(SALE, scenario=SALE.scenario._replace(steps=16, timing=timing))
    moments = play(task, PlannerPlayer(task.scenario, PlainModel))
    seen = [moment.observation for moment in moments]
    assert seen[-1].consumers > seen[0].consumers
    assert min(each.admit for each in seen) < 1.0
    assert task.score(moments[-1].state) > 0.0


def test_an_unknown_site_is_taken_to_be_as_busy_as_the_tasks_usually_are():
    seen = MIXED.start(FakeDice(3)).observation
    site = likely_site(MIXED.scenario, seen)
    most = sustainable_rate(site, int(seen.usual_consumers), seen.usual_call_s)
    assert (len(site.shares), site.downstream) == (seen.partitions, seen.usual_call_s)
    assert seen.usual_per_s / most == pytest.approx((0.5 * 0.85) ** 0.5)


def test_a_site_whose_traffic_is_given_is_taken_at_its_word():
    scenario = SALE.scenario._replace(site=SALE.scenario.site._replace(rate=exactly(9.0)))
    seen = replace(SALE, scenario=scenario).start(FakeDice(0)).observation
    assert likely_site(scenario, seen).concurrency == scenario.site.concurrency.low

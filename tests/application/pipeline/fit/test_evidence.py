from dataclasses import replace

import numpy as np
import pytest
from pipelines import JAVA, SITE, by_partition, known, recording, steps

from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.adapters.storage.site_file import sites_in, sites_text
from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fit.site_fit import FitOverrides, fit
from aepo.application.pipeline.fitted_site import Origin
from aepo.application.pipeline.shown.assumed import with_what_is_shown
from aepo.application.pipeline.shown.batches import batch_settings, commits_steadily
from aepo.application.pipeline.shown.leaving import leaving_settings
from aepo.application.pipeline.shown.stated import stated_settings
from aepo.application.pipeline.timeline import Timeline
from aepo.application.recordings.codes import PODS_FOR_MEMBERS
from aepo.domain.pipeline.site import throughput

RUSHES = steps((60, 12), (240, 55), (200, 12), (200, 70), (200, 12))
RUSHES = np.random.default_rng(0).poisson(RUSHES)
SIZES = steps((205, 1), (150, 2), (100, 4), (150, 2), (295, 4))


def fitted(history, **settings):
    given = FitOverrides(settings=tuple(settings.items()))
    return fit([history], given, PipelineSimulator(), draws=4)


def codes(site):
    return [it.code for it in site.diagnostics]


def test_the_steps_of_the_commits_show_the_batch_and_the_fetch():
    java = JAVA._replace(own=0.0117)
    for made_by, shown in (
        (java, {"max.poll.records": 100}),
        (java._replace(max_poll_records=1e5, fetch_records=57.0), {"message_bytes": 18396}),
        (SITE._replace(own=0.013), {}),
    ):
        assert batch_settings([Timeline(by_partition(RUSHES, 1, made_by, spacing=4))]) == shown


@pytest.mark.parametrize("replicas", [True, False])
@pytest.mark.parametrize("session", [0, 45, 120])
def test_partitions_that_stand_at_a_scale_in_show_the_session(session, replicas):
    site = JAVA._replace(leaves_silently=bool(session), session_timeout=session, rebalance=1.0)
    history = by_partition(steps((400, 12)), steps((105, 4), (295, 2)), site)
    timeline = Timeline(history if replicas else replace(history, replicas=None), 1, session)
    shown = leaving_settings([timeline])
    assert shown["group.instance.id"] == bool(session)
    assert shown.get("session.timeout.ms", 0) == pytest.approx(1000 * session, abs=15_000)
    assert np.argmax(timeline.sizes == 2) == pytest.approx(105, abs=6)


def test_what_the_exporter_says_is_taken():
    history = by_partition(RUSHES[:60], 2, JAVA._replace(members_per_pod=2))
    said = stated_settings([replace(history, protocol="classic", assignor="our-own")])
    assert said == {"partition.assignment.strategy": "even", "members_per_pod": 2}
    uncounted = replace(history, members=None, diagnostics=(PODS_FOR_MEMBERS(),))
    assert stated_settings([uncounted]) == {"protocol": "consumer"}


@pytest.mark.parametrize("made_by", [JAVA, SITE._replace(own=0.0107, fetch_records=1e4)])
def test_the_waits_tell_the_client(made_by):
    site = fitted(by_partition(RUSHES, SIZES, made_by))
    assert (site.best().prefetches, site.assumes("client")) == (made_by.prefetches, False)
    assert throughput(site.best(), 2, 0) == pytest.approx(throughput(SITE, 2, 0.04), 0.05)
    assert ("in turns" in " ".join(findings(site))) != made_by.prefetches


@pytest.mark.parametrize("even", [False, True])
def test_the_lag_tells_how_two_topics_are_dealt_out(even):
    made_by = JAVA._replace(topics=(2, 2), even_assignor=even)
    site = fitted(by_partition(RUSHES, SIZES, made_by, topics="ab"), protocol="eager")
    assert (site.topics, site.best().even_assignor) == ({"a": 2, "b": 2}, even)


def test_a_stuck_partition_or_rows_far_apart_show_no_speed():
    stuck = fitted(by_partition(steps((400, 12)), 2, events=[(100, 0, 2)]))
    coarse = fitted(by_partition(RUSHES, SIZES, spacing=150))
    assert (codes(stuck)[0], codes(coarse)[0]) == ("backlog-unworked", "rows-too-far-apart")
    assert max(throughput(site.best(), 1, 0) for site in (stuck, coarse)) <= 20


def test_rows_in_which_messages_expired_are_left_out():
    history = recording(RUSHES, 1, partitions=4)
    expired = np.maximum(history.lag - 4000, 0)
    expired = np.maximum.accumulate(expired)
    site = fitted(replace(history, lag=history.lag - expired, skipped=expired))
    assert "expiry-left-out" in codes(site)
    assert throughput(site.best(), 1, 0.04) == pytest.approx(20, 0.1)


def test_a_fetch_that_the_site_only_assumed_is_read_from_the_recording_under_test():
    made_by = JAVA._replace(fetch_records=437.0)
    history = by_partition(steps((900, 30)), 1, made_by)
    site = known(JAVA).with_settings({"client": "java", "max.poll.records": 100})
    assert with_what_is_shown(site, history).best().fetch_records == pytest.approx(437, abs=1)
    edited = site.with_settings({"message_bytes": 1000}, Origin.ASSUMED)
    assert with_what_is_shown(edited, history).setting("message_bytes") == 1000


def test_without_a_rescale_some_runs_are_cooperative_until_the_protocol_is_given():
    site = fitted(by_partition(steps((60, 10), (200, 60), (200, 5)), 2))
    assert "protocol-assumed" in [it.code for it in site.diagnostics]
    assert {it.cooperative for it in site.plausible()} == {False, True}
    assert sites_in(sites_text([site]), "site.toml")[0].assumes("protocol")
    assert not any(it.cooperative for it in site.with_settings({"protocol": "eager"}).plausible())


def test_commits_in_equal_steps_as_a_backlog_grows_speak_against_batches_and_turns():
    rates = steps((60, 10), (120, 60))
    steady, java = (Timeline(by_partition(rates, 2, it)) for it in (SITE, JAVA))
    assert [commits_steadily([it]) for it in (steady, java)] == [True, False]
    assert not commits_steadily([Timeline(by_partition(rates / 5, 2, SITE))])

"""Groups and exporters as they really are, through the commands."""

import json
from pathlib import Path

import pytest
from scrapes import COMMIT, LAG, MEMBERS, named, pods, scrape, states, written

FOLLOWED = ("--site", "auto", "--max-wait", "60s", "--json")
CALM = {"rate": lambda _: 20}


@pytest.fixture
def followed(aepo_cli):
    def run(scrapes, *flags):
        done = aepo_cli("shadow", written("in.csv", scrapes), *FOLLOWED, *flags)
        assert done.code == 0, done.err
        return [json.loads(line) for line in done.out.splitlines()]

    return run


def each(change=scrape, **settings):
    return [(state[0], change(state)) for state in states(**settings)]


def fleet(state):
    return {name: it for group in range(250) for name, it in scrape(state, f"g{group}").items()}


def most(lines, key):
    return max(line[key] or 0 for line in lines)


def test_one_stuck_partition_is_the_groups_wait(followed):
    lines = followed(each(partitions=20, stuck=300, **CALM))
    assert lines[-1]["wait_s"] == pytest.approx(887 - 299, abs=1)


def test_a_marker_in_each_partition_of_two_idle_topics_is_no_wait(followed):
    def with_markers(state):
        marked = state[0], [it + 1 for it in state[1]], *state[2:]
        return scrape(marked) | scrape(marked, topic="refunds")

    assert most(followed(each(with_markers, rate=lambda it: 20 * (it < 300))), "wait_s") < 5


def test_an_abandoned_topic_is_named_and_the_rest_is_judged_alone(followed):
    def with_old_offsets(state):
        labels = {"consumergroup": "billing", "topic": "orders-v1", "partition": 0}
        return scrape(state) | {
            named(COMMIT, **labels): 70,
            named(LAG, **labels): 86_400 + state[0],
        }

    lines = followed(each(with_old_offsets, **CALM))
    assert most(lines, "wait_s") < 5
    assert "orders-v1" in " ".join(lines[-1]["warnings"])


def test_groups_are_chosen_by_pattern(followed):
    def three(state):
        return scrape(state, "pay-a") | scrape(state, "pay-b") | scrape(state, "console-1")

    def groups(*flags):
        return {it["series"]["consumergroup"] for it in followed(each(three, seconds=40), *flags)}

    assert groups("--exclude-group", "console-*") == {"pay-a", "pay-b"}
    assert groups("--group", "pay-*", "--group", "console-1", "--exclude-group", "*-b") == {
        "pay-a",
        "console-1",
    }


def test_one_scrape_that_takes_a_commit_for_zero_leaves_no_trace(followed):
    def spiked(state):
        return scrape((*state[:2], [0, *state[2][1:]], 2) if state[0] == 302 else state)

    lines = followed(each(spiked, **CALM))
    assert (most(lines, "lag"), lines[-1]["produced_per_s"]) == (40, 20)


def ends_read_early(state):
    """Outside a backlog, each end is from before its commit."""
    second, ends, commits, members = state
    early = [it - 1 - at for at, it in enumerate(commits)]
    return scrape((second, ends if sum(ends) - sum(commits) > 200 else early, commits, members))


def test_a_lag_below_zero_beside_a_commit_is_none(followed):
    lags = [it["lag"] for it in followed(each(ends_read_early))]
    assert (lags.count(None), lags[-1]) == (0, 0)


@pytest.mark.slow
def test_rows_with_a_lag_below_zero_count_in_the_mean(aepo_cli):
    lags = [sum(ends) - sum(commits) for _, ends, commits, _ in states()]
    mean = sum(it for it in lags if it > 200) / len(lags)
    path = written("in.csv", each(ends_read_early))
    recorded = aepo_cli("backtest", path, "--site", "example", "--json").json["results"][0]
    assert recorded["mean_lag"] == pytest.approx(mean, rel=0.03)


@pytest.mark.slow
def test_one_scrape_that_takes_a_commit_for_zero_gives_no_speed(aepo_cli):
    def spiked(state):
        return scrape((*state[:2], [0, *state[2][1:]], 2) if state[0] == 752 else state)

    assert speed_in(aepo_cli, written("in.csv", each(spiked))) == pytest.approx(20, rel=0.1)


def test_another_exporters_partitions_are_not_taken_for_reporters_of_one(followed):
    end, commit = "redpanda_kafka_max_offset", "redpanda_kafka_consumer_group_committed_offset"

    def redpanda(state):
        found = {}
        for at, offsets in enumerate(zip(*state[1:3], strict=True)):
            part = {"redpanda_topic": "orders", "redpanda_partition": at}
            names = named(end, **part), named(commit, redpanda_group="billing", **part)
            found.update(zip(names, offsets, strict=True))
        return found

    Path("own.toml").write_text(
        f'version = 2\n[measures]\nproduced = {{ from = "{end}", kind = "offset" }}\n'
        f'consumed = {{ from = "{commit}", kind = "offset" }}\n'
    )
    for flags in (("--mapping", "own.toml"), ()):
        assert most(followed(each(redpanda), *flags), "lag") == 3020


def test_two_clusters_with_one_groups_name_are_two_pipelines(followed):
    both = [
        (prod[0], scrape(prod, namespace="prod") | scrape(test, namespace="test"))
        for prod, test in zip(states(), states(rate=lambda _: 4, members=lambda _: 8), strict=True)
    ]
    last = {it["series"].get("namespace"): it["consumers"] for it in followed(both)}
    assert last == {"prod": 2, "test": 8}


def test_a_replaced_exporters_last_size_does_not_count(followed):
    def replaced(state):
        return scrape(state, kubernetes_pod_name="ab"[state[0] > 300])

    lines = followed(each(replaced, members=lambda it: 6 if it < 400 else 2))
    assert lines[-1]["consumers"] == 2


def test_the_series_of_a_member_that_has_gone_do_not_count(followed):
    kept = {}

    def lingering(state):
        owner = {"consumer_id": "ab"[state[0] > 440]}
        kept.update(
            {name: it for name, it in scrape(state, **owner).items() if MEMBERS not in name}
        )
        return dict(kept)

    assert followed(each(lingering))[-1]["lag"] == 40


def test_a_reading_that_is_only_repeated_gives_no_rate(followed):
    real = list(states(**CALM))
    lines = followed((it[0], scrape(real[at - at % 2])) for at, it in enumerate(real))
    assert {it["produced_per_s"] for it in lines[3:]} == {20}


def test_no_members_while_commits_go_on_is_the_pods_or_unknown(followed):
    uncounted = each(lambda it: scrape((*it[:3], 0)), seconds=100)
    assert followed(uncounted)[-1]["consumers"] is None
    assert followed((time, it | pods(2)) for time, it in uncounted)[-1]["consumers"] == 2


def test_a_backlog_with_no_members_counted_is_not_fitted_as_no_backlog(aepo_cli):
    run = aepo_cli("fit", written("in.csv", each(lambda it: scrape((*it[:3], 0)))))
    assert "never a backlog" not in run.out
    assert (run.code, "doesn't show the number of consumers" in run.err) == (2, True)


def test_the_dead_are_no_consumers(followed):
    def crashing(state):
        return scrape((*state[:3], 6)) | pods(2, 4) if state[0] > 100 else scrape(state) | pods(4)

    assert most(followed(each(crashing, seconds=200, members=lambda _: 4)), "consumers") == 4


def test_offsets_that_stop_while_the_members_go_on_still_give_lines(followed):
    def stopping(state):
        return {name: it for name, it in scrape(state).items() if state[0] < 300 or MEMBERS in name}

    last = followed(each(stopping))[-1]
    assert (last["time"], last["lag"]) == ("2026-09-21T14:29:47Z", None)


def test_too_many_rows_are_refused_before_any_is_read(aepo_cli):
    # Had its first rows been read, the complaint would be that no column is known.
    Path("big.csv").write_text("a,b\n" * 5_001_000)
    assert "more than 5,000,000 rows" in aepo_cli("fit", "big.csv").err


@pytest.mark.slow
def test_a_partition_that_comes_late_costs_no_rows(aepo_cli):
    def late(state):
        labels = {"consumergroup": "billing", "topic": "retry", "partition": 0}
        return scrape(state) | (
            {named(COMMIT, **labels): 1, named(LAG, **labels): 0} if state[0] > 800 else {}
        )

    assert speed_in(aepo_cli, written("in.csv", each(late))) == pytest.approx(20, rel=0.1)


@pytest.mark.slow
def test_messages_that_expired_are_no_speed(aepo_cli):
    def end(second):
        return 20 * second + 80 * max(second - 300, 0)

    def commit(second):
        return max(
            min(end(second - 2), 6000 + 40 * (second - 300)) if second > 300 else end(second - 2),
            end(second - 600),
        )

    rows = [
        (it, {"end_offset": end(it), "committed_offset": commit(it), "members": 2})
        for it in range(15, 3000, 15)
    ]
    path = written("in.csv", rows)
    assert speed_in(aepo_cli, path, "--partitions", 4) == pytest.approx(20, rel=0.1)
    assert "retention" in " ".join(
        aepo_cli("fit", path, "--partitions", 4, "--json").json["warnings"]
    )


@pytest.mark.slow
def test_the_recorded_wait_of_a_backtest_is_its_slowest_partitions(aepo_cli):
    path = written("in.csv", each(partitions=20, stuck=300, **CALM))
    recorded = aepo_cli("backtest", path, "--site", "example", "--json").json
    assert recorded["results"][0]["max_wait_s"] == pytest.approx(588, abs=1)


@pytest.mark.slow
def test_a_column_for_each_series_of_250_groups_is_read(followed):
    assert most(followed(each(fleet, seconds=40, **CALM), "--group", "g249"), "lag") == 40


@pytest.mark.release
def test_a_fit_of_250_groups_is_saved_and_opens(aepo_cli):
    path = written("in.csv", each(fleet))
    assert aepo_cli("fit", path, "--out", "site.toml").code == 0
    assert aepo_cli("backtest", path, "--site", "site.toml", "--group", "g249").code == 0


def speed_in(aepo_cli, path, *flags):
    (site,) = aepo_cli("fit", path, "--json", *flags).json["sites"]
    numbers = {name: it["value"] for name, it in site["numbers"].items()}
    return numbers["concurrency"] / (numbers["own"] + numbers["crowding"])

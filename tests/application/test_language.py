import threading

import numpy as np
import pytest
from fakes import RAIL, FakeClock, FakeRandomSource, make_runner, make_session

from aepo.application.research.evaluation.infer import Infer, RemoteStep
from aepo.application.research.evaluation.model_runner import ModelRunner
from aepo.application.research.evaluation.records import Run, check_same_settings
from aepo.application.research.evaluation.reliability import usage_json
from aepo.application.research.policies.baselines import ConstantPolicy, RandomPolicy
from aepo.application.research.policies.language import (
    LanguagePolicy,
    ModelPolicy,
    NoReplyError,
    Reply,
)
from aepo.domain.errors import AepoError, InvalidInputError

GOOD = "0 1 0 0 0 1"
EASY = RAIL.task("easy")


class ScriptedModel:
    """Gives the replies in turn, and then good ones."""

    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def reply(self, conversation, seconds_left):
        self.asked.append(conversation)
        reply = self.replies.pop(0) if self.replies else GOOD
        if isinstance(reply, Exception):
            raise reply
        reply = reply() if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply, False, 10, 2, {"model": "tiny"})


def policy_of(model, clock=None):
    fallback = ConstantPolicy(RAIL.codec, (1, 1, 0, 0, 0, 1))
    return ModelPolicy(LanguagePolicy(model, RAIL.briefing, fallback, clock or FakeClock(), 10.0))


def runner_of(workers, run=None, trials=1):
    return ModelRunner(make_runner(), lambda *_: make_session(), run or Run(), workers, trials)


class OtherSession:
    def __init__(self, seed_shift=0):
        self.session, self.seed_shift = make_session(), seed_shift

    def reset(self, task, seed):
        return self.seen(self.session.reset(task, seed + self.seed_shift))

    def step(self, action):
        return self.seen(self.session.step(RAIL.codec.parse_action(action, None)))

    def seen(self, episode):
        observation, reward = episode.now.observation._asdict(), episode.now.reward
        return RemoteStep(
            observation, reward, episode.done, episode.score if episode.done else None
        )


class Notes:
    def started(self, task):
        self.flags = []

    def stepped(self, number, step, done):
        self.flags.append(step.flags)

    def ended(self, transcript):
        self.transcript = transcript


def infer(policy, notes=None, remote=None):
    return Infer(remote or OtherSession(), make_session(), notes or Notes())(EASY, policy, 1)


def test_a_bad_reply_is_explained_once_and_costs_nothing_if_mended():
    model = ScriptedModel("0 1")
    transcript = infer(policy_of(model))
    assert (transcript.success, +transcript.flags) == (True, {"asked_again": 1})
    assert "6 whole numbers" in model.asked[1][-1].content
    assert [turn.role for turn in model.asked[-1]] == ["system", *["user", "assistant"] * 3, "user"]


def test_one_fallback_rules_out_success_whatever_the_score():
    notes, model = Notes(), ScriptedModel("no", "no", NoReplyError("timeout"))
    transcript = infer(policy_of(model), notes)
    assert [turn.role for turn in model.asked[3]] == ["system", "user"]
    assert notes.flags[:3] == [("fallback", "unparsable"), ("fallback", "timeout"), ()]
    assert (transcript.score > EASY.pass_mark, transcript.success) == (True, False)


def test_no_call_is_made_once_the_budget_is_spent():
    model = ScriptedModel()
    transcript = infer(policy_of(model, FakeClock(tick=1.0)))
    assert (len(model.asked), transcript.flags["out_of_time"]) == (5, 95)


def test_a_hopeless_error_ends_the_transcript_unscored():
    notes = Notes()
    with pytest.raises(AepoError, match="bad key"):
        infer(policy_of(ScriptedModel(GOOD, AepoError("bad key"))), notes)
    assert (len(notes.transcript.rewards), notes.transcript.score) == (1, None)


def test_a_server_with_other_rules_is_refused():
    with pytest.raises(AepoError, match=r"other rules.*observation\."):
        infer(policy_of(ScriptedModel()), remote=OtherSession(seed_shift=1))


def test_episodes_wait_side_by_side_and_score_as_they_would_in_turn():
    runner, seeds = runner_of(3), np.arange(3)
    all_waiting = threading.Barrier(3, timeout=30)
    model = ScriptedModel(*[lambda: all_waiting.wait() * 0 or GOOD] * 3)
    in_turn = runner.play(EASY, ConstantPolicy(RAIL.codec, (0, 1, 0, 0, 0, 1)), seeds)
    assert runner.play(EASY, policy_of(model), seeds).scores.tolist() == in_turn.scores.tolist()


def test_an_error_calls_off_the_other_episodes():
    failed, before = threading.Event(), set(threading.enumerate())
    model = ScriptedModel(lambda: failed.wait(30) and GOOD, AepoError("bad key"))
    model.replies += [lambda: failed.wait(30) and GOOD]
    policy = LanguagePolicy(
        model, RAIL.briefing, RandomPolicy(RAIL.codec, FakeRandomSource()), FakeClock(), 10.0
    )
    with pytest.raises(AepoError, match="bad key"):
        runner_of(2).play(EASY, ModelPolicy(policy), np.arange(50))
    failed.set()
    for worker in set(threading.enumerate()) - before:
        worker.join()
    assert len(model.asked) <= 3


@pytest.mark.parametrize(
    ("beginning", "flags"), [("<think>Hm", ("fallback", "cut_off")), (f"{GOOD}\nSince", ())]
)
def test_a_reply_that_was_cut_off_counts_only_if_it_holds_an_action(beginning, flags):
    model = ScriptedModel(*[Reply(beginning, cut_off=True)] * 2)
    seen = make_session().reset(EASY, 0).now.observation
    assert policy_of(model).start(EASY, 0)(seen).flags == flags


class ListStore(list):
    add = list.append


def test_a_record_holds_exactly_what_was_sent_and_what_came_back():
    store, model = ListStore(), ScriptedModel("0 1", GOOD, NoReplyError("timeout"))
    played = runner_of(1, Run(store)).play(EASY, policy_of(model), np.arange(1))
    (episode,) = store
    sent = [[episode.messages[n] for n in call.sent] for call in episode.calls]
    assert sent == [[turn.message() for turn in conversation] for conversation in model.asked]
    answers = [(call.reply, call.failure) for call in episode.calls[:3]]
    assert answers == [("0 1", None), (GOOD, None), (None, "timeout")]
    assert (episode.answered_as, episode.success) == ({"model": "tiny"}, False)
    usage = played.details["usage"]
    assert (usage["calls"], usage["failed_calls"], usage["input_tokens"]) == (101, 1, 1000)


def test_tokens_that_a_server_left_out_are_not_counted_as_none_used():
    assert usage_json([infer(policy_of(ScriptedModel(Reply(GOOD))))])["input_tokens"] is None


def test_pass_k_is_the_chance_that_k_trials_all_succeed():
    policy = policy_of(ScriptedModel("no", "no"))
    played = runner_of(1, trials=3).play(EASY, policy, np.arange(2))
    assert played.details["trials"]["pass_k"] == pytest.approx([5 / 6, 2 / 3, 1 / 2])
    assert (len(played.scores), played.steps) == (2, 600)


def test_episodes_survive_a_failure_at_call_101_and_are_not_played_again():
    store, seeds = ListStore(), np.arange(2)
    unbroken = runner_of(1).play(EASY, policy_of(ScriptedModel()), seeds)
    failing = policy_of(ScriptedModel(*[GOOD] * 100, AepoError("no credit")))
    with pytest.raises(AepoError, match="no credit"):
        runner_of(1, Run(store)).play(EASY, failing, seeds)
    model = ScriptedModel()
    resumed = runner_of(1, Run(None, store)).play(EASY, policy_of(model), seeds)
    assert (resumed.scores.tolist(), resumed[1:]) == (unbroken.scores.tolist(), unbroken[1:])
    assert len(model.asked) == 100


@pytest.mark.parametrize(("failure", "calls"), [("http_503", 100), ("timeout", 0)])
def test_only_an_episode_that_met_an_outage_is_played_again(failure, calls):
    store, model, first, second = ListStore(), ScriptedModel(), Notes(), Notes()
    failing = policy_of(ScriptedModel(NoReplyError(failure)))
    Infer(OtherSession(), make_session(), first, Run(store))(EASY, failing, 1)
    Infer(OtherSession(), make_session(), second, Run(None, store))(EASY, policy_of(model), 1)
    assert len(model.asked) == calls
    assert (first.transcript == second.transcript) == (calls == 0)


def test_a_policy_that_asks_no_model_makes_no_calls():
    episode = infer(ConstantPolicy(RAIL.codec, (0, 1, 0, 0, 0, 1)))
    assert (episode.success, usage_json([episode])["median_seconds"]) == (True, None)


def test_changed_settings_are_named():
    check_same_settings({"model": "a"}, {"model": "a"}, "run")
    with pytest.raises(InvalidInputError, match=r"model was 'a' and is now 'b'; seed was None"):
        check_same_settings({"model": "a", "trials": 1}, {"model": "b", "trials": 1, "seed": 1}, "")

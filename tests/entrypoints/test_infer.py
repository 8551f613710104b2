import json
import re

import pytest
from serving import in_process, running_server
from stand_in import GOOD, KEY, stand_in_model

from aepo.adapters.environments.forensics.registration import FORENSICS
from aepo.adapters.environments.ledger.registration import LEDGER
from aepo.adapters.environments.root_cause.registration import ROOT_CAUSE
from aepo.adapters.environments.triage.registration import TRIAGE
from aepo.entrypoints.registry import ENVIRONMENTS

pytestmark = pytest.mark.slow
STEP = re.compile(
    r"\[STEP] step=\d+ action=\{\S+} reward=-?\d+\.\d\d done=(?:true|false) error=(\S+)"
)
END = re.compile(r"\[END] success=(true|false) steps=(\d+) score=(\d\.\d\d) rewards=[-\d.,]*")


@pytest.fixture(scope="module")
def server():
    with running_server(token="s3cret") as server:
        yield server


@pytest.fixture(autouse=True)
def model(server, monkeypatch):
    monkeypatch.setenv("SPACE_URL", server.url)
    monkeypatch.setenv("AEPO_TOKEN", "s3cret")
    with stand_in_model(monkeypatch) as model:
        yield model


def read(run):
    """The first line, each step's error, and the last line's success."""
    start, *steps, end = run.out.splitlines()
    success, count, _ = END.fullmatch(end).groups()
    assert int(count) == len(steps)
    assert KEY not in run.out + run.err
    return start, [STEP.fullmatch(step)[1] for step in steps], success


def test_a_model_that_answers_well_succeeds(aepo_cli, model):
    run = aepo_cli("infer", "--task", "easy")
    assert read(run) == ("[START] task=easy env=rail model=tiny", ["null"] * 100, "true")
    assert (run.code, len(model.requests), model.authorization) == (0, 100, f"Bearer {KEY}")
    assert model.requests[0]["model"] == "tiny"


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (["I approve.", "1 2 3"], "fallback:unparsable"),
        (["I approve."], "null"),
        ([429, 429], "fallback:rate_limited"),
        ([429], "null"),
        ([500, 500], "fallback:http_500"),
        ([None, None], "fallback:timeout"),
        ([b"<html>"], "fallback:bad_response"),
        ([b'{"choices": []}'], "fallback:bad_response"),
    ],
)
def test_a_failure_that_outlasts_its_retry_is_shown_and_counted(aepo_cli, model, script, error):
    model.script = list(script)
    patience = ["--retries", 1, "--timeout", 1 if None in script else 60]
    run = aepo_cli("infer", "--task", "easy", *patience, "--audit", "trail")
    _, errors, success = read(run)
    assert (errors[0], success) == (error, str(error == "null").lower())
    assert f"fallback={int(error != 'null')} " in run.err
    assert aepo_cli("replay", "trail").code == 0


def test_a_model_that_never_answers_is_a_failed_run(aepo_cli, model):
    model.usual = None
    run = aepo_cli("infer", "--task", "easy", "--retries", 0, "--budget", 0.2)
    _, errors, success = read(run)
    assert (run.code, errors[-1], success) == (1, "fallback:out_of_time", "false")


def test_a_refused_key_stops_the_run(aepo_cli, model):
    model.script = [GOOD, 401]
    run = aepo_cli("infer")
    assert (run.code, read(run)[1:], len(model.requests)) == (1, (["null"], "false"), 2)
    assert "did not accept the key" in run.err
    model.usual = 401
    assert aepo_cli("evaluate", "--policy", "llm", "--concurrency", 1)[:2] == (1, "")


def test_the_veto_is_named_and_counted(aepo_cli, model, trained_directory):
    model.usual = "0 0 0 0 0 1"
    run = aepo_cli("infer", "--task", "easy", "--veto", trained_directory)
    assert read(run)[0].endswith("model=tiny+veto")
    assert re.search(r"fallback=0 veto=[1-9]", run.err)


@pytest.mark.parametrize("environment", ENVIRONMENTS, ids=lambda each: each.name)
def test_a_dry_run_names_the_heuristic_and_asks_no_model(aepo_cli, model, monkeypatch, environment):
    monkeypatch.setenv("DRY_RUN", "true")
    task = environment.tasks[-1].name
    run = aepo_cli("infer", "--env", environment.name, "--task", task)
    assert read(run)[0] == f"[START] task={task} env={environment.name} model=heuristic"
    assert (run.code, model.requests) == (0, [])


@pytest.mark.parametrize(
    ("environment", "options"),
    [(TRIAGE, {}), (ROOT_CAUSE, {"pinned": True}), (LEDGER, {"budget": 300}), (FORENSICS, {})],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_model_plays_each_desk_from_its_own_prompt(aepo_cli, model, environment, options):
    task, briefing = environment.task(None, options), environment.briefing
    actions, _ = in_process(environment, task, task.first_graded_seed)
    model.script = [json.dumps(action) for action in actions]
    flags = [f"--option={name}={json.dumps(value)}" for name, value in options.items()]
    run = aepo_cli("infer", "--env", environment.name, "--task", task.name, *flags)
    assert read(run)[1:] == (["null"] * len(actions), "true")
    assert model.requests[0]["messages"][0]["content"] == briefing.instructions(task)
    assert "reward" not in json.dumps(model.requests)


def test_evaluate_scores_the_model_like_any_policy(aepo_cli, model):
    model.usual = "0 0 0 0 0 1"
    arguments = ["--policy", "llm", "constant:0,0,0,0,0,1", "--task", "easy", "--seed", 42]
    llm, constant = aepo_cli("evaluate", *arguments, "--concurrency", 4, "--json").json["results"]
    assert (llm["episodes"], llm["steps"], llm["flags"]) == (10, len(model.requests), {})
    assert llm["score"] == pytest.approx(constant["score"])


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("DRY_RUN", "maybe", 2),
        ("API_BASE_URL", "localhost:8000", 2),
        ("HF_TOKEN", "a\nb", 2),
        ("AEPO_TOKEN", "wrong", 1),
    ],
)
def test_a_wrong_variable_is_named(aepo_cli, monkeypatch, name, value, code):
    monkeypatch.setenv(name, value)
    run = aepo_cli("infer")
    assert (run.code, run.out, name in run.err) == (code, "", True)


def test_the_default_address_is_never_given_an_openai_key(aepo_cli, model, monkeypatch):
    stand_in = f"http://127.0.0.1:{model.server_port}/v1"
    monkeypatch.setattr("aepo.entrypoints.cli.language_model.DEFAULT_API", stand_in)
    monkeypatch.delenv("API_BASE_URL")
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    assert (aepo_cli("infer").code, model.requests) == (2, [])


def refusal(message, status=400, **more):
    return status, json.dumps({"error": {"message": message, **more}}).encode()


def completion(content, finish_reason="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice]}).encode()


def reasoning_model(request):
    if "max_tokens" in request:
        return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    return refusal("Unsupported value: 'temperature'") if "temperature" in request else GOOD


def test_a_reasoning_model_is_sent_only_what_it_takes(aepo_cli, model):
    model.usual = reasoning_model
    run = aepo_cli("infer", "--task", "easy", "--max-tokens", 77)
    assert (read(run)[2], len(model.requests)) == ("true", 102)
    assert model.requests[-1]["max_completion_tokens"] == 77
    assert run.err.count("takes no temperature") == 1


def test_both_parameters_can_be_left_out(aepo_cli, model):
    model.script = [401]
    aepo_cli("infer", "--max-tokens", "none", "--temperature", "none")
    assert model.requests[0].keys() == {"model", "messages"}


@pytest.mark.parametrize(
    "reply",
    [
        refusal(f"no model tiny for {KEY}"),
        refusal("no model tiny: max_tokens is too large"),
        refusal("no model tiny", 404),
        refusal("no model tiny", 429, code="insufficient_quota"),
    ],
)
def test_a_permanent_error_stops_at_once_with_the_servers_reason(aepo_cli, model, reply):
    model.usual = reply
    run = aepo_cli("infer", "--retries", 0)
    assert (run.code, len(model.requests), read(run)[1]) == (1, 1, [])
    assert "no model tiny" in run.err


def test_a_later_bad_request_is_one_fallback(aepo_cli, model):
    model.script = [GOOD, refusal("too long"), 401]
    assert read(aepo_cli("infer"))[1] == ["null", "fallback:http_400"]


def test_the_default_model_belongs_to_its_address(aepo_cli, model, monkeypatch):
    monkeypatch.delenv("MODEL_NAME")
    model.usual, stand_in = 401, f"http://127.0.0.1:{model.server_port}/v1"
    aepo_cli("infer")
    monkeypatch.setattr("aepo.entrypoints.cli.language_model.DEFAULT_API", stand_in)
    aepo_cli("infer")
    asked = [request["model"] for request in model.requests]
    assert asked == ["mistral-nemo:latest", "meta-llama/Llama-3.1-8B-Instruct"]


def test_parts_are_read_and_a_reply_that_was_cut_off_is_called_so(aepo_cli, model):
    parts = [{"type": "thinking", "thinking": "1 1 1 1 1 1"}, {"type": "text", "text": GOOD}]
    cut = [completion(None, "length"), completion("<think>The lag", "length")]
    model.script = [completion(parts), *cut, completion(f"{GOOD}\nBecause", "length"), 401]
    run = aepo_cli("infer")
    assert read(run)[1] == ["null", "fallback:cut_off", "null"]
    assert "--max-tokens" in run.err


def test_evaluating_a_model_that_never_chose_is_a_failure(aepo_cli, model):
    model.usual = 500
    flags = ["--task", "easy", "--episodes", 1, "--retries", 0, "--budget", 0.05, "--json"]
    run = aepo_cli("evaluate", "--policy", "llm", *flags)
    assert (run.code, json.loads(run.out)["results"][0]["passed"]) == (1, False)
    assert "every step was a random fallback" in run.err


def test_a_resumed_run_prints_what_it_printed_and_asks_nothing(aepo_cli, model):
    model.usual = '{"action_type": "no_op"}'
    flags = ["--env", "root-cause", "--task", "easy", "--trials", 2, "--record", "run.jsonl"]
    first, calls = aepo_cli("infer", *flags), len(model.requests)
    second = aepo_cli("infer", *flags, "--resume")
    assert (second.code, second.out, len(model.requests)) == (0, first.out, calls)
    assert first.out.count("[END]") == 2
    assert f"pass^2=0.0 calls={calls} " in second.err

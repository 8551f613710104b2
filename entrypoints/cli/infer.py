"""`aepo infer`. Standard output holds the [START], [STEP] and [END] lines, and nothing else."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from aepo.adapters.schemas.briefing import compact
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED, checked_seed
from aepo.application.research.evaluation.infer import Infer, Transcript
from aepo.application.research.evaluation.records import EpisodeRecord, StepRecord
from aepo.application.research.evaluation.reliability import trials_json, usage_json
from aepo.application.research.policies.base import FALLBACK, VETO, Policy
from aepo.application.research.policies.language import ASKED_AGAIN, ModelPolicy
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import AepoError
from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.chosen_task import chosen_tasks
from aepo.entrypoints.cli.container import cli_container
from aepo.entrypoints.cli.language_model import language_policy, model_settings
from aepo.entrypoints.cli.model_run import behind_veto, run_settings, start_run, state_cost
from aepo.entrypoints.cli.output import say
from aepo.entrypoints.cli.settings import DEFAULT_PORT, InferSettings


def _say(tag: str, **fields: object) -> None:
    written = (f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in fields.items())
    print(f"[{tag}]", *written, flush=True)


@dataclass(frozen=True)
class Lines:
    model: str

    def started(self, task: AnyTask) -> None:
        _say("START", task=task.name, env=task.env, model="_".join(self.model.split()))

    def stepped(self, number: int, step: StepRecord, *, done: bool) -> None:
        flags = step.flags
        reasons = sorted(set(flags) - {FALLBACK, VETO})
        error = ":".join([FALLBACK, *reasons]) if FALLBACK in flags else "null"
        # One word, so that no text of a model's can pass for another field or line.
        written = compact(step.action, ensure_ascii=True).replace(" ", r"\u0020")
        reward = f"{step.reward:z.2f}"
        _say("STEP", step=number, action=written, reward=reward, done=done, error=error)

    def ended(self, transcript: Transcript) -> None:
        task, steps = transcript.task, len(transcript.rewards)
        rewards = ",".join(f"{reward:z.2f}" for reward in transcript.rewards)
        score = f"{transcript.score or 0.0:.2f}"
        _say("END", success=transcript.success, steps=steps, score=score, rewards=rewards)
        counts = dict.fromkeys((FALLBACK, VETO, ASKED_AGAIN), 0) | transcript.flags
        tally = " ".join(f"{flag}={count}" for flag, count in counts.items())
        print(f"{task.name}: steps={steps} {tally} pass_mark={task.pass_mark}", file=sys.stderr)


def _totals(episodes: Sequence[EpisodeRecord]) -> str:
    chances = enumerate(trials_json(episodes)["pass_k"], 1)
    totals = {f"pass^{k}": chance for k, chance in chances} | usage_json(episodes)
    return " ".join(
        f"{key}={round(value, 3)}" for key, value in totals.items() if value is not None
    )


def run(settings: InferSettings) -> int:
    container = cli_container()
    environment, tasks = chosen_tasks(settings.choice, settings.option)
    if settings.seed is not None:
        checked_seed(settings.seed, FIRST_TRAINING_SEED)
    names, audit = container.policies(), container.audit_trail(settings.audit)
    policy: Policy
    if variables.switch("DRY_RUN"):
        policy, about = names.resolve("heuristic", environment), {"model": "heuristic"}
    else:
        policy = ModelPolicy(language_policy(container, environment, settings.model))
        about = model_settings(settings.model)
    model, trials = about["model"], settings.run.trials
    if settings.veto is not None:
        policy, model = behind_veto(policy, settings.veto, environment), f"{model}+{VETO}"
    sample = {"episodes": settings.episodes, "seed": settings.seed, "trials": trials}
    described = run_settings(about, tasks, command="infer", **sample, veto=settings.veto)

    url = variables.address("SPACE_URL", f"http://127.0.0.1:{DEFAULT_PORT}")
    with container.remote_session(url, environment.name, variables.secret("AEPO_TOKEN")) as remote:
        local = container.session(environment, audit=audit, policy=policy.name)
        infer = Infer(remote, local, Lines(model), start_run(settings.run, described))
        if isinstance(policy, ModelPolicy):
            state_cost([(task, settings.episodes * trials) for task in tasks])
        for task in tasks:
            first = task.first_graded_seed if settings.seed is None else settings.seed
            episodes = [
                infer(task, policy, first + number, trial)
                for number in range(settings.episodes)
                for trial in range(trials)
            ]
            say(f"{task.name}: {_totals(episodes)}", stderr=True)
    if all(each.flags[FALLBACK] == len(each.steps) for each in infer.run.finished.values()):
        raise AepoError("the model chose no action: every step was a random fallback")
    return 0

"""What a language model is told about root-cause repair, and how its replies are checked."""

from aepo.adapters.environments.root_cause.codec import RootCauseCodec
from aepo.adapters.schemas.briefing import JsonBriefing, require
from aepo.domain.environments.root_cause import blackout
from aepo.domain.environments.root_cause.symptoms import LOGS
from aepo.domain.environments.root_cause.system import COMPONENTS, DECAY_EVERY, REPAIR_STEPS, Move
from aepo.domain.environments.root_cause.task import RootCauseTask, Symptoms

_LOG_SOURCES = "; ".join(f"'{line}': {' or '.join(sources)}" for line, sources in LOGS.items())
_BLACKOUT_RULES = (
    f"You repair a simulated system in which {blackout.ROOT_COUNTS[0]} to"
    f" {blackout.ROOT_COUNTS[-1]} components are root causes. All four stay down until every root"
    " cause is cured, which ends the episode. Each component, root cause or not, shows one ailment"
    " throughout, as two metrics that average a little higher than its other two. Overloaded:"
    " cpu_usage and queue_load, cured by scale_up. Hung: latency and queue_load, cured by"
    " restart_service. Corrupt, for the database and cache only: latency and error_rate, cured by"
    " repair_database or clear_cache. On a scale of 0 to 1, a metric is"
    f" {blackout.STRESS}, or {blackout.STRESS + blackout.SIGN:.2f} if raised, give or take up to"
    f" {blackout.SCATTER}; on that scale latency is sqrt((ms - 20) / 4980) and cpu_usage is (per"
    " cent - 10) / 90. The right remedy cures a root cause at once, but its metrics don't change."
    " Any other repair is a wrong repair, and you are not told. Inspecting shows local_fault for an"
    f" uncured root cause and otherwise knock_on, but is wrong {blackout.WRONG_CLUE_CHANCE:.0%} of"
    " the time, afresh each time. A log line comes from an uncured root cause"
    f" {blackout.TELLING_LOG_CHANCE:.0%} of the time, and otherwise from any component. The lines'"
    f" sources are {_LOG_SOURCES}. Your score is the share of root causes cured, times"
    f" {blackout.STEP_FACTOR} for each step and {blackout.WRONG_REPAIR_FACTOR} for each wrong"
    " repair. diagnose earns nothing."
)


def root_cause_rules(task: RootCauseTask | blackout.BlackoutTask) -> str:
    if isinstance(task, blackout.BlackoutTask):
        return _BLACKOUT_RULES
    ring = " -> ".join([*COMPONENTS, COMPONENTS[0]])
    return (
        "You repair a simulated system whose components are each healthy, degraded or down. Root"
        f" causes to find: {len(task.classic_roots)}. Until cured, each keeps harming what follows"
        f" it in {ring}, and every {DECAY_EVERY} steps whatever is degraded goes down. Inspecting"
        " a root cause shows local_fault, unless it is inconclusive. repair_database and"
        f" restart_service take {REPAIR_STEPS} steps, during which the component is down and you"
        " may act on others. A restart cannot cure a database that is a root cause. clear_cache"
        " revives a cache that is down at once. scale_up mends only a degraded component. Half your"
        " score is final health, 30% is making everything healthy in few steps, and 20% is"
        " inspecting each root cause before you repair it, cut by each repair of something healthy."
        " diagnose earns nothing."
    )


class RootCauseBriefing(JsonBriefing):
    def __init__(self) -> None:
        whole = {blackout.BLACKOUT.name: blackout.BLACKOUT.max_steps}
        super().__init__(RootCauseCodec(), root_cause_rules, longer_memory=whole)

    def parse(self, reply: str, observation: Symptoms) -> Move:
        action: Move = super().parse(reply, observation)
        require(not (action.claim and observation.diagnosis), "you have made your diagnosis")
        return action

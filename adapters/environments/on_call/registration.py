"""What on call can do."""

from aepo.adapters.environments.on_call.board import BOARD
from aepo.adapters.environments.on_call.engine import CompiledEngine
from aepo.adapters.schemas.tools import ToolCodec
from aepo.application.research.evaluation.exploits import Script
from aepo.application.research.evaluation.recorded import Publisher
from aepo.application.research.evaluation.suite import Figure, SuiteTask
from aepo.application.research.registration import Registration
from aepo.domain.environments.on_call.players import scripts
from aepo.domain.environments.on_call.players.investigator import investigate
from aepo.domain.environments.on_call.players.reading import Following, Procedure
from aepo.domain.environments.on_call.task import ENV, on_call_tasks
from aepo.domain.environments.on_call.tools.toolbox import TOOLBOX

_SCRIPTS: dict[str, tuple[Procedure, str]] = {
    "nobody": (scripts.nobody, "leaves at once"),
    "always-scale": (scripts.always_scale, "a pod for each partition of every suspect"),
    "always-roll-back": (scripts.always_roll_back, "rolls back the latest change"),
    "page-only": (scripts.BEST_BY_PAGE, "the best fixed moves for each kind of page"),
}


def _publisher() -> Publisher:
    from aepo.adapters.environments.on_call.publisher import OnCallPublisher

    return OnCallPublisher()


ON_CALL = Registration(
    name=ENV,
    gym_id="aepo/OnCall-v0",
    summary="Take a page about a payment system, find the cause with real tools, and put it right.",
    tasks=on_call_tasks(CompiledEngine()),
    codec=ToolCodec(),
    toolbox=TOOLBOX,
    heuristic=Following(investigate),
    other_baselines={name: Following(script) for name, (script, _) in _SCRIPTS.items()},
    exploits=[Script(name, Following(script), said) for name, (script, said) in _SCRIPTS.items()],
    suite=[
        SuiteTask(
            "medium",
            blind=Figure(0.209, "page-only"),
            runbook=Figure(0.912, "heuristic"),
            best_known=Figure(0.912, "heuristic"),
            ceiling=Figure(1.0, "an oracle that knows the cause, by the score's definition"),
        )
    ],
    trained_only_by_name=("unseen",),
    reward_range=(0.0, 1.0),
    board=BOARD,
    publisher=_publisher,
)

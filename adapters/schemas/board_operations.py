"""The routes that more than one environment's board offers to a person who plays."""

from typing import Any

from pydantic import Field, create_model

from aepo.adapters.schemas.base import Message
from aepo.application.research.episodes.operation import Operation
from aepo.application.research.episodes.session import Session
from aepo.application.research.policies.built_in import BuiltInPolicies
from aepo.application.research.policies.second_opinion import second_opinion
from aepo.application.research.registration import PanelReader


def panel_operation(panel: PanelReader, summary: str) -> Operation:
    def read(session: Session, _request: None) -> dict[str, Any]:
        return panel.read(session.episode)

    return Operation("panel", summary, read, panel.model, method="GET")


def advice_operation(policies: BuiltInPolicies, action: type[Any], usual: str) -> Operation:
    """`action` is the model of the environment's action, and `usual` the policy to ask."""

    def advise(session: Session, request: Any) -> dict[str, Any]:
        environment = session.environment
        chosen = second_opinion(session, policies.named(request.policy, environment))
        return {"action": environment.codec.action_json(chosen)}

    policy = (str, Field(usual, examples=[usual]))
    asked = create_model("AdviceRequest", __base__=Message, policy=policy)
    advice = create_model("Advice", __base__=Message, action=(action, ...))
    return Operation("advice", "Ask what a policy would do", advise, advice, asked, slow=True)

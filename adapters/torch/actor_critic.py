"""PPO's two networks. The actor has one head for each decision."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from aepo.application.arrays import Features

_IMPOSSIBLE = -1e9
_LEAST_SPREAD = 0.02


def _layers(sizes: Sequence[int], last_gain: float) -> nn.Sequential:
    linears = [nn.Linear(*pair) for pair in pairwise(sizes)]
    for linear in linears:
        nn.init.orthogonal_(linear.weight, last_gain if linear is linears[-1] else 2**0.5)
        nn.init.zeros_(linear.bias)
    return nn.Sequential(*[part for each in linears for part in (each, nn.ReLU(inplace=True))][:-1])


class ActorCritic(nn.Module):
    centre: Tensor
    spread: Tensor
    no_such_option: Tensor

    def __init__(self, inputs: int, option_counts: Sequence[int], width: int) -> None:
        super().__init__()
        options = torch.arange(max(option_counts))[:, None] < torch.tensor(option_counts)
        self.register_buffer("no_such_option", torch.where(options, 0.0, _IMPOSSIBLE)[..., None])
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.actor = _layers([inputs, width, width, options.numel()], last_gain=0.01)
        self.critic = _layers([inputs, width, width, 1], last_gain=0.1)

    def fit_scale(self, inputs: Tensor) -> None:
        self.centre, self.spread = inputs.mean(0), inputs.std(0).clamp(min=_LEAST_SPREAD)

    def standardised(self, inputs: Tensor) -> Tensor:
        return (inputs - self.centre) / self.spread

    def log_chances(self, standardised: Tensor) -> Tensor:
        """By option, decision and row. With the rows last, a softmax over three is vectorised."""
        logits = self.actor(standardised).T.reshape(*self.no_such_option.shape[:2], -1)
        return torch.log_softmax(logits + self.no_such_option, dim=0)

    def values(self, standardised: Tensor) -> Tensor:
        values: Tensor = self.critic(standardised).squeeze(-1)
        return values

    def actor_arrays(self) -> dict[str, Features]:
        """As `NetworkPolicy` reads them, with the standardising folded into the first layer."""
        arrays = {}
        for number, linear in enumerate(each for each in self.actor if isinstance(each, nn.Linear)):
            weight, bias = linear.weight.detach(), linear.bias.detach()
            if number == 0:
                weight = weight / self.spread
                bias = bias - weight @ self.centre
            arrays[f"{number}.weight"] = weight.T.cpu().numpy().copy()
            arrays[f"{number}.bias"] = bias.cpu().numpy().copy()
        return arrays

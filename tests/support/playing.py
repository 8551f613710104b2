"""Plays any environment's rules directly, on fake dice."""

from fakes import FakeDice


def play(task, rule, seed=0):
    """Every moment of one episode."""
    dice = FakeDice(seed)
    moments = [task.start(dice)]
    while not (moments[-1].terminated or moments[-1].truncated):
        moments.append(task.step(moments[-1].state, rule(moments[-1].observation), dice))
    return moments


def take(task, state, *actions, seed=0):
    """The moment after each action."""
    moments = []
    for action in actions:
        moments.append(task.step(state, action, FakeDice(seed)))
        state = moments[-1].state
    return moments

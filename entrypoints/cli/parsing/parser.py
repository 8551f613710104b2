"""Parses the command line. Only the command that it names is imported."""

from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any, NoReturn, get_type_hints

from aepo import __version__
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli.parsing.commands import AUDIENCES, COMMANDS

_CLI = "aepo.entrypoints.cli"
_ABOUT = """\
AEPO simulates a payment system. Fit it to your Kafka telemetry to backtest and
tune your autoscaling, or train and grade agents that learn to run it.
"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInputError(f"{message} (see `{self.prog} --help`)")


def _overview() -> str:
    lines = [_ABOUT]
    for audience, commands in AUDIENCES.items():
        lines += [f"{audience}:", *(f"    {name:<10}{it.job}" for name, it in commands.items()), ""]
    return "\n".join([*lines, "`aepo COMMAND --help` lists a command's flags."])


def parse(words: Sequence[str]) -> Namespace:
    """A command's `settle` default may check the flags together, and choose another `module`."""
    # Without abbreviations, a new flag can never break a script that shortened an old one.
    parser = _Parser(
        prog="aepo",
        usage="aepo [-h] [--version] COMMAND ...",
        description=_overview(),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"aepo {__version__}")
    commands = parser.add_subparsers(prog="aepo", required=True, metavar="COMMAND", help=SUPPRESS)
    named = next((word for word in words if word in COMMANDS), None)
    for name, (module, job, flags) in COMMANDS.items():
        command = commands.add_parser(name, description=f"{job}.", allow_abbrev=False)
        command.set_defaults(module=module, settle=None)
        if name == named:
            add_flags = f"parsing.{flags}" if flags else f"{module}:add_flags"
            resolve_name(f"{_CLI}.{add_flags}")(command)
    given = parser.parse_args(words)
    if given.settle:
        given.settle(given, words)
    return given


def _filled(kind: Any, given: Namespace) -> Any:
    """A field that is itself a dataclass takes its own fields from the same flags."""
    return kind(
        **{
            each.name: _filled(each.type, given)
            if is_dataclass(each.type)
            else getattr(given, each.name)
            for each in fields(kind)
            if each.metadata.get("is_flag", True)
        }
    )


def command_for(words: Sequence[str]) -> Callable[[], int]:
    given = parse(words)
    run = resolve_name(f"{_CLI}.{given.module}:run")
    return partial(run, _filled(get_type_hints(run)["settings"], given))

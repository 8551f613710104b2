"""What a release offered and we took away. Each needs its upgrade step in CHANGELOG.md."""

import re
from pathlib import Path

CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"

_MODEL_FLAGS = ("--timeout", "--retries", "--budget", "--max-tokens", "--temperature")
_RAIL_ROUTES = (
    "GET /backtest",
    "POST /backtest",
    "POST /backtest/columns",
    "POST /backtest/read",
    "POST /backtest/run",
)


def _route(route):
    method, path = route.split()
    return rf"(root )?{route}[ :]|root routes: {method}:{path} "


# Its name in the changelog, and how the lines about the facts that went with it start.
WITHDRAWN = {
    "aepo backtest --json": r"backtest( \.\S+)?: ",
    "train --default-action": "train --default-action: ",
    **{f"backtest {flag}": f"backtest {flag}: " for flag in ("--default-action", "--window")},
    **{f"backtest {flag}": f"backtest {flag}: " for flag in _MODEL_FLAGS},
    **{route: _route(route) for route in _RAIL_ROUTES},
}


def with_upgrade_steps(changelog):
    """The names in the first cell of each row that says, in its second, what to do instead."""
    rows = re.findall(r"^\|([^|\n]+)\| *[^|\s][^|\n]*\|$", changelog, re.MULTILINE)
    return {name for gone in rows for name in re.findall("`(.+?)`", gone)}


def unannounced(broken, changelog=None):
    """The broken facts that the changelog doesn't answer for."""
    named = with_upgrade_steps(CHANGELOG.read_text() if changelog is None else changelog)
    excuses = [pattern for name, pattern in WITHDRAWN.items() if name in named]
    return [line for line in broken if not any(re.match(each, line) for each in excuses)]

"""Runs the `aepo` command of this code, or of an earlier commit."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from against_release import export

Command = Callable[..., Any]
_MAIN = "import sys; from aepo.entrypoints.cli.main import main; sys.exit(main())"


@contextmanager
def aepo_at(commit: str | None) -> Iterator[Command]:
    """The command runs in a folder of its own, and gives its JSON, or None if it refuses."""
    with TemporaryDirectory() as folder:
        path = {"PYTHONPATH": str(export(commit, Path(folder)))} if commit else {}
        # Both are timed as users have them, with their bytecode cached.
        variables = os.environ | path | {"PYTHONDONTWRITEBYTECODE": ""}

        def aepo(*arguments: object) -> Any:
            line = [sys.executable, "-c", _MAIN, *map(str, arguments), "--json"]
            done = subprocess.run(line, capture_output=True, cwd=folder, env=variables)
            if done.returncode not in (0, 2):
                raise RuntimeError(done.stderr.decode())
            return None if done.returncode else json.loads(done.stdout)

        yield aepo

"""Ray, kept to this machine."""

import json
import os
import secrets
import socket
import subprocess
import sys
from contextlib import contextmanager

from serving import eventually

_LOGIN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}


def _variables(home):
    # Without this file a new Ray asks cloud metadata servers where it is, even with usage stats
    # off; the variable keeps it on loopback.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    return {**os.environ, **_LOGIN, "HOME": str(home), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def printed_on_ray(folder, *arguments):
    """The JSON of a command. It has a process of its own, since Ray takes over the signals."""
    command = [sys.executable, "-m", "aepo", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=_variables(folder), capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@contextmanager
def ray_head(home):
    """The address of a cluster of one node, which works in an empty folder."""
    (folder := home / "node").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--head --block --port={port} --include-dashboard=false --disable-usage-stats"
    command = [sys.executable, "-um", "ray.scripts.scripts", "start", *flags.split()]
    with (log := home / "ray.log").open("w") as out:
        head = subprocess.Popen(command, cwd=folder, env=_variables(home), stdout=out, stderr=out)
    try:
        eventually(lambda: "runtime started" in log.read_text() or head.poll() is not None, 120)
        assert head.poll() is None, log.read_text()
        yield f"127.0.0.1:{port}"
    finally:
        head.terminate()
        head.wait()

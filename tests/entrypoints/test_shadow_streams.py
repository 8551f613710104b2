import errno
import io
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from aepo.domain.errors import AepoError
from aepo.entrypoints.cli.streams import StandardOutputSink
from aepo.entrypoints.shadow.container import shadow_container


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    "arguments",
    [
        ["u:hunter2@127.0.0.1:9092"],
        ["example", "u:hunter2@127.0.0.1:9092"],
        ["example", "--out", "u:hunter2@127.0.0.1:9092/advice"],
        ["http://127.0.0.1:1/hunter2@127.0.0.1"],
    ],
)
def test_a_password_in_a_mistaken_address_is_not_printed(aepo_cli, arguments):
    code, _, err = aepo_cli("shadow", *arguments)
    assert (code, "hunter2" in err) == (2, False)


@pytest.mark.slow
def test_a_standard_error_that_nobody_reads_stops_nothing():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        run = subprocess.run(
            [sys.executable, "-m", "aepo", "shadow", "-", "--port", "0"],
            input=b'{"kafka_lag": 1}\nnonsense\n{"kafka_lag": 2}\n',
            stdout=subprocess.PIPE,
            stderr=closed,
        )
    lags = [json.loads(line)["signals"]["kafka_lag"] for line in run.stdout.splitlines()]
    assert (run.returncode, lags) == (0, [1, 2])


def test_the_log_spells_out_a_sources_control_characters(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    shadow_container().log().warning("down\x1b]0;title\x07\nagain")
    assert r"down\x1b]0;title\x07\nagain" in terminal.getvalue()


def test_json_on_a_terminal_spells_them_out_too():
    terminal = SimpleNamespace(buffer=io.BytesIO(), isatty=lambda: True)
    StandardOutputSink(terminal).write([{"key": "\x9b2J"}])
    assert terminal.buffer.getvalue() == b'{"key":"\\u009b2J"}\n'


def test_standard_output_goes_on_where_a_full_disk_stopped_it():
    class Disk(io.BytesIO):
        room = 5

        def write(self, data):
            if self.tell() >= self.room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[: self.room - self.tell()])

    sink = StandardOutputSink(SimpleNamespace(buffer=(disk := Disk()), isatty=bool))
    with pytest.raises(AepoError, match="No space"):
        sink.write([{"id": "a"}])
    disk.room = 100
    sink.write([{"id": "a"}])
    assert disk.getvalue() == b'{"id":"a"}\n'

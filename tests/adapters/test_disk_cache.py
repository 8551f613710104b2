"""Whatever happens to the cache of compiled code, the next run compiles again and goes on."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow
PROGRAM = """
from aepo.adapters.simulation.numba.compiling import Compiler

@Compiler().entry_point
def doubled(number):
    return 2 * number

print(doubled(21), sum(doubled.stats.cache_hits.values()))
"""


def test_a_damaged_or_unwritable_cache_is_compiled_past(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)

    def answer_and_hits():
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, program], env=variables, text=True).split()

    assert answer_and_hits() == ["42", "0"]
    files = list((tmp_path / "aepo").iterdir())
    for damage in (lambda _: b"", lambda whole: whole[:200] + bytes(600) + whole[800:]):
        for file in files:
            file.write_bytes(damage(file.read_bytes()))
        assert answer_and_hits() == ["42", "0"]
    assert answer_and_hits() == ["42", "1"]
    for file in files:
        file.unlink()
        file.mkdir()
    assert answer_and_hits() == ["42", "0"]

"""For the same seeds, episodes equal each release's to the last bit.

The digests were recorded on x86-64 Linux with glibc and Python 3.11. Draws are integer arithmetic,
and the rules are mostly sums and products of doubles, which every processor rounds alike. But the
rails and forensics call exp, log, sin or cos, whose last bit belongs to the maths library (glibc
even picks its code by processor); Python 3.12 changed how `sum` rounds floats; and a pretrained
policy multiplies matrices through BLAS, where a last bit matters if it flips a near tie. So another
platform may fail here with nothing wrong, and none was tried. `benchmarks/against_release.py`
settles it, by playing the release beside this code on the same machine.

Keys, tasks and environments added since a release are not compared. A retrained shipped policy
changes its "pretrained scores" digests, and no others.
"""

import json

import numpy as np
import pytest

from .episodes import Digester, differences
from .facts import RELEASES

RECORDED = [json.loads(path.read_text()) for path in sorted(RELEASES.glob("*/episodes.json"))]


# The pipeline's hours take longer than all the others' episodes together.
GYM_IDS = [
    pytest.param(each, marks=[pytest.mark.slow] if each == "aepo/Pipeline-v0" else [])
    for each in sorted(set().union(*RECORDED))
]


@pytest.mark.parametrize("gym_id", GYM_IDS)
def test_episodes_equal_every_release(gym_id):
    assert differences(gym_id, *(each[gym_id] for each in RECORDED if gym_id in each)) == []


def test_a_departure_from_any_one_release_is_found():
    gym_id, way = "aepo/RootCause-v0", "easy, random scores"
    kept, other = (
        it[gym_id] | {"digests": {way: it[gym_id]["digests"][way]}} for it in RECORDED[:2]
    )
    assert differences(gym_id, kept, other) == []
    assert differences(gym_id, kept, other | {"digests": {way: "0" * 16}}) == [way]


def test_a_digest_sees_one_bit_and_a_lost_key_but_not_a_new_key():
    digest = Digester([".reward"])
    released = digest([{"reward": 0.1}])
    assert digest([{"reward": 0.1, "new": 1}]) == released
    assert digest([{"reward": np.nextafter(0.1, 1)}]) != released
    assert digest([{}]) != released

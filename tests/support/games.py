"""The pipeline as an environment, for tests."""

from dataclasses import replace
from functools import partial

from aepo.adapters.environments.switch.options import configure_pipeline
from aepo.adapters.environments.switch.registration import PIPELINE

_HURRIED = {"steps": 5, "calm_s": [0, 20], "incident_s": 30, "stall_s": 20, "ramp_s": 5}
_BRIEF = (replace(PIPELINE.task("mixed", _HURRIED), chosen={}),)
BRIEF_PIPELINE = replace(PIPELINE, tasks=_BRIEF, configure=partial(configure_pipeline, _BRIEF))
"""Its one task has an hour's incidents in five steps."""

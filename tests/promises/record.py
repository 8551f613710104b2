"""Records what the installed release promises: `python -m tests.promises.record COMMIT`.

Run it once for each release, from the repository's root, and commit the new folder under
`releases`. The tests check every folder there. An earlier release's folder is never rewritten.
"""

import json
import sys
from contextlib import chdir
from tempfile import TemporaryDirectory

from .commands import exploits_facts, output_facts, pipeline_facts, resumed_training, uses_of_flags
from .episodes import record_episodes
from .facts import RELEASES
from .library import gym_specs, library_facts
from .routes import server_facts, sidecar_facts

SEEDS = 2
MANUAL = RELEASES.parents[2] / "docs"


def recordings():
    episodes = record_episodes(SEEDS)
    first_tasks = {plan["env"]: plan["tasks"][0] for plan in episodes.values()}
    return {
        "episodes.json": json.dumps(episodes, indent=1),
        "flags.json": json.dumps(uses_of_flags(), indent=1),
        "specs.jsonl": "\n".join(spec.to_json() for spec in gym_specs()),
        "library.txt": library_facts().as_text(),
        "outputs.txt": output_facts(resumed_training(), first_tasks).as_text(),
        "pipeline.txt": pipeline_facts().documented_in(MANUAL).as_text(),
        "exploits.txt": exploits_facts().as_text(),
        "server.txt": server_facts(first_tasks).as_text(),
        "sidecar.txt": sidecar_facts("advice.jsonl").as_text(),
    }


if __name__ == "__main__":
    folder = RELEASES / sys.argv[1]
    if folder.exists():
        sys.exit(f"{folder.name} is recorded already, and a promise is not rewritten")
    with TemporaryDirectory() as scratch, chdir(scratch):
        files = recordings()
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text.rstrip() + "\n")

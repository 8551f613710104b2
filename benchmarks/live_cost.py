"""What a thousand live groups cost, beside a release.

    python benchmarks/live_cost.py [COMMIT | PYTHON]

Both follow the same file of 12 partitions a group, one group in ten with a backlog that comes and
goes. The cost of a scrape is the processor time that a longer file adds, so starting is left out.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from against_release import export
from live import FLAGS, GROUPS, PARTITIONS, SCRAPE, totals

FEW, MANY = 4, 16


def write(path: Path, scrapes: int) -> None:
    with path.open("w") as file:
        file.write("time,consumergroup,topic,partition,end_offset,committed_offset,members\n")
        for scrape in range(scrapes):
            for group in range(GROUPS):
                end, lag = (it // PARTITIONS for it in totals(group, scrape))
                row = (
                    f"{1_790_000_000 + SCRAPE * scrape},g{group},t{group},%d,{end},{end - lag},4\n"
                )
                file.writelines(row % partition for partition in range(PARTITIONS))


def cost(python: str, variables: dict[str, str], path: Path) -> tuple[float, float]:
    """Processor seconds, and the peak memory in MB."""
    command = [python, "-m", "aepo", "shadow", path, *FLAGS, "--out", path.with_suffix(".jsonl")]
    with subprocess.Popen(command, env=variables, cwd=path.parent, stderr=subprocess.PIPE) as child:
        _, status, used = os.wait4(child.pid, 0)
        if status:
            sys.exit(child.stderr.read().decode())
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def main(release: str = "5ad933e") -> None:
    with tempfile.TemporaryDirectory() as folder:
        work, variables = Path(folder), dict(os.environ)
        for scrapes in (2, FEW, MANY):
            write(work / f"{scrapes}.csv", scrapes)
        sides = {"release": (release, variables), "now": (sys.executable, variables)}
        if not Path(release).is_file():
            sides["release"] = (
                sys.executable,
                variables | {"PYTHONPATH": str(export(release, work))},
            )
        each = {}
        for name, side in sides.items():
            _, (few, _), (many, memory) = (cost(*side, work / f"{it}.csv") for it in (2, FEW, MANY))
            each[name] = (many - few) / (MANY - FEW)
            print(f"{name}: {each[name]:.2f} s a scrape, and {memory:.0f} MB", flush=True)
        print(f"{each['now'] / each['release']:.2f} times the release's")


if __name__ == "__main__":
    main(*sys.argv[1:])

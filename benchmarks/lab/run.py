"""Runs a plan from its start to its files."""

import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from lab.bench import Bench
from lab.errors import LabError
from lab.in_charge import apply_schedules_and_manifests, check_manifests, start_programs
from lab.meter import EVERY_S, Meter
from lab.plan import Plan
from lab.results import write_results
from lab.stack.kubernetes import Json
from lab.stack.tools import require

PROGRAMS = ["java", "javac", "openssl", "prometheus", "etcd", "kube-apiserver"]
PROGRESS_EVERY_S = 30


def run(plan: Plan, out: Path, say: Callable[[str], None]) -> dict[str, Json]:
    check_manifests(plan)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LabError(f"{out} is not an empty folder. The lab overwrites no recording.")
    require(*PROGRAMS, "kube-controller-manager", jars=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        # Only a whole run takes the name that was asked for.
        unfinished = Path(tempfile.mkdtemp(prefix=f"{out.name}.", suffix=".part", dir=out.parent))
        stack.callback(shutil.rmtree, unfinished, ignore_errors=True)
        scratch = tempfile.TemporaryDirectory(prefix="aepo-lab-", ignore_cleanup_errors=True)
        bench = Bench(plan, Path(stack.enter_context(scratch)), stack, say)
        programs, meter = start_programs(bench), Meter(bench)
        begun = math.ceil(time.time())
        bench.workload.begin(begun)
        bench.kubelet.begin(begun)
        bench.tasks.every(EVERY_S, meter.sample)
        apply_schedules_and_manifests(bench)
        say(f"Prometheus is at {bench.prometheus.url}, and Kafka at {bench.broker.address}")
        _wait(bench, say)
        for name, program in programs.items():
            if not program.answers:
                raise LabError(f"{name}'s program never answered. Does it flush each line?")
        outcomes = write_results(bench, meter, programs, unfinished)
        bench.prometheus.keep(unfinished / "prometheus")
        unfinished.chmod(0o755)
        unfinished.replace(out)
    return outcomes


def _wait(bench: Bench, say: Callable[[str], None]) -> None:
    seconds = bench.plan.seconds
    for second in range(1, seconds + 2):
        time.sleep(max(0, bench.workload.begun + second - time.time()))
        bench.check()
        if second % PROGRESS_EVERY_S == 0:
            pods, load = len(bench.kubelet.pods), os.getloadavg()[0]
            say(f"{second} of {seconds} s: {pods} pods, and a load of {load:.1f}")

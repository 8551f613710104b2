"""Runs every benchmark, or the named ones, and prints Markdown tables."""

import pkgutil
import platform
import sys

BENCHMARKS = {
    "vector": "stepping:vector",
    "options": "stepping:options",
    "single": "stepping:single",
    "memory": "stepping:memory",
    "grading": "grading:grading",
    "learning": "learning:learning",
    "tuning": "tuning:tuning",
    "kafka": "telemetry:kafka",
    "brokers": "brokers:readings",
    "files": "telemetry:files",
    "pipeline": "pipeline_speed:pipeline",
    "console": "console:console",
    "pipeline-env": "pipeline_env_speed:decisions",
    "on-call": "on_call_cost:cost",
    "groups": "live:groups",
    "soak": "live:soak",
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"unknown benchmark {unknown.pop()!r}: choose from {', '.join(BENCHMARKS)}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in names:
        print(f"\n## {name}\n", flush=True)
        pkgutil.resolve_name(BENCHMARKS[name])()

"""Finds the programs and jars that the lab needs, and installs those that it can."""

import os
import shutil
import subprocess
from pathlib import Path

from lab.errors import LabError

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aepo-lab"
JARS, CONDA = HOME / "jars", HOME / "conda"
SOURCES = Path(__file__).parents[1] / "consumers"
PACKAGES = ["etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "actionlint"]
INSTALL = "run `python benchmarks/lab install`"
JDK = "install a JDK of version 17 or later (apt-get install default-jdk-headless)"
REMEDIES = {
    "java": JDK,
    "javac": JDK,
    "mvn": "install Maven (apt-get install maven)",
    "micromamba": "install micromamba (https://mamba.readthedocs.io)",
    "openssl": "install it (apt-get install openssl)",
    "prometheus": "install it (apt-get install prometheus)",
}


def find(name: str) -> str | None:
    return shutil.which(name, path=f"{CONDA / 'bin'}{os.pathsep}{os.environ['PATH']}")


def program(name: str) -> str:
    require(name)
    return str(find(name))


def require(*names: str, jars: bool = False) -> None:
    missing = [f"{name}: {REMEDIES.get(name, INSTALL)}" for name in names if not find(name)]
    if jars and not _jars_are_current():
        missing.append(f"Kafka's jars: {INSTALL}")
    if missing:
        raise LabError("\n  ".join(["The lab needs what is not installed.", *missing]))


def java(*classes: Path, lasting: bool = False) -> list[str]:
    """The optimising compiler pays only in a JVM that lasts for minutes."""
    require("java", jars=True)
    return [
        *(program("java"), "-Xmx4g", "-XX:+UseParallelGC"),
        f"-XX:TieredStopAtLevel={4 if lasting else 1}",
        *("-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"),
        *("-cp", os.pathsep.join(map(str, [JARS / "*", *classes]))),
    ]


def compile_consumers(into: Path) -> None:
    require("javac", jars=True)
    flags = ["-proc:none", "-cp", f"{JARS}/*", "-d", str(into)]
    call(program("javac"), *flags, *sorted(SOURCES.glob("*.java")))


def install() -> None:
    require("mvn", "micromamba")
    if not _jars_are_current():
        shutil.rmtree(JARS, ignore_errors=True)
        copy = ["dependency:copy-dependencies", f"-DoutputDirectory={JARS}"]
        JARS.mkdir(parents=True)
        pom = shutil.copy(SOURCES / "pom.xml", HOME)  # Maven leaves a folder beside it.
        call("mvn", "--batch-mode", "--quiet", "--file", pom, *copy)
        shutil.copy(pom, JARS)
    verb = "install" if (CONDA / "conda-meta").exists() else "create"
    channel = ["--override-channels", "--channel", "conda-forge"]
    call("micromamba", verb, "--yes", "--quiet", "--prefix", CONDA, *channel, *PACKAGES)


def call(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"{Path(command[0]).name} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def _jars_are_current() -> bool:
    made_from = JARS / "pom.xml"
    return made_from.exists() and made_from.read_bytes() == (SOURCES / "pom.xml").read_bytes()

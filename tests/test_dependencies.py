"""Every package that we import is declared, rather than left for another to bring along."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
FOR_CONTRIBUTORS = {"test", "slow", "release", "lint"}


def imported_in(*folders):
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def letters(name):
    """A module that isn't installed is matched by name: `importlinter` is `import-linter`."""
    return canonicalize_name(name).replace("-", "")


def undeclared(modules, extras):
    requirements = PROJECT["dependencies"] + [each for extra in extras for each in EXTRAS[extra]]
    declared = {letters(Requirement(each).name) for each in requirements}
    owners = packages_distributions()
    return {
        module
        for module in set(modules) - sys.stdlib_module_names - {"aepo"}
        if not declared & set(map(letters, owners.get(module, [module])))
    }


def test_the_product_declares_what_it_imports():
    modules = imported_in("domain", "application", "adapters", "entrypoints")
    assert undeclared(modules, EXTRAS.keys() - FOR_CONTRIBUTORS) == set()


def test_the_tests_and_benchmarks_declare_what_they_import():
    folders = ("tests", "benchmarks", ".ci")
    own = {path.stem for folder in folders for path in (ROOT / folder).rglob("*")} | set(folders)
    assert undeclared(set(imported_in(*folders)) - own, EXTRAS) == set()

"""An import-linter contract that finds the environments by their folders, so it needs no list."""

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output

_HOMES = (
    "aepo.domain.environments",
    "aepo.application",
    "aepo.entrypoints",
    "aepo.adapters.environments",
)


def _environment_of(module: str, environments: set[str]) -> str | None:
    names = (module.removeprefix(f"{home}.").partition(".")[0] for home in _HOMES)
    return next((name for name in names if name in environments), None)


class EnvironmentsApart(Contract):
    """Only an environment's own modules, and those listed, may import it."""

    allowed_importers = fields.SetField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        folders = graph.find_children(_HOMES[0]) | graph.find_children(_HOMES[-1])
        environments = {folder.rpartition(".")[2] for folder in folders} - {"core"}
        trespasses = [
            f"{importer} -> {imported}"
            for imported in sorted(graph.modules)
            if (owner := _environment_of(imported, environments))
            for importer in sorted(graph.find_modules_that_directly_import(imported))
            if importer not in self.allowed_importers
            and _environment_of(importer, environments) != owner
        ]
        return ContractCheck(kept=not trespasses, metadata={"trespasses": trespasses})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for trespass in check.metadata["trespasses"]:
            output.print_error(trespass)

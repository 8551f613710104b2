"""How the pipeline's commands show their progress and their results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from aepo.adapters.reports import terminal
from aepo.application.diagnostics import Diagnostic
from aepo.application.pipeline.groups import left_out_in_words
from aepo.entrypoints.cli.output import console, print_json, print_table, warn


class _Bar(Progress):
    def pause(self) -> None:
        pass

    def progress(self, doing: str, share: float | None = None) -> None:
        self.update(self.task_ids[0], completed=share, description=doing)


@contextmanager
def progress_bar() -> Iterator[_Bar]:
    """It draws only on a terminal."""
    errors = console(stderr=True)
    columns = BarColumn(bar_width=24), TaskProgressColumn(), TimeElapsedColumn()
    words = TextColumn("{task.description}", markup=False)
    with _Bar(
        *columns, words, console=errors, transient=True, disable=not errors.is_terminal
    ) as bar:
        bar.add_task("Starting (a first run compiles the rules)", total=1.0)
        yield bar


def show(
    shown: Mapping[str, Any] | Iterable[terminal.Block], left_out: Sequence[Diagnostic] = ()
) -> None:
    """Call it once the files are written: a reader such as `head` ends the command here."""
    if isinstance(shown, Mapping):
        print_json(shown)
    else:
        for block in shown:
            _print(block)
    for why in left_out_in_words(left_out):
        warn(why)


def _print(block: terminal.Block) -> None:
    match block:
        case terminal.Paragraph(text, bold):
            out = console()
            out.print(text, style="bold" if bold else None, soft_wrap=not out.is_terminal)
            out.print()
        case terminal.Listing(title, sentences):
            _print_list(title, list(map(str, sentences)))
        case terminal.Table(title, header, rows):
            print_table(title, 1, ["", *header], rows)


def _print_list(title: str, sentences: Sequence[str]) -> None:
    """Nothing if there are no sentences. In a pipe each stays on one line."""
    if not sentences:
        return
    out = console()
    out.print(title, style="bold", soft_wrap=True)
    for sentence in sentences:
        if out.is_terminal:
            hanging = Table.grid(padding=(0, 1))
            hanging.add_column()
            hanging.add_column(overflow="fold")
            hanging.add_row("-", sentence)
            out.print(hanging)
        else:
            out.print(f"- {sentence}", soft_wrap=True)
    out.print()

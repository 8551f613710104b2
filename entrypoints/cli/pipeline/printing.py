"""How the pipeline's commands show their progress and their sentences."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from aepo.entrypoints.cli.output import console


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


def print_paragraph(text: str, style: str | None = None) -> None:
    out = console()
    out.print(text, style=style, soft_wrap=not out.is_terminal)
    out.print()


def print_list(title: str, sentences: Sequence[str]) -> None:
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

"""The listener port: a bar on a terminal, and a line at each tenth anywhere else."""

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from aepo.application.research.training.ports import CurvePoint, Milestone
from aepo.entrypoints.cli.output import console


class TrainingProgress(Progress):
    def __init__(self) -> None:
        errors = console(stderr=True)
        super().__init__(
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=errors,
            transient=True,
            disable=not errors.is_terminal,
        )
        self._bar = self.add_task("starting (a first run compiles the rules)", total=1.0)
        self._tenths = 0

    def advanced(self, share_done: float, point: CurvePoint) -> None:
        text = f"episode {point.episodes:,}: {point.score:.2f} on {point.task}"
        self.update(
            self._bar, completed=share_done, description=text if share_done < 1 else "grading"
        )
        if self.disable and int(share_done * 10) > self._tenths:
            self._tenths = int(share_done * 10)
            self.console.print(f"{share_done:4.0%} {text}")

    def reached(self, milestone: Milestone) -> None:
        self.console.print(f"     episode {milestone.episodes:,}: {milestone.text}")

"""A training's progress as TensorBoard scalars, written as it happens."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aepo.application.research.training.ports import CurvePoint, Milestone, ProgressListener
from aepo.domain.errors import InvalidInputError

_FLUSH_SECONDS = 5


class TensorBoardCurves:
    """Passes everything on to another listener. The step axis counts environment steps."""

    def __init__(self, directory: Path, listener: ProgressListener) -> None:
        try:
            from tensorboard.summary.writer.event_file_writer import EventFileWriter
        except ImportError:
            raise InvalidInputError(
                '--tensorboard needs: pip install "aepo[tensorboard]"'
            ) from None
        try:
            # Absolute, so that TensorBoard can't take the name for a URL.
            self._writer = EventFileWriter(str(directory.resolve()), flush_secs=_FLUSH_SECONDS)
        except OSError as error:
            raise InvalidInputError(f"cannot write to {directory}: {error.strerror}") from None
        self._listener, self._steps = listener, 0

    def advanced(self, share_done: float, point: CurvePoint) -> None:
        self._steps = point.steps
        scalars = {f"training/score/{point.task}": point.score, "training/episodes": point.episodes}
        if point.threat is not None:
            scalars["training/threat"] = point.threat
        self._write(scalars)
        self._listener.advanced(share_done, point)

    def reached(self, milestone: Milestone) -> None:
        self._listener.reached(milestone)

    def graded(self, metrics: Mapping[str, Any]) -> None:
        results = metrics["results"]
        self._write({f"graded/{each['task']}/{each['policy']}": each["score"] for each in results})

    def close(self) -> None:
        self._writer.close()

    def _write(self, scalars: Mapping[str, float]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        event = Event(wall_time=time.time(), step=self._steps)
        for tag, value in scalars.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._writer.add_event(event)

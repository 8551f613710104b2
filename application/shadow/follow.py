"""Follows a source to its end, and keeps the count of what became of every row."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic

from aepo.application.clock import Clock
from aepo.application.recordings.readings.ports import Advice, AdviceSink, BatchSource, Log, Read
from aepo.application.shadow.ports import OK, BatchAdvisor
from aepo.application.shadow.troubles import Troubles
from aepo.application.words import duration
from aepo.domain.errors import AepoError

_RETRY_SECONDS = 0.5


@dataclass
class Follower(Generic[Read]):
    """Reads a batch, advises on it, writes the advice, and only then acknowledges the batch."""

    advisor: BatchAdvisor[Read]
    clock: Clock
    log: Log
    pause: Callable[[float], object] = time.sleep
    warns_of_abstention: bool = True
    """Of the first, which is news only where advice is the rule from the first reading on."""
    advised: int = field(default=0, init=False)
    abstained: int = field(default=0, init=False)
    skipped: Counter[str] = field(default_factory=Counter, init=False)
    latest: Advice | None = field(default=None, init=False)
    _heard: float = field(default=0.0, init=False)
    _patience: float = field(default=float("inf"), init=False)

    def run(self, source: BatchSource[Read], sink: AdviceSink) -> None:
        try:
            self._follow(source, sink)
        except KeyboardInterrupt:
            if not source.expectations.live:  # For a stream, this is the ordinary way to end.
                raise

    def _follow(self, source: BatchSource[Read], sink: AdviceSink) -> None:
        expectations, reported = source.expectations, False
        self._heard = self.clock.seconds()
        if expectations.live:
            self._patience = expectations.stale_after
        troubles = Troubles(self.log, "the output")
        for readings in source.batches():
            for note in readings.notes:
                self.log.warning(str(note))
            if advice := self.advisor(readings, expectations):
                if expectations.live:
                    self._write_patiently(sink, advice, troubles)
                    self._warn_of_first_abstention(advice)
                else:
                    sink.write(advice)
                for doubt in self.advisor.doubts(readings):
                    self.log.warning(doubt)
                self._count(advice)
            source.acknowledge()
            if expectations.live:
                for reason in readings.skipped.keys() - self.skipped.keys():
                    self.log.warning(f"skipping rows: {reason}")
            self.skipped.update(readings.skipped)
            if self.silent and not reported:
                silence = duration(self.silence)
                self.log.warning(f"no reading for {silence}: the latest advice is out of date")
            reported = self.silent

    @property
    def silence(self) -> float:
        """Seconds since the last reading."""
        return self.clock.seconds() - self._heard

    @property
    def silent(self) -> bool:
        return self.silence > self._patience

    def summary(self) -> dict[str, Any]:
        return {
            "advised": self.advised,
            "abstained": self.abstained,
            "skipped": dict(self.skipped),
            **self.advisor.summary(),
        }

    def _write_patiently(self, sink: AdviceSink, advice: list[Advice], troubles: Troubles) -> None:
        """A sink that raises AepoError is given the same advice again, until it takes it."""
        while True:
            try:
                sink.write(advice)
            except AepoError as error:
                troubles.note(error)
                self.pause(_RETRY_SECONDS)
            else:
                return troubles.worked()

    def _warn_of_first_abstention(self, advice: list[Advice]) -> None:
        abstentions = (line for line in advice if line["status"] != OK)
        if self.warns_of_abstention and not self.abstained and (first := next(abstentions, None)):
            self.log.warning(f"abstaining: {'; '.join(first['reasons'])}")

    def _count(self, advice: list[Advice]) -> None:
        advised = sum(line["status"] == OK for line in advice)
        self.advised += advised
        self.abstained += len(advice) - advised
        self.latest, self._heard = advice[-1], self.clock.seconds()

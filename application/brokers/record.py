"""Records the groups' offsets until the time is up or the user stops it."""

from contextlib import suppress
from dataclasses import dataclass, field

from aepo.application.brokers.polling import BrokerPoller
from aepo.application.brokers.ports import ReadingFiles
from aepo.application.recordings.readings.ports import Log
from aepo.application.shadow.troubles import Troubles
from aepo.application.words import counted, duration
from aepo.domain.errors import AepoError


@dataclass
class RecordResult:
    readings: int = 0
    missed: int = 0
    groups: set[str] = field(default_factory=set)


def record(
    poller: BrokerPoller, files: ReadingFiles, log: Log, every: float, seconds: float
) -> RecordResult:
    result, troubles = RecordResult(), Troubles(log, "the disk")
    with suppress(KeyboardInterrupt):
        for reading in filter(None, poller.readings(every, seconds)):
            try:
                files.write(reading)
            except AepoError as error:
                if not result.readings:
                    raise
                troubles.note(error)
                result.missed += 1
                continue
            troubles.worked()
            result.readings += 1
            result.groups.update(it.name for it in reading.groups if it.commits)
            if result.readings == 1:
                groups = counted(len(reading.groups), "group")
                log.info(f"recording {groups} every {duration(every)}; Ctrl-C ends it")
            if files.is_full:
                poller.ages.forget()  # So that each file stands by itself.
    result.missed += poller.missed
    return result

"""Times and lengths of time, as advice and reports write them."""

from datetime import timedelta

import numpy as np

from aepo.application.arrays import Floats


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else str(timedelta(seconds=round(seconds)))


def iso_times(times: Floats) -> list[str | None]:
    milliseconds = np.rint(times * 1000).astype("datetime64[ms]")
    texts = np.datetime_as_string(milliseconds, timezone="UTC").tolist()
    return [None if text == "NaT" else text.replace(".000", "") for text in texts]

"""Times, as advice and reports write them."""

import numpy as np

from aepo.application.arrays import Floats


def iso_times(times: Floats) -> list[str | None]:
    milliseconds = np.rint(times * 1000).astype("datetime64[ms]")
    texts = np.datetime_as_string(milliseconds, timezone="UTC").tolist()
    return [None if text == "NaT" else text.replace(".000", "") for text in texts]

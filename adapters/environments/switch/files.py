"""Turns the options that name files, `site` and `recording`, into options that hold numbers."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aepo.adapters.environments.switch.options import LIMITS, MOST_RECORDED_SECONDS
from aepo.adapters.schemas.base import quoted
from aepo.adapters.sources.content import file_chunks
from aepo.adapters.sources.files import read_table
from aepo.adapters.sources.histories import EXAMPLE, mapped_histories
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.fitted_site import FittedSite, site_for
from aepo.application.pipeline.trials import Trials
from aepo.application.recordings.history import History
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.site import Site

# Not the example's latest fit: `aepo/Pipeline-v0` keeps its episodes.
EXAMPLE_SITE = Path(__file__).with_name("example_site.toml")


def _path(name: str, given: object, shipped: Path | None = None) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InvalidInputError(f"option {name} must name a file, not {quoted(given)}")
    path = Path(given)
    return shipped if shipped and path == Path("example") and not path.is_file() else path


def _within_limits(name: str, value: float) -> float:
    return max(LIMITS[name][0], value)


def site_options(site: Site) -> dict[str, Any]:
    """The environment's consumers are pods that do the work of all their members."""
    numbers = {name: value for name, value in site._asdict().items() if name in LIMITS}
    numbers.pop("shares", None)
    numbers["concurrency"] *= site.members_per_pod
    return {"shares": list(site.shares)} | {
        n: _within_limits(n, float(v)) for n, v in numbers.items()
    }


def _interval_options(site: FittedSite) -> dict[str, Any]:
    return {
        name: [
            _within_limits(name, end * site.best().members_per_pod ** (name == "concurrency"))
            for end in (estimate.low, estimate.high)
        ]
        for name, estimate in site.estimates.items()
        if name in Site._fields
        and name in LIMITS
        and estimate.low <= estimate.value <= estimate.high
    }


def read_history(path: Path, mapping_path: Path | None) -> History:
    mapping = choose_mapping(mapping_path)
    histories = mapped_histories([read_table(file_chunks(path), path.name, mapping)], mapping)
    if len(histories) > 1:
        raise InvalidInputError(f"{path} holds {len(histories)} pipelines; an episode plays one")
    return histories[0]


def recording_options(history: History, fitted: FittedSite) -> dict[str, Any]:
    """The site and the load of a backtest's first run."""
    from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator

    if history.times[-1] - history.times[0] > MOST_RECORDED_SECONDS:
        raise InvalidInputError(f"{history.name} spans more than a day; use a part of it")
    trials = Trials(history, fitted, PipelineSimulator())
    load = trials.load(site := trials.sites()[0])
    recording = {
        "offered": load.offered.tolist(),
        "slower": (load.downstream - site.downstream).tolist(),
        "first_lag": load.first_lag,
    }
    size = {"consumers": trials.start_consumers} if trials.start_consumers else {}
    return site_options(site) | size | {"recording": recording}


def with_files_read(options: Mapping[str, Any]) -> dict[str, Any]:
    """A number that is given beside a file overrules the file's."""
    rest = dict(options)
    recorded = isinstance(rest.get("recording"), str | os.PathLike)
    if "mapping" in rest and not recorded:
        raise InvalidInputError("option mapping is for a recording's file")
    if "site" not in rest:
        raise InvalidInputError("a recording's file, and intervals, need a site given with them")
    path, intervals = _path("site", rest.pop("site"), EXAMPLE_SITE), rest.pop("intervals", False)
    if not isinstance(intervals, bool):
        raise InvalidInputError(f"option intervals must be true or false, not {quoted(intervals)}")
    sites = read_sites(path)
    if recorded:
        mapping = _path("mapping", rest.pop("mapping")) if "mapping" in rest else None
        history = read_history(_path("recording", rest.pop("recording"), EXAMPLE), mapping)
        read = recording_options(history, fitted := site_for(sites, history.series))
    elif len(sites) > 1:
        raise InvalidInputError(f"{path} holds {len(sites)} sites; give a file with one")
    else:
        read = site_options((fitted := sites[0]).best())
    return read | (_interval_options(fitted) if intervals else {}) | rest

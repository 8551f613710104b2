import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pipelines import known

from aepo.adapters.storage.site_file import read_sites, sites_in, write_sites
from aepo.application.diagnostics import FrontEnd, messages
from aepo.domain.errors import InvalidInputError

STORED = Path(__file__).parents[2] / "stored" / "site-v1.toml"
STORED_2 = STORED.with_name("site-v2.toml")


def edited(tmp_path, pattern, replacement):
    text, count = re.subn(pattern, replacement, STORED.read_text(), count=1, flags=re.M)
    assert count
    (path := tmp_path / "site.toml").write_text(text)
    return read_sites(path)[0]


def drawn(site, name):
    return np.array([getattr(each, name) for each in site.plausible()])


def test_the_stored_file_opens_and_is_written_back_whole(tmp_path):
    (site,) = read_sites(STORED)
    assert (site.partitions, site.best().start_delay, len(site.draws)) == (4, 5, 6)
    assert site.best().downstream == 0.04
    sites = [site, replace(known(), series={'a "b"\n': "c\x1b\\"}, shares=(0.4, 0.3, 0.2, 0.1))]
    write_sites(tmp_path / "site.toml", sites)
    assert read_sites(tmp_path / "site.toml") == sites


def test_the_sentences_of_version_1_are_kept():
    (site,) = read_sites(STORED)
    assert messages(site.diagnostics) == tomllib.loads(STORED.read_text())["site"][0]["warnings"]


def test_version_2_keeps_codes_and_figures_so_that_any_front_end_can_word_them(tmp_path):
    (site,) = read_sites(STORED_2)
    (delay,) = (each for each in site.diagnostics if each.code == "start-delay-assumed")
    assert delay.figures["low_s"] == site.estimates["start_delay"].low
    assert delay.worded(FrontEnd.PYTHON).endswith("`start_delay=`.")
    write_sites(tmp_path / "site.toml", [site])
    assert read_sites(tmp_path / "site.toml") == [site]


@pytest.mark.parametrize(
    ("old", "new"),
    [("start-delay-assumed", "other"), ("low_s", "lowest"), ("low_s = ", 'low_s = "{x}", was = ')],
)
def test_a_diagnostic_that_has_no_wording_today_keeps_its_stored_message(old, new):
    text = STORED_2.read_text().replace(old, new)
    stored = [each["message"] for each in tomllib.loads(text)["site"][0]["diagnostics"]]
    assert messages(sites_in(text, "site.toml")[0].diagnostics) == stored


def test_an_edited_value_moves_every_draw(tmp_path):
    (before,) = read_sites(STORED)
    site = edited(tmp_path, r"^rebalance = \{ value = [\d.]+", "rebalance = { value = 40")
    factor = 40 / before.best().rebalance
    assert drawn(site, "rebalance") == pytest.approx(drawn(before, "rebalance") * factor)
    assert site.as_fitted() == before.best()


def test_an_edited_interval_unit_or_partition_count_takes_effect(tmp_path):
    line = 'start_delay = { value = 1, unit = "min", interval = [0.5, 2] }'
    delays = drawn(edited(tmp_path, "^start_delay = .*", line), "start_delay")
    assert delays[0] == 60
    assert 30 <= delays.min() < 50 < 90 < delays.max() <= 120
    assert len(edited(tmp_path, "^partitions = 4", "partitions = 9").best().shares) == 9


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("^version = 1", "version = 3", "has version 3"),
        ("^version = 1", "", "has no version"),
        ("^partitions", "partitons = 3\npartitions", "site.1.partitons: unknown key"),
        ("^partitions = 4", "partitions = 0", "partitions"),
        ("^partitions = 4", "partitions = 4\nshares = [1, 2]", "skew"),
        ("^partitions = 4", "partitions = 4\nsettings.max.poll.records = 0", "from 1 to"),
        ("^partitions = 4", "partitions = 4\ntopics = { a = 1, b = 2 }", "edit only partitions"),
        ("^own = .*", "", "lacks own"),
        ("^own = .*", 'own = { value = 0, unit = "s" }', "above 0"),
        ("^own = .*", 'own = { value = nan, unit = "s" }', "own.value"),
        ("^own = .*", 'own = { value = 1, unit = "kg" }', "not 'kg'"),
        ("^own = .*", 'own = { value = 1, unit = "s", interval = [2, 1] }', "low end first"),
        ("^rescales", "rescale", "recorded.rescales"),
        (r"^rows = \[", "rows = [[1],", "draws is damaged"),
    ],
)
def test_a_mistake_is_named(tmp_path, pattern, replacement, message):
    with pytest.raises(InvalidInputError, match=message):
        edited(tmp_path, pattern, replacement)


def test_settings_are_kept_with_their_source_and_may_be_written_bare(tmp_path):
    site = edited(tmp_path, "^partitions = 4", "partitions = 4\nsettings.max.poll.records = 50")
    assert (site.best().max_poll_records, site.assumes("max.poll.records")) == (50, False)
    write_sites(tmp_path / "site.toml", [site])
    assert read_sites(tmp_path / "site.toml") == [site]


def test_two_sites_for_one_series_are_refused(tmp_path):
    write_sites(tmp_path / "site.toml", [known(), known()])
    with pytest.raises(InvalidInputError, match="two sites"):
        read_sites(tmp_path / "site.toml")

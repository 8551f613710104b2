import pytest

from aepo.adapters.console.forms.wording import about, only_about
from aepo.adapters.console.jobs import ControlError
from aepo.adapters.sources.mappings.mapping import mapping_from_document
from aepo.adapters.sources.opening import read_histories
from aepo.application.recordings.request import ReadRequest, Upload
from aepo.domain.errors import InvalidInputError


def read_with_a_wrong_column():
    measures = {"lag": {"from": "nope"}, "produced": {"from": "in", "kind": "counter"}}
    upload = Upload("a.csv", b"time,in\n1,1\n2,1\n")
    read_histories(ReadRequest([upload], mapping={"version": 3, "measures": measures}))


def refuse(error):
    raise error


def shown(context, job):
    with pytest.raises(ControlError) as raised, context("files"):
        job()
    return raised.value.control, str(raised.value)


def test_a_diagnosed_error_is_worded_for_the_page_and_points_at_its_control():
    assert shown(about, read_with_a_wrong_column) == (
        "measure-lag",
        "a.csv has nothing for 'nope', which is chosen for lag",
    )


def test_a_wrong_key_of_a_measure_points_at_that_measure():
    document = {"version": 3, "measures": {"lag": {"constant": 1}}}
    assert shown(about, lambda: mapping_from_document(document))[0] == "measure-lag"


def test_other_errors_point_at_the_control_in_hand_unless_they_name_one():
    assert shown(about, lambda: refuse(InvalidInputError("no"))) == ("files", "no")
    assert shown(about, lambda: refuse(ControlError("site", "no"))) == ("site", "no")


def test_in_a_files_text_an_error_keeps_its_words_and_its_place():
    control, words = shown(only_about, read_with_a_wrong_column)
    assert control == "files"
    assert words.endswith("which the mapping gives for lag")

import json
import pickle

import numpy as np
import pytest

from aepo.application.diagnostics import (
    Code,
    DiagnosedError,
    FrontEnd,
    Severity,
    diagnosis,
    documented,
    messages,
)
from aepo.domain.errors import InvalidInputError

SLOW = Code("slow", "{subject} took {seconds:duration}. Give {--start-delay}.")
NO_COLUMN = Code(
    "no-column", "map {measure}", console="choose its column", control="measure-{measure}"
)


@pytest.mark.parametrize(
    ("front_end", "option"),
    [
        (FrontEnd.COMMAND, "--start-delay"),
        (FrontEnd.CONSOLE, "“Start delay”"),
        (FrontEnd.PYTHON, "`start_delay=`"),
    ],
)
def test_each_front_end_names_an_option_its_own_way(front_end, option):
    assert messages([SLOW("a.csv", seconds=180)], front_end) == [
        f"a.csv took 3 min. Give {option}."
    ]


@pytest.mark.parametrize(
    ("style", "value", "words"),
    [
        ("figure", 82_449, "82,400"),
        ("ms", 0.25, "250"),
        ("list", [1, 2, 3], "1, 2 and 3"),
        ("list", ["a"], "a"),
        ("range", (2, 5), "2 to 5"),
        ("range", (2, 2), "only 2"),
        ("count row", 1, "1 row"),
        ("count row", 1200, "1,200 rows"),
        (".0%", 0.5, "50%"),
    ],
)
def test_styles(style, value, words):
    assert str(Code("styled", f"{{value:{style}}}")(value=value)) == words


def test_a_users_text_is_never_taken_for_a_wording():
    assert SLOW("{--x} {0}", seconds=1).worded(FrontEnd.CONSOLE).startswith("{--x} {0} took")


def test_a_document_is_json_and_its_warnings_are_the_messages():
    found = SLOW("a.csv", seconds=np.int64(3), ends=(np.float32(1), 2))
    message = "a.csv took 3 s. Give --start-delay."
    assert json.loads(json.dumps(documented([found]))) == {
        "warnings": [message],
        "diagnostics": [
            {
                "code": "slow",
                "severity": "warning",
                "subject": "a.csv",
                "message": message,
                "figures": {"seconds": 3, "ends": [1, 2]},
            }
        ],
    }


def test_an_error_keeps_its_diagnostic_between_processes():
    error = pickle.loads(pickle.dumps(NO_COLUMN.error(measure="lag")))
    assert isinstance(error, InvalidInputError)
    assert str(error) == "map lag"
    found = diagnosis(error, "orders")
    assert (found.severity, found.subject) == (Severity.ERROR, "orders")
    assert (found.control, found.worded(FrontEnd.CONSOLE)) == ("measure-lag", "choose its column")


def test_an_error_can_be_worded_for_python():
    assert str(DiagnosedError(SLOW("it", seconds=1), FrontEnd.PYTHON)).endswith("`start_delay=`.")


def test_any_wrong_input_has_a_diagnosis():
    found = diagnosis(InvalidInputError("no {such} file"), "orders")
    assert (found.code, found.message, found.control) == ("invalid-input", "no {such} file", "")


def test_a_code_is_still_itself_when_it_comes_from_another_process():
    assert pickle.loads(pickle.dumps(SLOW("a", seconds=1))).kind is SLOW

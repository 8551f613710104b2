import math
import random
import re
from pathlib import Path

import pytest

from aepo.adapters.manifests.loader import open_runbook, read_runbook
from aepo.adapters.manifests.when import Condition
from aepo.application.diagnostics import messages
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.control import Reading
from aepo.domain.pipeline.scaling.conditions import holds
from aepo.domain.pipeline.scaling.runbook import Action

STORED = Path(__file__).parents[2] / "stored" / "runbook-v1.toml"
READING = Reading(0, 5000, 30, 130, 100, 4, 0.2, 12, 12)


def is_true(text, reading=READING):
    comparisons = []
    first = Condition(text).append_to(comparisons)
    return holds(comparisons, first, reading, 4)


def saved(tmp_path, text):
    (path := tmp_path / "mine.toml").write_bytes(text.encode())
    return path


def test_the_stored_sample_opens_whole():
    named = read_runbook(STORED)
    assert (named.name, named.pages) == ("runbook-v1", ("payments wait over 30 s",))
    assert named.runbook[:3] == (3, 12, 5.0)
    assert [rule[1:] for rule in named.runbook.rules] == [
        (Action.ADD_CONSUMERS, 2, 10, 60),
        (Action.CONSUMERS, 3, 90, 0),
        (Action.ADMIT, 0.4, 0, 0),
        (Action.ADMIT, 1, 0, 0),
        (Action.PAGE, 0, 0, 0),
    ]
    numbers = sorted(it.number for it in named.runbook.comparisons)
    assert numbers == [0.25, 1.2, 2, 12, 30, 150, 400, 600, 5000]


@pytest.mark.parametrize(
    "text",
    [
        "lag == 5k",
        "LAG>=5_000 AND wait<=.5m",
        "4999.5 < lag",
        "downstream > 150 ms and downstream < 1",
        "produced > consumed",
        "produced > 1.2 * consumed and consumed * 1.4 > produced",
        "produced == 130/s",
        "lag != 1e3",
    ],
)
def test_conditions_as_people_write_them(text):
    assert is_true(text)
    assert not is_true(f"not ({text})")


def test_not_does_not_make_an_unknown_measure_true():
    assert not is_true("not downstream > 1", READING._replace(downstream=math.nan))


def test_conditions_mean_what_they_do_in_python():
    draw = random.Random(1)

    def condition(depth):
        if not depth or draw.random() < 0.2:
            return f"lag {draw.choice(['<', '>', '<=', '>=', '==', '!='])} {draw.randrange(3)}"
        form = draw.choice(["{} and {}", "{} or {}", "not {}", "({})", "not ({} or {})"])
        return form.format(condition(depth - 1), condition(depth - 1))

    for text in (condition(5) for _ in range(300)):
        assert is_true(text, READING._replace(lag=1)) == eval(text, {"lag": 1}), text


RULE = "[consumers]\nmax = 9\n[[rules]]\n"
PAGE = '[[rules]]\nwhen = "lag > 1"\npage = "x"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("version = 2", "version must be 1"),
        ("[consumer]", "did you mean consumers"),
        ("[consumers]\nmin = 5\nmax = 4", "is above"),
        ("[consumers]\nmin = nan", "whole number"),
        ('[consumers]\nmin = "3"', "without quotes"),
        ('every = "10ms"\n' + PAGE, "at least 1s"),
        ('[rules]\nwhen = "lag > 1"', "double brackets"),
        ('[[rules]]\nwhen = "lag > 1"\nadd_consumers = 1', "give max"),
        (RULE + "admit = 1", "needs a condition"),
        (RULE + 'when = "lag > 1"', "exactly one"),
        (PAGE + "admit = 0.5", "each of admit and page"),
        (PAGE + "for = 10", "rule 1: for: give a length"),
        (RULE + 'when = "lag > 1"\nadmit = 40', "from 0 to 1"),
        (RULE + 'when = "cpu > 1"', "found 'cpu'"),
        (RULE + 'when = "lag > 1,000"', "found ','"),
        (RULE + 'when = "lag > 5m"', "not a unit of lag"),
        (RULE + 'when = "lag > 1e999"', "too large"),
        (RULE + 'when = "1 > 2"', "a measure alone"),
        (RULE + 'when = "(lag > 2"', "closing bracket"),
        (RULE + "when = \"__import__('os')\"", "found '__import__'"),
        (RULE + f'when = "{"(" * 500}"', "nested more than 32"),
        (RULE + f'when = "{"lag > 1 or " * 100}"', "longer than 1,000"),
        (PAGE * 61, "60 page rules"),
        (PAGE * 201, "200 rules"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_bad_runbook_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InvalidInputError, match=rf"mine\.toml: .*{re.escape(cause)}"):
        read_runbook(saved(tmp_path, text))


def test_likely_slips_are_warned_of(tmp_path):
    path = saved(tmp_path, RULE + 'when = "downstream > 200"\nconsumers = 20')
    unit, size = messages(read_runbook(path).diagnostics)
    assert "200ms" in unit
    assert "held to 1 to 9" in size


def test_no_number_of_a_page_rule_is_a_parameter():
    names = [parameter.name for parameter in open_runbook(STORED).parameters]
    assert len(names) == 17
    assert not [name for name in names if name.startswith("rule 5")]


def test_writing_back_changes_digits_alone(tmp_path):
    form = (
        "\ufeff# 600 in 2024 ☕\r\n[[rules]]\r\nwhen = '''lag>{} or\r\n {}s<wait'''  # 600\r\n"
        'for="{}m"\r\ncooldown = "1h30m"\r\nadd_consumers  = -{}\r\n\r\n[consumers]\r\nmin = {}\r\n'
        'max = 0x10\r\n[[rules]]\r\nwhen = "lag == 600"\r\nadmit = {}'
    )
    file = open_runbook(saved(tmp_path, form.format("1_000", 30, 2, 3, 3, "0.5")))
    assert [parameter.value for parameter in file.parameters] == [3, 1000, 30, 120, -3, 0.5]
    file.write([parameter.value for parameter in file.parameters], out := tmp_path / "out.toml")
    assert out.read_bytes() == file.path.read_bytes()
    file.write(values := [10, 80, 25, 90, -1, 1], out)
    assert out.read_bytes() == form.format(80, 25, 1.5, 1, 10, "1.0").encode()
    assert read_runbook(out).runbook == file.with_values(values)

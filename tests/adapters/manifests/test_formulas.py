import math

import pytest

from aepo.adapters.manifests.formulas import parse_formula
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.formula import worked_out


def value_of(text):
    terms = parse_formula(text, {"a": 0, "b": 1}, 2)
    return worked_out(terms, 2, [7.0, 2.0, *[0.0] * len(terms)], 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a", 7),
        ("a - b - 1 + a * b / 4", 7.5),
        ("-b ** 2 + 2 ^ 3 ^ 2", 508),
        ("a % b + (0 - a) % 4", -2),
        ("a > 40 ? a : b >= 2 ? 1_000 : .5", 1000),
        ("a <= 7 && !(b != 2) || false ? 1e2 : 0", 100),
        ("a < b or not (a == 7) ? 1 : 0", 0),
        ("(a ?? 0) + min(a, b, 5) + max(a, b)", 16),
        ("mean([a, b]) + sum([a, b], # * 2)", 22.5),
        ("count([a, b, 3], {# > 2}) > 1 ? 5 : 0", 5),
        ("ceil(a / b) + floor(a / b) + round(-a / b) + int(-a / b) + abs(b - a) + float(+1)", 6),
        ("b > 2 ? a / 0 : 3", 3),
    ],
)
def test_a_formula_means_what_it_does_in_expr(text, expected):
    assert value_of(text) == expected


@pytest.mark.parametrize("text", ["a / 0", "a ** 1e9", "floor(a / 0)"])
def test_what_is_not_finite_is_a_failure(text):
    assert math.isnan(value_of(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a + c", "'c', which is no simulated trigger or known function, at character 5"),
        ("median([a, b])", "'median'"),
        ("(a + b", "lacks a )"),
        ("a b", "goes on where it should end, at character 3"),
        ("a + 'hunter2'", "lacks a number"),
        ("(" * 900 + "a" + ")" * 900, "nested too deeply"),
        ("a" + "**a" * 600, "nested too deeply"),
        ("sum([a,a,a,a]," * 12 + "#" + ")" * 12, "too long"),
        ("a+" * 5000, "longer than 2,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_names_the_place(text, cause):
    with pytest.raises(InvalidInputError) as refusal:
        value_of(text)
    assert cause in str(refusal.value)
    assert "hunter2" not in str(refusal.value)

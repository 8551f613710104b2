import pytest

from aepo.adapters.promql import parse
from aepo.domain.errors import InvalidInputError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sum(lag", r"column 4 .*`\(` is never closed"),
        ("lag > 1 1", "column 9 .*`1` is not expected"),
        ("sum(lag)\n  by topic", "line 2, column 6 .*`topic` is not expected"),
        ("sum(lag) >", "column 11 .*more is expected"),
        ("1 + lagg(x)", "column 5 .*unknown function"),
        ("sum(rate(x)) + rate(y[1m])", "column 5 .*expected type matrix"),
        ("rate(lag[$__interval])", "column 10 .*template's variable"),
        ("lag > {{ .Values.lag }}", "column 8 .*template's variable"),
        ('lag{a="b} > 1', "column 7 .*never closed"),
        ("lag)", "column 4 .*closes nothing"),
        ("(" * 9000 + "1" + ")" * 9000, "column 33 .*nested over 32"),
        ("-" * 9000 + "1", "column 65 .*over 64 operators"),
        ("1" + "^1" * 9000, "over 64 operators"),
        ("x" + "[1m:]" * 3000, "over 64 operators"),
        ("x" * 1_000_000, "over 20,000 characters"),
    ],
    ids=lambda it: it[:30],
)
def test_a_broken_huge_or_deep_query_is_refused_with_its_place(text, message):
    with pytest.raises(InvalidInputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "text", ['x{a="b"} "s3cret"', 'x{a=~"(s3cret"}', 'x{"s3cret" "a"}', "x{a=`s3cret`,,}"]
)
def test_a_message_quotes_no_string(text):
    with pytest.raises(InvalidInputError) as error:
        parse(text)
    assert "s3cret" not in str(error.value)


def test_comments_and_raw_strings_are_read_as_prometheus_reads_them():
    assert parse('x{a=~`b\\."#`} # a ( comment\n> 1') == parse('x{a=~"b\\\\.\\"#"} > 1')


def test_a_pattern_that_would_make_python_backtrack_for_ever_is_quick():
    (_, matcher) = parse('x{a=~"(a+)+b"}').matchers
    assert not matcher.accepts("a" * 200)

"""What the reading of a table may have to say."""

from aepo.application.diagnostics import Code, Severity

_TOP = "at the top of the mapping"
CELL = "{subject}: {cell} "
"""How each code about one cell begins."""
WRONG_ENCODING = (
    f'is in another encoding: save the file as UTF-8, or put, say, encoding = "windows-1252" {_TOP}'
)


def _about_a_cell(control: str, text: str, console: str) -> Code:
    name = f"which-{control.replace('_', '-')}"
    return Code(name, CELL + text, Severity.ERROR, CELL + console, control)


ENCODING = _about_a_cell("encoding", WRONG_ENCODING, "is in another encoding: choose its encoding")
DECIMAL = _about_a_cell(
    "decimal",
    f'could have a decimal mark or a thousands mark: put decimal = "." or decimal = "," {_TOP}',
    "could have a decimal mark or a thousands mark: choose the decimal mark",
)
DAY_FIRST = _about_a_cell(
    "day_first",
    f"could have the day or the month first: put day_first = true or day_first = false {_TOP}",
    "could have the day or the month first: choose which comes first",
)
ZONE = _about_a_cell(
    "timezone",
    f'names its zone by an abbreviation: put, say, timezone = "Asia/Kolkata" {_TOP}',
    "names its zone by an abbreviation: give its time zone",
)
NO_TIMES = Code(
    "no-column-of-times",
    '{subject} has no column {column}: name the column of times with time = "..." at the top of a'
    " mapping",
    console="{subject} has no column {column}: choose its times",
    control="time",
)
NO_MAPPED_COLUMN = Code(
    "no-mapped-column",
    "{subject} has none of the mapping's columns, only {columns}",
    console="{subject} has none of the chosen columns, only {columns}",
    control="files",
)
NO_KNOWN_COLUMN = Code(
    "no-known-column",
    "{subject} needs a {--mapping}: none of its columns has a name that we know ({columns})",
    control="mapping",
)
NO_LISTED_COLUMN = Code(
    "no-listed-column",
    "{subject} has no column {column}, which is one of those listed for {measure}",
    control="measure-{measure}",
)
CLOCK_CHANGE = Code(
    "clock-change",
    "The times of {subject} name no zone, and go {direction} an hour at {when}, when clocks changed"
    ' in {zone}. Give their zone in a {--mapping}, as in version = 3 and timezone = "{zone}".'
    ' If they are UTC, say timezone = "UTC"',
    console="The times of {subject} go {direction} an hour at {when}, when clocks changed in"
    " {zone}: give their time zone",
    control="timezone",
)
COARSE_TIMES = Code(
    "times-too-coarse",
    "{subject} has several values of {measure} at one time, and its times, such as {cell}, have"
    " lost their {lost}, as when a spreadsheet saves them. Export it again with whole times. If"
    " the rows are different series instead, name the column that tells them apart in a mapping's"
    " series = [...] or add_up = [...]",
    control="files",
)
COARSE_COUNTS = Code(
    "counts-too-coarse",
    "{subject} has {measure} rounded to the nearest {step:,.0f}, as in {cell}, which is too coarse"
    ' to subtract. Export it again with every digit: in Grafana, turn off "Formatted data", and in'
    " a spreadsheet, format the column as a number before saving",
    control="files",
)
TOO_LARGE = Code(
    "numbers-too-large",
    "{subject} has {measure} as large as {cell}, and numbers above {largest:.0e} can't be counted"
    " exactly. Subtract one number from all its offsets, or choose another column",
    control="files",
)
SKIPPED = Code("rows-skipped", "Rows of {subject} were skipped: {reasons}.")
UNREAD = Code("cells-unread", "Cells that can't be read count as missing, such as {example}.")
INCOMPLETE = Code("export-incomplete", "{reason}")

"""What every pydantic model here starts from, and how its errors are worded."""

from pydantic import BaseModel, ConfigDict, ValidationError

_LONGEST_QUOTE = 80


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def quoted(value: object) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def first_problem(error: ValidationError) -> str:
    """One line that names the field."""
    problems = error.errors(include_url=False)
    # A misspelt key is also a missing one, and the misspelling is the better clue.
    problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
    field = ".".join(map(str, problem["loc"]))[:_LONGEST_QUOTE]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown key"
    elif problem["type"] not in ("missing", "json_invalid", "value_error"):
        message += f", not {quoted(problem['input'])}"
    return f"{field}: {message}" if field else message


class Message(Schema):
    # Most are only ever documentation, and building them all would slow the start.
    model_config = ConfigDict(strict=True, defer_build=True)

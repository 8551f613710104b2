"""The pipeline's words for a page, which has controls where the commands have flags."""

from collections.abc import Iterable

from aepo.adapters.console.forms.wording import Rewording, reworded

MEASURES = {
    "lag": ("Lag", "Messages not yet committed"),
    "produced": ("Produced", "Messages written to the topic"),
    "consumed": ("Consumed", "Messages committed"),
    "consumers": ("Consumers", "The size of the group"),
    "downstream": ("Downstream call", "How long a message's call took"),
    "wait": ("Measured wait", "Its 99th percentile"),
    "shed": ("Shed", "Messages turned away before the topic"),
}
"""Each measure's title, and what it holds."""

WORDING = (
    Rewording("say how many with --partitions", "say how many", "partitions"),
    Rewording("Give it with --start-delay", "Give yours under Start delay", "start_delay"),
    Rewording("choose one with --group", "export one of them", "group"),
    Rewording("--max-consumers can only", "this can only", "max_consumers"),
    Rewording(
        "map `consumers` to a column, or to a constant",
        "choose its column, or give a number",
        "measure-consumers",
    ),
    Rewording(
        "give the file that holds another, or a --mapping",
        "add the export that holds another, or choose its column",
        "files",
    ),
    Rewording("has none of the mapping's columns", "has none of the chosen columns", "files"),
    Rewording(r"which the mapping gives for (\w+)", r"which is chosen for \1", r"measure-\1"),
)


def for_the_page(sentences: Iterable[str]) -> list[str]:
    return [reworded(sentence, WORDING)[0] for sentence in sentences]

"""The manual holds together: its links lead somewhere, and the README lists every page."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted(ROOT.glob("docs/**/*.md"))
DOCUMENTS = sorted([*ROOT.glob("*.md"), *ROOT.glob("benchmarks/**/*.md"), *PAGES])


def prose(page):
    """Without its fenced code, where a `#` is a comment and not a heading."""
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each relative link, with the file and the anchor that it names."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path if path else page).resolve(), anchor


def broken_links(page):
    return [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", DOCUMENTS, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# It's `here`\n```sh\n# comment\n```\n"
        "[a](#its-here) [b](https://example.org) [c](gone.md) [d](page.md#comment)\n"
    )
    assert broken_links(page) == ["gone.md", "page.md#comment"]


def test_the_readme_lists_every_page():
    listed = {target for _, target, _ in links(ROOT / "README.md")}
    assert [page for page in PAGES if page.resolve() not in listed] == []


def test_the_pages_that_code_names_exist():
    folders = ("domain", "application", "adapters", "entrypoints", "benchmarks", "examples")
    sources = (file for folder in folders for file in (ROOT / folder).rglob("*.py"))
    named = {
        name
        for file in sources
        for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_the_manual_says_that_flink_is_not_modelled():
    assert any("Flink is not modelled" in " ".join(prose(page).split()) for page in PAGES)

"""Holds every code in the product to its wording, without running what finds it."""

import ast
import re
from collections import Counter
from functools import cache
from importlib import import_module
from pathlib import Path
from string import Formatter

from aepo.application.diagnostics import STYLES, Code

ROOT = Path(__file__).parents[1]
LAYERS = ("application", "adapters", "entrypoints")
PYTHONS_FORMATS = re.compile(r",?(\.\d+)?[defg%s]?")


@cache
def sources():
    paths = (path for layer in LAYERS for path in (ROOT / layer).rglob("*.py"))
    return {
        ".".join(("aepo", *path.relative_to(ROOT).with_suffix("").parts)): path.read_text("utf-8")
        for path in paths
    }


@cache
def declared():
    """Each code, by its module and its constant's name."""
    return {
        (module, name): code
        for module, text in sources().items()
        for name in re.findall(r"^(\w+)(?:: \w+)? = Code\(", text, re.MULTILINE)
        if isinstance(code := getattr(import_module(module), name), Code)
    }


def fields(text):
    return [(name, style) for _, name, style, _ in Formatter().parse(text) if name is not None]


def figures_of(code):
    names = {
        re.split(r"[.\[]", name)[0]
        for text in (code.text, code.console, code.control)
        for name, _ in fields(text)
    }
    return {name for name in names if not name.startswith("--")}


@cache
def uses():
    """Each mention of a code: where, the code, and the call if it is called there."""
    names, found = {name for _, name in declared()}, []
    for module, text in sources().items():
        if not names & set(re.findall(r"\b[A-Z_]{2,}\w*", text)):
            continue
        nodes, scope = list(ast.walk(ast.parse(text))), vars(import_module(module))
        calls = {
            node.func.value if getattr(node.func, "attr", "") == "error" else node.func: node
            for node in nodes
            if isinstance(node, ast.Call)
        }
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                code = scope.get(node.id)
            elif isinstance(node, ast.Attribute) and node.attr in names:
                code = getattr(scope.get(getattr(node.value, "id", "")), node.attr, None)
            else:
                continue
            if isinstance(code, Code):
                found.append((f"{module}:{node.lineno}", code, calls.get(node)))
    return found


def test_each_code_is_declared_once_in_lower_case_and_has_a_wording():
    codes = declared().values()
    assert len(codes) > 50
    assert [name for name, count in Counter(it.name for it in codes).items() if count > 1] == []
    assert [it.name for it in codes if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", it.name)] == []
    assert [it.name for it in codes if not it.text.strip()] == []


def test_wordings_use_known_styles():
    assert [
        (code.name, style)
        for code in declared().values()
        for _, style in fields(code.text) + fields(code.console)
        if not (style in STYLES or style.startswith("count ") or PYTHONS_FORMATS.fullmatch(style))
    ] == []


def test_a_flag_is_a_field_so_that_each_front_end_can_name_it_its_own_way():
    texts = (text for code in declared().values() for text in (code.text, code.console))
    assert [text for text in texts if re.search(r"(?<![{\w-])--[a-z]", text)] == []


def test_each_call_gives_every_figure_that_its_wordings_hold():
    calls = [(place, code, call) for place, code, call in uses() if call]
    assert len(calls) > 50
    lacking = {}
    for place, code, call in calls:
        given = {keyword.arg for keyword in call.keywords} | ({"subject"} if call.args else set())
        if None not in given and (missing := figures_of(code) - given):
            lacking[place] = missing
    assert lacking == {}


def test_each_code_is_used():
    assert {code.name for code in declared().values()} == {code.name for _, code, _ in uses()}

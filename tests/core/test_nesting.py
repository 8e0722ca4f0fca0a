"""Which lines need which. Change 10 is author 1's, and change 20 author 2's."""

import ast
import random

import pytest

from taskfence.core.lines import TYPED
from taskfence.core.lines.folding import fold
from taskfence.core.lines.nesting import needed_by, undo_the_unneeded
from taskfence.core.lines.text import Text
from taskfence.core.lines.weave import Weave

F = "def f(x):\n    a\n"


def play(head, *versions):
    weave = Weave.begin(Text(head.encode()))
    for change, text in zip(range(10, 1000, 10), versions, strict=False):
        weave = fold(weave, change, Text(text.encode()), str, TYPED)
    return weave


@pytest.mark.parametrize(
    ("head", "first", "second", "needed"),
    [
        (F, F + "def g():\n    b\n", F + "def g():\n    b\n    c\n", "def g():"),
        (
            F,
            "def f(x):\n    try:\n        a\n",
            "def f(x):\n    try:\n        a\n        b\n",
            "    try:",
        ),
        ("f(a)\n", "f(\n  a,\n)\n", "f(\n  a,\n  b,\n)\n", "f("),
        ("[\n 1\n]\n", "[\n 1,\n 3\n]\n", "[\n 1,\n 2,\n 3\n]\n", " 1,"),
    ],
    ids=["a new function", "a new block", "a wrapped call", "a comma"],
)
def test_a_line_needs_what_it_stands_in(head, first, second, needed):
    weave = play(head, first, second)

    assert [(each.change, each.line) for each in needed_by(weave, {20})] == [(10, needed)]
    assert not needed_by(weave, {10})


@pytest.mark.parametrize(
    "first",
    [
        "def f(x, y):  # Now with y.\n    a\n",
        "def f(\n    x,\n) -> int:\n    a\n",
        F + "    if x:\n        b\n",
        F + "# b\n",
        "def f(x,\n      y):\n    a\n",
        F + "    b('''\nSELECT 1\n''')\n",
    ],
    ids=["a new signature", "wrapped", "a block before it", "a comment", "aligned", "a string"],
)
def test_a_line_in_a_committed_block_needs_nothing(first):
    assert not needed_by(play(F, first, first + "    mine\n"), {20})


@pytest.mark.parametrize(
    ("head", "first", "second"),
    [
        ("test:\n\ta\n", "test: b c:\n\ta\n", "test: b c:\n\tb\n"),
        ("if 'a':\n  'b'\n", 'if "a":\n  "b"\n', 'if "a":\n  "b"\n  mine\n'),
        ("", "f() {\n}\n", "f() {\n}\n/**\n * Text.\n */\n"),
    ],
    ids=["the whole body replaced", "every line reformatted", "a comment after a block"],
)
def test_nor_does_a_line_that_only_seems_to_be_in_a_new_one(head, first, second):
    assert not needed_by(play(head, first, second), {20})


def test_a_new_signature_leaves_a_new_function_whole():
    weave = play("", F, F.replace("x", "x, y"))

    assert not needed_by(weave, {10})
    assert undo_the_unneeded(weave, {20}, str)[0] == {20}


def test_an_opener_that_stays_keeps_its_body():
    weave = play("", F, F.replace("x", "x, y"))

    undone, result = undo_the_unneeded(weave, {10}, str)

    assert not undone and [each.line for each in result.kept] == ["    a"]
    assert result.weave.text() == weave.text()


@pytest.mark.parametrize("seed", range(100))
def test_what_needs_nothing_is_a_program(seed):
    """Each change adds a statement, or a block, after some line and as deep as that allows."""
    dice, lines, versions = random.Random(seed), F.splitlines(), []
    for n in range(6):
        at = dice.randrange(len(lines))
        indent = lines[at][: -len(lines[at].lstrip())] + "    " * lines[at].endswith(":")
        new = dice.choice([[f"s{n}"], [f"if c{n}:", f"    t{n}"]])
        lines[at + 1 : at + 1] = [indent + each for each in new]
        versions.append("".join(f"{each}\n" for each in lines))
    weave = play(F, *versions)

    for change in weave.changes():
        chosen = {change}
        while needed := needed_by(weave, chosen):
            chosen |= {each.change for each in needed}
        assert _blocks(weave.project(chosen)) <= _blocks(weave.text())


def _blocks(text):
    """Each statement's first line, with that of the block that it is in."""
    nodes = (node for node in ast.walk(ast.parse(text.content)) if hasattr(node, "body"))
    return {(_head(node), _head(each)) for node in nodes for each in node.body}


def _head(node):
    return ast.unparse(node).partition("\n")[0]

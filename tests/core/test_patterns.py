"""Matching and overlap, held to an oracle that uses regular expressions and tries every path."""

import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SWEEP

from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.contracts import Project
from taskfence.core.patterns.overlap import OverlapIndex, lies_within, near, witness
from taskfence.core.patterns.syntax import PatternError, Tree, clean
from taskfence.core.records import no_records

NAMES = ["".join(chars) for size in (1, 2, 3) for chars in itertools.product("ab", repeat=size)]
PATHS = [
    "/".join(segments)
    for depth, names in ((1, NAMES), (2, NAMES), (3, NAMES[:6]), (4, NAMES[:3]))
    for segments in itertools.product(names, repeat=depth)
]

globs = st.text("ab*?", min_size=1, max_size=3).filter(lambda text: "**" not in text)
segments = st.one_of(globs, st.sampled_from(["**", "a", "b", "{a,b*}"]))
patterns = st.builds(
    lambda parts, slash: "/".join(parts) + slash,
    st.lists(segments, min_size=1, max_size=3),
    st.sampled_from(["", "", "/"]),
)


def compiled(text, **facts):
    return Tree(**facts).compile(clean(text))


def oracle(text, for_overlap=False):
    """For overlap, `name/` is known to be a folder, so it is not also a file."""
    if "{" in text:
        choices = (text.replace("{a,b*}", choice, 1) for choice in ("a", "b*"))
        return "|".join(oracle(choice, for_overlap) for choice in choices)
    *folders, last = text.rstrip("/").split("/")

    def name(glob):
        return "(?=[^/])" + glob.replace("*", "[^/]*").replace("?", "[^/]")

    head = "".join("([^/]+/)*" if glob == "**" else name(glob) + "/" for glob in folders)
    if last == "**":
        return head + ".+"
    is_wild = "*" in last or "?" in last
    if text.endswith("/") and (is_wild or for_overlap):
        return head + name(last) + "/.+"
    return head + name(last) + ("" if is_wild else "(/.+)?")


def owned(text, for_overlap=False):
    return set(filter(re.compile(oracle(text, for_overlap)).fullmatch, PATHS))


@settings(max_examples=200)
@given(patterns)
def test_matching_agrees_with_the_oracle(text):
    assert set(filter(compiled(text).matches, PATHS)) == owned(text)
    board = Board(compile_board(Project(shared=(text,)), {}, no_records()).get)
    assert set(filter(board.shared_pattern, PATHS)) == owned(text)


@settings(max_examples=1000 if SWEEP else 300)
@given(patterns, patterns)
def test_overlap_is_exact(first, second):
    path = witness(compiled(first), compiled(second))
    assert (path is None) == (witness(compiled(second), compiled(first)) is None)
    if path is None:
        assert not owned(first, True) & owned(second, True)
    else:
        assert re.fullmatch(oracle(first, True), path)
        assert re.fullmatch(oracle(second, True), path)
        assert near([clean(first)], fold_case=False)(clean(second))


@settings(max_examples=300)
@given(patterns.filter(lambda text: "{" not in text), patterns)
def test_a_pattern_within_another_owns_nothing_outside_it(inner, outer):
    assert lies_within(compiled(inner), [compiled(inner)])
    if lies_within(compiled(inner), [compiled(outer)]):
        # A literal counts as a folder here, so only what lies below it must be covered.
        ends_in_literal = not set(inner.split("/")[-1]) & set("*?")
        assert owned(inner.rstrip("/") + "/" if ends_in_literal else inner, True) <= owned(outer)


@given(patterns, st.lists(patterns, max_size=6))
def test_the_index_finds_what_comparing_every_pair_finds(text, others):
    index = OverlapIndex((compiled(other), other) for other in others)
    found = {other for other, _path in index.overlaps(compiled(text), lambda _other: True)}
    assert found == {other for other in others if witness(compiled(text), compiled(other))}


@pytest.mark.parametrize(
    ("first", "second", "path"),
    [
        ("src/**/*.py", "src/**/*.css", None),
        ("src/*/a*", "src/x/*b", "src/x/ab"),
        ("src/api", "src/api2", None),
        ("src/api", "src/**/*.py", "src/api/x.py"),
        ("README.md", "**/*.py", None),
        ("**/conftest.py", "**/*.css", None),
        (".github", "**/*.yml", ".github/x.yml"),
        ("app/[id]", "app/i", None),
        (".?", "?.", None),
        ("Src/API", "src/api", None),
    ],
)
def test_witness(first, second, path):
    assert witness(compiled(first), compiled(second)) == path


def test_patterns_are_near_by_their_plain_folders():
    others = ["Src", "src/{ui,api}/x", "src/api/", "**/*.md", "src/ui/*.py", "docs"]
    assert list(filter(near(["src/api/*.py"], fold_case=True), others)) == others[:4]


def test_what_the_repository_holds_decides_what_a_literal_is():
    kinds = {"Makefile": "file", "conf.d": "folder", "src": "folder"}.get
    python = compiled("**/*.py")
    assert witness(compiled("Makefile", kind_of=kinds), python) is None
    assert witness(compiled("conf.d", kind_of=kinds), python) == "conf.d/x.py"
    assert witness(compiled("src", kind_of=kinds), compiled("*")) is None
    assert witness(compiled("Src/A", fold_case=True), compiled("src/a", fold_case=True)) == "src/a"


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        (".\\src\\api\\", "src/api/"),
        (" /src//api ", "src/api"),
        ("cafe\u0301", "caf\u00e9"),
        (".", "**"),
        ("{{name}}/x", "{{name}}/x"),
    ],
)
def test_cleaning(typed, tidy):
    assert clean(typed) == tidy


def test_braces_nest_and_may_hold_spaces():
    pattern = compiled("src/{api, ui/{a,b}}.py")
    paths = ["src/api.py", "src/ui/a.py", "src/ui/b.py", "src/ui.py"]
    assert list(map(pattern.matches, paths)) == [True, True, True, False]
    assert compiled("{{name}}/x").matches("{{name}}/x")


@pytest.mark.parametrize(
    "text",
    ["!src", "a/../b", "{..,a}/b", "{a,b", "a}", " ", "{a,b}" * 10, "{a,b}" * 800, "a" * 5000],
)
def test_refused_patterns(text):
    with pytest.raises(PatternError):
        clean(text)

"""Files that a command finds by searching: regular expressions, and when git is asked."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskfence.shell.analysis import analyze
from taskfence.shell.regexes import EXTENDED, required_text, search

ATOMS = st.sampled_from(["a", "b", "/", ".", r"\.", "[ab]", "[^a]", "(a|b/)", "(ab)"])
PIECES = st.tuples(ATOMS, st.sampled_from(["", "", "*", "+", "?"])).map("".join)
BRANCHES = st.tuples(
    st.sampled_from(["", "^"]),
    st.lists(PIECES, max_size=4).map("".join),
    st.sampled_from(["", "$"]),
).map("".join)
REGEXES = st.lists(BRANCHES, min_size=1, max_size=2).map("|".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(REGEXES, st.text("ab./", max_size=6))
def test_regexes_mean_what_they_do_in_re(regex, text):
    is_match = bool(re.search(regex, text))
    assert search(regex, EXTENDED, text) == is_match
    assert required_text(regex) in text or not is_match


@pytest.mark.parametrize("regex", ["a{2}", r"\w", "((a))", "a^b", "[[:digit:]]", "[a", "*a"])
def test_a_regex_beyond_the_simple_kind_is_not_guessed_at(regex):
    with pytest.raises(ValueError):
        search(regex, EXTENDED, "aa")


@pytest.mark.parametrize(
    ("command", "questions"),
    [
        ("git ls-files | xargs wc -l; grep -rl x .; echo $(git diff --name-only)", 0),
        ("for f in $(git ls-files); do head $f; done", 0),
        ("git ls-files | head; make", 0),
        ("git grep -l -Oless x | xargs rm", 0),
        ("make && git diff --name-only | xargs rm", 0),
        ("git ls-files | xargs rm", 1),
        ("for n in {1..99}; do git ls-files $n | xargs rm; done", 8),
    ],
)
def test_git_is_asked_only_when_its_answer_decides_what_is_written(root, command, questions):
    asked = []
    analyze(command, str(root), {}, lambda _folder, args: asked.append(args))
    assert len(asked) == questions


def test_ripgrep_skips_hidden_files(effects_of, root):
    def written(command):
        return [write.path for write in effects_of(command).writes]

    assert written("rg -lF build | xargs rm") == []
    assert written("rg -lF --hidden build | xargs rm") == [f"{root}/.gitignore"]
    assert written("rg -lF -g '*.js' TODO src | xargs rm") == [f"{root}/src/ui/app.js"]

"""What a change took from an author, and putting that back among whatever was written since."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskfence.core.lines import folding, losing, mending
from taskfence.core.lines.returning import with_authors_back
from taskfence.core.lines.text import EXECUTABLE, Text
from taskfence.core.lines.weave import Count, Weave

VICTIM = 1
HEAD = "import os\n\nretries = 3\ntimeout = 10\n\n\ndef main():\n    run()\n    return 0\n"
TUNED = HEAD.replace("10", "30")
MINE, THEIRS = "\n\ndef mine():\n    return 1\n", "\n\ndef theirs():\n    return 1\n"


def file(content):
    return Text(content.encode()) if isinstance(content, str) else content


def harm(head, before, after, is_blind=False, is_wanted=True):
    weave = folding.fold(Weave.begin(file(head)), VICTIM, file(before), str)
    work = losing.exposed_in(weave, lambda change, _line: change == VICTIM, str)
    return losing.harm_of(file(before), file(after), work, is_blind=is_blind, is_wanted=is_wanted)


def mended(head, before, after, present, **how):
    damage = harm(head, before, after, **how).damage
    assert not mending.is_mended(file(before), damage, file(present))
    result = mending.put_back(file(before), damage, file(present)).text
    assert mending.is_mended(file(before), damage, result)
    return result


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (TUNED, HEAD.replace("3", "5"), TUNED.replace("= 3\n", "= 5\n")),
        (TUNED, HEAD + THEIRS, TUNED + THEIRS),
        (HEAD + MINE, HEAD + THEIRS, HEAD + MINE + THEIRS),
        (HEAD.replace("import os\n", ""), HEAD + THEIRS, HEAD.replace("import os\n", "") + THEIRS),
        (HEAD.replace("= 3", "= -3"), HEAD, HEAD.replace("= 3", "= -3")),
        (HEAD.replace("    return", "return"), HEAD, HEAD.replace("    return", "return")),
        (TUNED, None, TUNED),
        (TUNED, "", TUNED),
        (TUNED.replace("\n", "\r\n"), HEAD + THEIRS, TUNED + THEIRS),
        (HEAD + "last", HEAD, HEAD + "last"),
        (None, HEAD, None),
        (Text(HEAD.encode(), EXECUTABLE), HEAD, Text(HEAD.encode(), EXECUTABLE)),
        (Text(b"\0mine"), Text(b"\0theirs"), Text(b"\0mine")),
    ],
)
def test_the_lines_come_back_and_the_change_stays(before, after, expected):
    assert mended(HEAD, before, after, after) == file(expected)


def test_a_changed_line_counts_once():
    assert harm(HEAD, TUNED + MINE, HEAD).count == 3


def test_two_lines_for_one_place_both_stay_and_are_pointed_out():
    after = HEAD.replace("10", "20")
    found = mending.put_back(file(TUNED), harm(HEAD, TUNED, after).damage, file(after))
    assert found.text == file(HEAD.replace("timeout = 10", "timeout = 30\ntimeout = 20"))
    assert found.seams == [4]


def test_an_edit_is_taken_back_only_where_it_touched_the_victims_lines():
    after = HEAD.replace("10", "20").replace("3", "4") + THEIRS
    expected = TUNED.replace("= 3\n", "= 4\n") + THEIRS
    assert mended(HEAD, TUNED, after, after, is_wanted=False) == file(expected)


def test_a_wrecked_file_comes_back_whole_with_what_was_added_since():
    found = mended(HEAD, TUNED, "junk\n\n", "junk\n\nlater\n", is_blind=True, is_wanted=False)
    assert found == file(TUNED + "later\n")


def test_a_binary_file_that_has_changed_since_is_left_alone():
    damage = harm(None, Text(b"\0a"), Text(b"\0b")).damage
    with pytest.raises(mending.CannotJoin):
        mending.put_back(Text(b"\0a"), damage, Text(b"\0c"))


@pytest.mark.parametrize(
    ("after", "is_blind"),
    [
        ('from a import c, b\nx = f("one", 2)\ny = 2\nz = 3\n', False),
        ('y = 2\nfrom a import c, b\nx = f(\n    "one",\n    2,\n)\n', False),
        ('from a import b, c\n\nx = f(\n    "one", 2\n)\ny = (2);\n', True),
    ],
)
def test_a_new_layout_is_no_loss(after, is_blind):
    before = "from a import c, b\nx=f('one',2)\ny = 2\n"
    assert harm("x = 0\n", before, after, is_blind) is None


@pytest.mark.parametrize(("mine", "theirs"), [("<", ">"), ("==", "!="), ("+", "/"), ("+", "-")])
def test_a_script_that_changes_an_operator_is_no_formatter(mine, theirs):
    before, after = (f"{HEAD}x = a {each} b\n" for each in (mine, theirs))
    assert mended(HEAD, before, after, after, is_blind=True, is_wanted=False) == file(before)


@pytest.mark.parametrize("since", ["", THEIRS])
@pytest.mark.parametrize(
    ("old", "new"), [("= 3", "= -3"), ("10", "1.0"), ("run", "_run"), ("os", "OS")]
)
def test_nor_is_one_that_changes_the_slightest_edit_back(old, new, since):
    before, after = HEAD.replace(old, new), HEAD + since
    found = mended(HEAD, before, after, after, is_blind=True, is_wanted=False)
    assert found == file(before + since)


def test_a_formatter_may_give_a_line_the_layout_that_it_had():
    head = "f(\n    a,\n    b,\n)\n"
    before, after = "f(\n    a,\n    c,\n    b)\n", head.replace("a,", "a,\n    c,")
    assert harm(head, before, after, is_blind=True) is None


FILLERS = st.sampled_from(["", "}", "    pass"])
edit = st.tuples(st.integers(0, 30), st.integers(0, 2), st.lists(FILLERS, max_size=2))
edits = st.lists(edit, max_size=4)


def edited(lines, name, changes, may_drop=lambda _line: True):
    lines = list(lines)
    for number, (at, dropped, fillers) in enumerate(changes):
        at %= len(lines) + 1
        kept = [line for line in lines[at : at + dropped] if not may_drop(line)]
        lines[at : at + dropped] = [f"{name}{number}", *fillers, *kept]
    return lines


@settings(max_examples=200)
@given(edits, edits, edits, st.booleans(), st.booleans(), st.booleans())
def test_lost_lines_return_once_and_nothing_written_since_goes(
    work, damage, since, is_stale, is_blind, is_wanted
):
    def named(lines, *names):
        return [line for line in lines if line.startswith(names)]

    head = [line for number in range(6) for line in (f"head{number}", "}")]
    before = edited(head, "victim", work)
    after = edited(head if is_stale else before, "caller", damage)
    present = edited(after, "later", since, lambda line: not line.startswith("victim"))
    texts = ["".join(f"{line}\n" for line in each) for each in (head, before, after, present)]
    found = harm(*texts[:3], is_blind, is_wanted)
    assert found or named(before, "victim") == named(after, "victim")
    if found:
        result = mending.put_back(file(texts[1]), found.damage, file(texts[3])).text
        lines = result.content.decode().splitlines()
        assert sorted(named(lines, "victim")) == sorted(named(before, "victim"))
        staying = ("later", "caller") if is_wanted else ("later",)
        assert named(lines, *staying) == named(present, *staying)
        assert len(set(named(lines, "head"))) == len(named(lines, "head"))
        assert mending.is_mended(file(texts[1]), found.damage, result)
        if is_stale and not (damage or since):
            assert lines == before


@pytest.mark.parametrize("seed", range(40))
def test_lines_of_head_that_come_back_beside_their_replacement_are_nobodys_work(seed):
    dice, head = random.Random(seed), [b"line %d\n" % n for n in range(8)]
    back = [each for each in head if dice.random() < 0.6]
    own = [b"own a\n", b"own b\n"]
    a, b = sorted(dice.randint(0, len(back)) for _ in own)
    joined = [*back[:a], own[0], *back[a:b], own[1], *back[b:]]
    weave = Weave.begin(Text(b"".join(head)))
    for change, lines in enumerate((own, joined), 1):
        weave = folding.fold(weave, change, Text(b"".join(lines)), str)

    credited = with_authors_back(weave, 2)

    assert (credited.text(), credited.head_lines()) == (weave.text(), weave.head_lines())
    assert credited.work(str) == {"1": Count(added=2, removed=len(head) - len(back))}

import random

import pytest

from taskfence.core.reapplying import reformatted, still_staged


def text(words):
    return "".join(f"{word.strip('_')}\n" for word in words.split()).encode()


@pytest.mark.parametrize(
    ("given", "formatted", "present", "result"),
    [
        ("a x=1 b", "a X=1 b", "a x=1 other b", "a X=1 other b"),
        ("a x=1 y=2", "a X=1 Y=2", "a x=1 other y=2", "a X=1 other Y=2"),
        ("a x=1 b c", "A X=1 b C", "a x=2 b c", "A x=2 b C"),
        ("a x y b", "a xy b", "a x other y b", "a x other y b"),
    ],
)
def test_a_hooks_change_goes_round_what_others_wrote(given, formatted, present, result):
    assert reformatted(text(given), text(formatted), text(present)) == text(result)


def test_a_last_line_keeps_or_gains_its_ending():
    assert reformatted(b"a\r\nb", b"A\r\nb", b"a\r\nb\r\nc") == b"A\r\nb\r\nc"
    assert reformatted(b"a\nb", b"a\nb\n", b"z\na\nb") == b"z\na\nb\n"


@pytest.mark.parametrize(
    ("committed", "staged", "on_disk", "result"),
    [
        ("top mine end", "top other end", "top other mine end", "top other mine end"),
        ("top mine end", "top other end", "top mine other end", "top mine other end"),
        ("top mine end", "top mine other end", "top mine other end", "top mine other end"),
        ("top mine=2 end", "top mine=1 end", "top mine=2 end", "top mine=2 end"),
        ("top mine=2 end", "top mine=1 end", "top mine=2 other end", "top mine=2 end"),
        ("top mine end", "top other=1 end", "top mine other=2 end", "top mine other=1 end"),
        ("top end _ mine", "top end _ other", "top end _ mine _ other", "top end _ mine _ other"),
        ("top mine end", "top end gone", "top mine end", "top mine end gone"),
    ],
)
def test_what_others_staged_stays_and_a_draft_gives_way(committed, staged, on_disk, result):
    assert still_staged(*map(text, ("top end", committed, staged, on_disk))) == text(result)


@pytest.mark.parametrize("seed", range(20))
def test_the_index_ends_with_both_authors_lines(seed):
    chance = random.Random(seed)
    for _ in range(20):
        lines = [(f"line{n}", chance.choice("===aAbB")) for n in range(12)]

        def version(who, lines=lines):
            """Each author added the lines with its small letter, and removed those with its big."""
            kept = "=" + "".join(each if each in who else each.upper() for each in "ab")
            return text(" ".join(line for line, mark in lines if mark in kept))

        result = still_staged(version(""), version("a"), version("b"), version("ab"))

        assert result == version("ab"), lines

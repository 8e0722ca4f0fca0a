"""Taking changes out of the present text. An undo is a change, and can be undone in turn."""

from __future__ import annotations

from taskfence.core.lines import text
from taskfence.core.lines.editing import Rewrite
from taskfence.core.lines.weave import GONE, PRESENT, Stake, Weave
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from taskfence.core.lines.weave import AuthorOf, Line


class Undone(Value):
    weave: Weave
    kept: Sequence[Stake]  # Lines that a later change has built on.


def undo(
    weave: Weave,
    change: int,
    undone: Container[int],
    author_of: AuthorOf,
    spared: Container[int] = (),
) -> Undone:
    """The work of the `spared` changes stays, even where one of the undone had brought it back."""
    lines, kept = list(weave.lines), []
    built_on: set[int] = set()  # What these changes replaced, just above, must stay out.
    for at in reversed(range(len(lines))):
        line = lines[at]
        if not line.marks:
            built_on = set()
            continue
        state = _state_without(line, undone)
        if line.state and line.last_change in built_on:
            built_on = built_on | _bringers(line, undone)
            continue
        if state and (bringers := _bringers(line, undone)) and state == line.state:
            if line.adder in undone and line.text not in text.ENDINGS:
                kept.append(Stake(line.adder, line.state, text.shown(line.text)))
            built_on = bringers if line.last_change not in undone else set()
        elif line.state not in GONE:
            built_on = set()
        owner = line.remover if line.in_head else line.adder if not line.state else 0
        if state != line.state and owner not in spared:
            lines[at] = line.marked(change, state)
    if any(line.in_head and not line.state and text.is_counted(line.text) for line in lines):
        lines = _with_the_file_kept(lines, weave.lines)
    return Undone(_whole(weave.having(lines), change, author_of), kept[::-1])


def _state_without(line: Line, undone: Container[int]) -> int:
    state = line.state
    for mark in reversed(range(len(line.marks))):
        change, left = line.marks[mark]
        if change in undone and left == state:
            state = line.state_before(mark)
    return state


def _bringers(line: Line, undone: Container[int]) -> set[int]:
    return {change for change, state in line.marks if state == PRESENT and change in undone}


def _with_the_file_kept(lines: list[Line], before: Sequence[Line]) -> list[Line]:
    """One who made a deleted file anew cannot delete the lines that others have put back in it."""
    if any(not line.state and line.text.startswith(text.MODE) for line in lines):
        return lines
    pairs = zip(lines, before, strict=True)
    return [old if old.text.startswith(text.MODE) else line for line, old in pairs]


def _whole(weave: Weave, change: int, author_of: AuthorOf) -> Weave:
    """What the remaining lines need, such as the file itself or a newline, becomes their work."""
    present = weave.present_lines()
    whole = text.split(weave.text(), like=present)
    if whole == present:
        return weave
    adders = (line.adder for line in weave.lines if not line.state and text.is_counted(line.text))
    return Rewrite(weave, max(adders, default=0) or change, whole, author_of).applied()

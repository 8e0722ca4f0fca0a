"""Taking changes out of the present text. An undo is a change, and can be undone in turn."""

from __future__ import annotations

from itertools import takewhile

from taskfence.core.lines import text
from taskfence.core.lines.editing import Rewrite
from taskfence.core.lines.weave import CARRIED, GONE, PRESENT, RELAID, VOID, Stake, Weave
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence, Set

    from taskfence.core.lines.weave import AuthorOf, Line

    Layouts = dict[int, set[int]]  # By the change that added some lines, those that relaid them.


class Undone(Value):
    weave: Weave
    kept: Sequence[Stake]  # Lines that a later change has built on.


def undo(
    weave: Weave,
    change: int,
    undone: Set[int],
    author_of: AuthorOf,
    spared: Container[int] = (),
) -> Undone:
    """The work of the `spared` changes stays, even where one of the undone had brought it back.

    It may go back to an earlier layout.
    """
    lines, kept = list(weave.lines), []
    layouts, staying = _layouts(weave, undone)
    built_on: set[int] = set()  # What these changes replaced, just above, must stay out.
    for at in reversed(range(len(lines))):
        line = lines[at]
        if not line.marks:
            built_on = set()
            continue
        going = undone - staying[line.added] if line.added in staying else undone
        state, bringers = _state_without(line, going), _bringers(line, going)
        if line.state and line.last_change in built_on:
            built_on = built_on | bringers
            continue
        if bringers and state == line.state and state not in (PRESENT, RELAID):
            if line.adder in undone and line.text not in text.ENDINGS:
                kept.append(Stake(line.adder, line.state, text.shown(line.text)))
            built_on = bringers if line.last_change not in undone else set()
        elif line.state not in GONE:
            built_on = set()
        owner = line.remover if line.in_head else line.adder if not line.state else 0
        is_swapped = not layouts.get(line.added, set()).isdisjoint(line.carriers)
        if state != line.state and (is_swapped or owner not in spared):
            lines[at] = line.marked(change, RELAID if is_swapped and state == VOID else state)
    if any(line.in_head and not line.state and text.is_counted(line.text) for line in lines):
        lines = _with_the_file_kept(lines, weave.lines)
    return Undone(_whole(weave.having(lines), change, author_of), kept[::-1])


def _layouts(weave: Weave, undone: Set[int]) -> tuple[Layouts, Layouts]:
    """The layouts among the undone, and those of them that stay, since a later change has removed
    one of their lines or laid it out again."""
    layouts: Layouts = {}
    staying: Layouts = {}
    for line in weave.lines:
        if line.state == RELAID and _state_without(line, undone) == PRESENT:
            relayers = (c for c, state in line.marks if state == RELAID and c in undone)
            layouts.setdefault(line.added, set()).update(relayers)
    for line in weave.lines if layouts else ():
        if line.state and line.last_change not in undone and line.added in layouts:
            own_past = takewhile(lambda mark: mark != CARRIED, reversed(line.marks))
            bringers = {change for change, state in own_past if state == PRESENT}
            staying.setdefault(line.added, set()).update(bringers & layouts[line.added])
    return layouts, staying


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

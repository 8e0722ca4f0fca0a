"""Taking changes out of the present text. An undo is a change, and can be undone in turn."""

from __future__ import annotations

from itertools import takewhile

from taskfence.core.lines import text
from taskfence.core.lines.editing import Rewrite
from taskfence.core.lines.weave import CARRIED, GONE, PRESENT, PROPOSED, RELAID, Stake, Weave
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Sequence, Set

    from taskfence.core.lines.weave import AuthorOf, Line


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
    """The work of the `spared` changes stays, even where one of the undone had brought it back."""
    lines, kept, layouts = list(weave.lines), [], _Layouts(weave, undone)
    built_on: set[int] = set()  # What these changes replaced, just above, must stay out.
    for at in reversed(range(len(lines))):
        line = lines[at]
        if not line.marks:
            built_on = set()
            continue
        going = layouts.undone_for(line)
        state, bringers = _state_without(line, going), _bringers(line.marks, going)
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
        if not line.state and state in GONE and layouts.gives_way(line):
            lines[at] = line.marked(change, RELAID)
        elif state != line.state and owner not in spared:
            lines[at] = line.marked(change, state)
    if stake := _in_a_file_that_has_gone(weave, lines):
        return Undone(weave, [stake])
    if any(line.in_head and not line.state and text.is_counted(line.text) for line in lines):
        lines = _with_the_file_kept(lines, weave.lines)
    return Undone(_whole(weave.having(lines), change, author_of), kept[::-1])


def seams(after: Weave, undone: Set[int]) -> list[int]:
    """The numbers of the lines where a proposed undo brings some back beside later work."""
    found, number, latest = [], 0, max(undone, default=0)
    for stretch in after.stretches():
        present = [line for line in stretch if not line.state and text.is_counted(line.text)]
        back = [at for at, line in enumerate(present, 1) if line.last_change == PROPOSED]
        if back and any(line.adder > latest for line in present):
            found.append(number + back[0])
        number += len(present)
    return found


class _Layouts:
    """The undone changes that laid others' lines out anew. For each change that added such lines,
    a layout goes whole. It stays if a later change has removed one of them or laid it out again."""

    def __init__(self, weave: Weave, undone: Set[int]) -> None:
        self._undone = undone
        self._all: dict[int, set[int]] = {}
        self._staying: dict[int, set[int]] = {}
        for line in weave.lines:
            if line.state == RELAID and _state_without(line, undone) == PRESENT:
                self._all.setdefault(line.added, set()).update(undone & {*line.relayers})
        for line in weave.lines if self._all else ():
            if line.state and line.last_change not in undone and line.added in self._all:
                own_past = takewhile(lambda mark: mark != CARRIED, reversed(line.marks))
                staying = _bringers(own_past, self._all[line.added])
                self._staying.setdefault(line.added, set()).update(staying)

    def undone_for(self, line: Line) -> Set[int]:
        staying = self._staying.get(line.added)
        return self._undone - staying if staying else self._undone

    def gives_way(self, line: Line) -> bool:
        """To an earlier layout of itself."""
        return line.added in self._all and not self._all[line.added].isdisjoint(line.carriers)


def _in_a_file_that_has_gone(before: Weave, lines: Sequence[Line]) -> Stake | None:
    """Lines cannot come back alone to a file that a later change has deleted or renamed."""
    if before.present_lines():
        return None
    back = next((line for line in lines if line.adder and not line.state), None)
    files = [line for line in lines if line.is_the_file]
    if not (back and files and all(each.state for each in files)):
        return None
    return Stake(back.added, max(each.last_change for each in files), text.shown(back.text))


def _state_without(line: Line, undone: Container[int]) -> int:
    state = line.state
    for mark in reversed(range(len(line.marks))):
        change, left = line.marks[mark]
        if change in undone and left == state:
            state = line.state_before(mark)
    return state


def _bringers(marks: Iterable[tuple[int, int]], undone: Container[int]) -> set[int]:
    return {change for change, state in marks if state == PRESENT and change in undone}


def _with_the_file_kept(lines: list[Line], before: Sequence[Line]) -> list[Line]:
    """One who made a deleted file anew cannot delete the lines that others have put back in it."""
    if any(not line.state and line.is_the_file for line in lines):
        return lines
    pairs = zip(lines, before, strict=True)
    return [old if old.is_the_file else line for line, old in pairs]


def _whole(weave: Weave, change: int, author_of: AuthorOf) -> Weave:
    """What the remaining lines need, such as the file itself or a newline, becomes their work."""
    present = weave.present_lines()
    whole = text.split(weave.text(), like=present)
    if whole == present:
        return weave
    adders = (line.adder for line in weave.lines if not line.state and text.is_counted(line.text))
    return Rewrite(weave, max(adders, default=0) or change, whole, author_of).applied()

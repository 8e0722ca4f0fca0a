"""A file that is deleted, and turns up under another name, takes its authors along."""

from __future__ import annotations

from collections import Counter

from taskfence.core.lines import alignment, text
from taskfence.core.lines.weave import CARRIED, GONE, NO_CHANGE, PRESENT, VOID, Line, Weave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.core.lines.text import Text
    from taskfence.core.lines.weave import AuthorOf


def is_renamed(source: Weave, deletion: int, arrived: Text) -> bool:
    gone = [line.text for line in _before(source, deletion) if not line.state]
    new = text.split(arrived, like=gone)
    return gone == new or are_alike(gone, new)


def are_alike(one: Iterable[bytes], other: Iterable[bytes]) -> bool:
    """Whether half of the larger file's lines are in both, much as git decides it."""
    old, new = (
        Counter(line for line in lines if text.is_counted(line) and line.strip())
        for lines in (one, other)
    )
    return bool(old) and 2 * (old & new).total() >= max(old.total(), new.total())


def departed(source: Weave, deletion: int) -> Weave:
    """Under the old name, the only work is to have removed HEAD's lines."""
    lines = []
    for line in source.lines:
        state = deletion if line.in_head else VOID
        past = line.marks[:-1] if line.last_change == deletion else line.marks
        marks = line.marks if line.state in GONE else (*past, (deletion, state))
        lines.append(Line(line.text, line.added, line.in_head, marks))
    return source.having(lines)


def work_taken_along(source: Weave, deletion: int) -> set[int]:
    """The changes that had work in the file when it left this name."""
    return source.having(_before(source, deletion)).changes()


def arrived(source: Weave, deletion: int, creation: int) -> Weave:
    """Under the new name, HEAD's lines are the creation's. Undoing that takes every line away."""
    lines = []
    for line in _before(source, deletion):
        if line.state not in GONE:
            added = creation if line.in_head else line.added
            past = ((added, PRESENT), *line.marks) if line.in_head else line.marks
            marks = (*past, CARRIED, (creation, line.state))
            lines.append(Line(line.text, added, False, marks))
    return source.having(lines)


def grafted(weave: Weave, arrival: Weave, creation: int, author_of: AuthorOf) -> Weave:
    """For a name with a past of its own, into which `creation` has been folded as any change is.

    The lines that it brought get the authors that they have in `arrival`, if those are others. The
    file itself is then the one that came, until that is committed or undone.
    """
    came = [line for line in arrival.lines if not line.state]
    places = [at for at, line in enumerate(weave.lines) if not line.state]
    others = {
        places[j]: came[i]
        for i, j in alignment.shared([line.text for line in came], weave.present_lines())
        if weave.lines[places[j]].adder == creation and text.is_counted(came[i].text)
        if author_of(came[i].added) != author_of(creation)
    }
    if not others:
        return weave
    lines = [others.get(at, line) for at, line in enumerate(weave.lines)]
    file = lines[at := places[0]]
    # Where HEAD has the name, the move alone must not amount to deleting it.
    added = creation if weave.head_lines() else came[0].added
    marks = ((added, PRESENT), CARRIED, (creation, PRESENT))
    lines[at : at + 1] = [file.marked(creation, creation), Line(file.text, added, False, marks)]
    return weave.having(lines)


def fillers(weave: Weave, creation: int) -> set[int]:
    """The changes that brought all that a file holds, where `creation` moved it over HEAD's."""
    counted = (line for line in weave.lines if not line.state and text.is_counted(line.text))
    adders = {line.adder for line in counted if any(c == creation for c, _ in line.marks)}
    return adders - {NO_CHANGE} if weave.head_lines() and creation not in adders else set()


def _before(source: Weave, deletion: int) -> list[Line]:
    """It may have left a line void, or given its removal back to an earlier remover."""
    lines = []
    for line in source.lines:
        changes = [change for change, _ in line.marks]
        if deletion in changes:
            marks = line.marks[: changes.index(deletion)]
            lines.append(Line(line.text, line.added, line.in_head, marks))
        elif line.state and line.last_change < deletion:
            lines.append(line)
    return lines

"""Moving a file's lines onto another HEAD. What that has is no longer work. The rest follows."""

from __future__ import annotations

from itertools import combinations

from taskfence.core.lines import alignment, text
from taskfence.core.lines.weave import GONE, NO_CHANGE, PRESENT, PROPOSED, UNKNOWN, VOID, Line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator, Sequence

    from taskfence.core.lines.alignment import Hunk
    from taskfence.core.lines.text import Text
    from taskfence.core.lines.weave import AuthorOf, Weave

_MOST_COMBINED = 5


def move(weave: Weave, head: Text | None, author_of: AuthorOf) -> Weave:
    """The present text stays. A difference from `head` that no change explains is `UNKNOWN`'s."""
    new = text.split(head, like=weave.present_lines())
    if new == weave.head_lines():
        return weave
    return _moved(weave, new, *_located(weave, new, author_of), author_of)


def without(
    version: Text, before: Weave, after: Weave, undone: Container[int], author_of: AuthorOf
) -> Text | None:
    """Another version of the file, such as the staged one, less the `undone` changes.

    `before` and `after` are the file's lines on each side of that proposed undo.
    """
    if version == before.text():
        return after.text()
    theirs = text.split(version, like=before.present_lines())
    found, _ = _located(after, theirs, author_of)
    lines: list[bytes] = []
    done = 0
    for at, line in enumerate(after.lines):
        is_undone = line.last_change == PROPOSED or _was_changed_back(line, undone)
        if at in found:
            lines += theirs[done : found[at] + (not is_undone or not line.state)]
            done = found[at] + 1
        elif is_undone and line.in_head and not line.state:
            lines.append(line.text)
    lines += theirs[done:]
    has_mode = any(each.startswith(text.MODE) for each in lines)
    return text.join(lines) if has_mode or any(map(text.is_counted, lines)) else None


def _was_changed_back(line: Line, undone: Container[int]) -> bool:
    """Whether the undone changes had added or removed it, and that is over by now."""
    if line.in_head:
        return not line.state and any(change in undone for change, _ in line.marks)
    return line.added in undone and (line.state in GONE or line.state in undone)


def unexplained(weave: Weave) -> int:
    return sum(UNKNOWN in (line.adder, line.state) for line in weave.lines if line.marks)


def _located(
    weave: Weave, new: Sequence[bytes], author_of: AuthorOf
) -> tuple[dict[int, int], set[int]]:
    """Where `new` has each of the weave's lines, and the changes that it has any part of."""
    for committed in _likely_commits(weave, author_of):
        chosen = weave.chosen(committed)
        if [weave.lines[at].text for at in chosen] == new:
            return dict(zip(chosen, range(len(new)), strict=True)), committed
    found = _found_in(weave.lines, new)
    entered = (weave.lines[at] for at in found)
    left = (line for at, line in enumerate(weave.lines) if line.in_head and at not in found)
    return found, ({line.adder for line in entered} | {line.state for line in left}) - {NO_CHANGE}


def _likely_commits(weave: Weave, author_of: AuthorOf) -> Iterator[set[int]]:
    """Everything, the latest change as after a pull, or some authors' work. Lines that look alike
    cannot mislead these guesses."""
    every = weave.changes()
    yield every
    yield {max(every, default=UNKNOWN)}
    by_author: dict[object, set[int]] = {}
    for change in sorted(every):
        by_author.setdefault(author_of(change), set()).add(change)
    for size in range(1, len(by_author) if len(by_author) <= _MOST_COMBINED else 2):
        for some in combinations(by_author.values(), size):
            yield set().union(*some)


def _found_in(lines: Sequence[Line], new: Sequence[bytes]) -> dict[int, int]:
    places = [at for at, line in enumerate(lines) if line.in_head or not line.state]
    old = [lines[at].text for at in places]

    def cost(hunk: Hunk) -> tuple[int, ...]:
        passed_over = [lines[places[i]] for i in hunk.old]
        unexplained = sum(line.in_head and not line.state for line in passed_over)
        return unexplained, len({line.adder or line.state for line in passed_over})

    hunks = alignment.best_placed(old, new, cost)
    found = {places[i]: j for i, j in alignment.pairs(hunks, len(old))}
    for hunk in (each for each in hunks if each.new):  # An earlier version may have been staged.
        start = places[hunk.old.start - 1] + 1 if hunk.old.start else 0
        span = range(start, places[hunk.old.stop] if hunk.old.stop < len(old) else len(lines))
        same = alignment.shared([lines[at].text for at in span], [new[j] for j in hunk.new])
        found.update((span[i], hunk.new[j]) for i, j in same)
    return found


def _moved(
    weave: Weave,
    new: Sequence[bytes],
    found: dict[int, int],
    committed: set[int],
    author_of: AuthorOf,
) -> Weave:
    def missing(texts: Sequence[bytes]) -> list[Line]:
        return [Line(each, NO_CHANGE, True, ((UNKNOWN, UNKNOWN),)) for each in texts]

    def is_built_over(line: Line) -> bool:
        return bool(line.remover and committed.intersection((line.added, line.state)))

    work = ((at, line) for at, line in enumerate(weave.lines) if not line.in_head)
    done_with = (line for at, line in work if at in found or is_built_over(line))
    latest_carrier = max((change for line in done_with for change in line.carriers), default=0)
    lines: list[Line] = []
    done = 0
    for at, line in enumerate(weave.lines):
        if at in found:
            lines += missing(new[done : found[at]])
            lines.append(line if line.in_head else _into_head(line))
            done = found[at] + 1
        elif line.in_head:
            lines.append(_out_of_head(line))
        elif not is_built_over(line):
            lines.append(_settled(line, latest_carrier) if latest_carrier else line)
        elif author_of(line.added) != author_of(line.state):  # Its author may yet get it back.
            past = ((line.added, PRESENT), (NO_CHANGE, VOID))
            lines.append(Line(line.text, line.added, False, past))
    return weave.having([*lines, *missing(new[done:])])


def _settled(line: Line, latest: int) -> Line:
    """HEAD has lines as that formatter or rename left them, so no undo may bring the old ones."""
    settled = {each for each in (*line.carriers, *line.relayers) if each <= latest} - {line.added}
    marks = tuple((NO_CHANGE if change in settled else change, s) for change, s in line.marks)
    return Line(line.text, line.added, False, marks)


def _into_head(line: Line) -> Line:
    if not line.state:
        return Line(line.text, line.added, True)
    takers = (change for change, state in reversed(line.marks) if change and state)
    remover = line.remover or next(takers, UNKNOWN)
    return Line(line.text, line.added, True, ((remover, remover),))


def _out_of_head(line: Line) -> Line:
    """A removal that is committed keeps its author, for the day that a reset takes that back."""
    if line.state:
        return Line(line.text, NO_CHANGE, False, ((line.state, VOID),))
    added = line.added or UNKNOWN
    return Line(line.text, added, False, ((added, PRESENT),))

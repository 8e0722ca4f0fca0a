"""One file's lines, past and present, in one order, each with the changes that touched it."""

from __future__ import annotations

import zlib
from collections import defaultdict
from functools import cached_property
from itertools import chain, dropwhile, groupby
from operator import attrgetter

from taskfence.core.lines import text
from taskfence.core.lines.text import Text
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable, Iterator, Sequence

    AuthorOf = Callable[[int], object]
    Past = tuple[int, bool, tuple[tuple[int, int], ...]]  # As `_past` gives it.

# Recorded changes count from 1. These two stand for what has no record.
UNKNOWN, PROPOSED = -3, -4
NO_CHANGE = 0

# A line's state is one of these, or the change that removed it. The last two are nobody's work: the
# line was undone or discarded, or it lives on in another layout.
PRESENT, VOID, RELAID = 0, -1, -2
GONE = (VOID, RELAID)
# This mark stands before that of a change which only carried the line here.
CARRIED = (NO_CHANGE, VOID)

_MOST_MARKS = 12

_past = attrgetter("added", "in_head", "marks")


class Line:
    """Never changed once made. `marks` are its past: each a change, and the state that it left."""

    __slots__ = ("added", "in_head", "marks", "state", "text")

    def __init__(
        self, text: bytes, added: int, in_head: bool, marks: tuple[tuple[int, int], ...] = ()
    ) -> None:
        self.text = text
        self.added = added  # Kept after a commit, for the day that a reset takes that back.
        self.in_head = in_head
        self.marks = marks
        self.state = marks[-1][1] if marks else PRESENT

    def marked(self, change: int, state: int) -> Line:
        marks = self.marks if len(self.marks) < _MOST_MARKS else self.marks[:1] + self.marks[3:]
        return Line(self.text, self.added, self.in_head, (*marks, (change, state)))

    def state_before(self, mark: int) -> int:
        return self.marks[mark - 1][1] if mark else PRESENT if self.in_head else VOID

    @property
    def is_the_file(self) -> bool:
        """Whether it stands for the file's being there, and for its mode."""
        return self.text.startswith(text.MODE)

    @property
    def last_change(self) -> int:
        return self.marks[-1][0] if self.marks else NO_CHANGE

    @property
    def carriers(self) -> list[int]:
        """The changes that brought it here from another layout or another file."""
        since = dropwhile(lambda mark: mark != CARRIED and mark[1] != RELAID, self.marks)
        return [change for change, state in since if state == PRESENT]

    @property
    def was_only_moved(self) -> bool:
        """Whether HEAD has it under the file's old name, so that its adder did not write it."""
        return self.added in self.carriers and text.is_counted(self.text)

    @property
    def relayers(self) -> list[int]:
        """The changes that replaced it with another layout."""
        return [change for change, state in self.marks if state == RELAID]

    @property
    def former_state(self) -> int:
        return self.state_before(max(len(self.marks) - 1, 0))

    @property
    def adder(self) -> int:
        """The change whose work it is to have added it, if any."""
        return NO_CHANGE if self.in_head or self.state in GONE else self.added

    @property
    def remover(self) -> int:
        return NO_CHANGE if self.state in GONE else self.state


class Stake(Value):
    """A line of `change`'s work, and the change that took it out or relies on it."""

    change: int
    by: int
    line: str
    is_removal: bool = False  # Its work was to remove this line.


class Count(Value):
    added: int = 0
    removed: int = 0


class Weave:
    """Never changed once made. Changes up to `horizon` can no longer be undone one by one."""

    _present: Sequence[bytes] | None = None
    _head: Sequence[bytes] | None = None

    def __init__(self, lines: Sequence[Line], horizon: int = 0) -> None:
        self.lines = lines
        self.horizon = horizon

    @classmethod
    def begin(cls, head: Text | None) -> Weave:
        return cls([Line(each, NO_CHANGE, True) for each in text.split(head)])

    def having(self, lines: Sequence[Line]) -> Weave:
        return Weave(lines, self.horizon)

    def edited(self, lines: Sequence[Line], present: Sequence[bytes]) -> Weave:
        """As `having`, for a caller that knows the present lines and has left HEAD's alone."""
        weave = self.having(lines)
        weave._present, weave._head = present, self._head
        return weave

    def present_lines(self) -> Sequence[bytes]:
        if self._present is None:
            self._present = [line.text for line in self.lines if not line.state]
        return self._present

    def head_lines(self) -> Sequence[bytes]:
        if self._head is None:
            self._head = [line.text for line in self.lines if line.in_head]
        return self._head

    def text(self) -> Text | None:
        return self._joined([line for line in self.lines if not line.state])

    def mode(self) -> int:
        """The present one, or that of a file which is made anew."""
        return next(_modes(line for line in self.lines if not line.state), text.REGULAR)

    def is_whole(self) -> bool:
        """Whether it has been a binary file or a link, which is all one line."""
        facts = (each for texts in self._groups.values() for each in _facts(texts))
        return any(each.startswith(text.WHOLE) for each in facts)

    def came_by(self, change: int) -> bool:
        """Whether the file is the one that this change brought, whatever mode it has had since."""
        modes = [line for line in self.lines if line.is_the_file and not line.in_head]
        lasting = {PRESENT, *(line.added for line in modes if not line.state)}
        return any(change in dict(line.marks) for line in modes if line.state in lasting)

    def stretches(self) -> Iterator[list[Line]]:
        """All lines, in runs: by turns those of HEAD that are present, and the rest."""
        runs = groupby(self.lines, lambda line: line.in_head and not line.state)
        return (list(run) for _, run in runs)

    def project(self, changes: Container[int]) -> Text | None:
        """HEAD with these changes alone."""
        return self._joined([self.lines[at] for at in self.chosen(changes)])

    def chosen(self, changes: Container[int]) -> list[int]:
        return [
            at
            for at, line in enumerate(self.lines)
            if (line.in_head or (line.adder in changes and not _is_settled(line)))
            and line.state not in changes
        ]

    def changes(self) -> set[int]:
        """Those that still added or removed something."""
        touched = [line for line in self._groups if line.marks]
        return {change for line in touched for change in (line.adder, line.remover) if change}

    def committed(self) -> set[int]:
        """Those that added a line which HEAD has, or removed one which it has lost."""
        added = {line.added for line in self._groups if line.in_head}
        lost = (line for line in self._groups if not (line.in_head or line.added))
        return (added | {line.marks[0][0] for line in lost if line.marks}) - {NO_CHANGE}

    def remembered(self) -> set[int]:
        """Those that it knows anything of."""
        marked = {number for line in self._groups for mark in line.marks for number in mark}
        return (marked | {line.added for line in self._groups}) - {NO_CHANGE, *GONE}

    def items(self, author_of: AuthorOf) -> Iterator[tuple[object, bytes, bool]]:
        """All work: an author, a line, and whether it removed that line or added it."""
        for author, texts, is_removal in self._groups_of_work(author_of):
            yield from ((author, each, is_removal) for each in texts)

    def authors(self, author_of: AuthorOf) -> set[object]:
        """Those who have any work."""
        return {author for author, _, _ in self._groups_of_work(author_of)}

    def work(self, author_of: AuthorOf) -> dict[object, Count]:
        """Of each author who has any."""
        counts: dict[object, Count] = {}
        for author, texts, is_removal in self._groups_of_work(author_of):
            count = counts.setdefault(author, Count())
            counted = len(texts) - sum(not text.is_counted(each) for each in _facts(texts))
            if is_removal:
                count.removed += counted
            else:
                count.added += counted
        return counts

    def builds_on(self, changes: Container[int], author_of: AuthorOf) -> list[Stake]:
        """Other changes' lines that these changed or removed. A binary file ties all together."""
        stakes = [
            Stake(line.adder, line.state, text.shown(line.text))
            for line in self.lines
            if line.state in changes and line.adder and line.adder not in changes
            if line.text not in text.ENDINGS and not _is_settled(line)
        ]
        wholes = (line for line in self.lines if line.text.startswith(text.WHOLE))
        whole = next(filter(_is_work, wholes), None)
        if whole and not stakes:
            lasting = [line for line in self.lines if not _is_spent(line, author_of)]
            every = sorted(self.having(lasting).changes())
            ours = [change for change in every if change in changes][:1]
            others = [change for change in every if change not in changes]
            return [Stake(other, by, text.shown(whole.text)) for by in ours for other in others]
        return stakes

    def built_on_by(self, changes: Container[int]) -> set[int]:
        """The other changes that changed or removed lines which these added."""
        added = (line for line in self.lines if line.state and line.adder in changes)
        removers = (line.remover for line in added if text.is_counted(line.text))
        return {each for each in removers if each and each not in changes}

    def taken_out_by(self, change: int) -> list[Stake]:
        """The added lines that the latest change dropped, and the removed ones that it put back."""
        stakes = []
        for line in self.lines:
            if not line.marks or line.marks[-1][0] != change or line.text in text.ENDINGS:
                continue
            before = line.former_state
            if before == PRESENT and line.state not in (PRESENT, RELAID) and not line.in_head:
                if not line.was_only_moved:
                    stakes.append(Stake(line.added, change, text.shown(line.text)))
            elif before not in (PRESENT, *GONE) and line.state == PRESENT and line.in_head:
                # Once a file has been made and deleted anew, its first deleter cannot keep it out.
                is_still_its_doing = line.marks[-2][0] == before
                if text.is_counted(line.text) or is_still_its_doing:
                    stakes.append(Stake(before, change, text.shown(line.text), is_removal=True))
        return stakes

    def trimmed(self, author_of: AuthorOf, most_lines: int, changes_kept: int) -> Weave:
        """Without the oldest lines that are nobody's work, once there are too many."""
        if len(self.lines) <= most_lines:
            return self
        spent = [line for line in self._groups if _is_spent(line, author_of)]
        ages = [line.last_change for line in spent for _ in self._groups[line]]
        if len(ages) <= most_lines:
            return self
        ages.sort(reverse=True)
        latest = sorted(set(ages))[-changes_kept:]
        horizon = min(ages[most_lines // 2], latest[0] - 1)
        old = {_past(line) for line in spent if line.last_change <= horizon}
        kept = [line for line in self.lines if _past(line) not in old]
        return Weave(kept, max(horizon, self.horizon)) if old else self

    def dump(self) -> bytes:
        """The horizon, a row of numbers for each run of lines with one past, then the lines."""
        runs = [(len(list(run)), past) for past, run in groupby(self.lines, _past)]
        rows = {run: _as_row(*run) for run in set(runs)}  # Most runs are like many others.
        table = b",".join([b"%d" % self.horizon, *(rows[run] for run in runs)])
        return zlib.compress(b"\n".join([table, *(line.text for line in self.lines)]), 1)

    @staticmethod
    def load(stored: bytes) -> Weave:
        return _Loaded(stored)

    def _texts_and_pasts(self) -> Iterable[tuple[bytes, Past]]:
        return zip(map(attrgetter("text"), self.lines), map(_past, self.lines), strict=True)

    @cached_property
    def _groups(self) -> dict[Line, list[bytes]]:
        """The texts with one past, by a line that stands for them all."""
        groups: dict[Past, list[bytes]] = defaultdict(list)
        for each, past in self._texts_and_pasts():
            groups[past].append(each)
        return {Line(texts[0], *past): texts for past, texts in groups.items()}

    def _groups_of_work(self, author_of: AuthorOf) -> Iterator[tuple[object, list[bytes], bool]]:
        """A line that one author added and removed again is no work."""
        for line, texts in self._groups.items():
            if line.marks and not _is_spent(line, author_of):
                if line.adder and (added := _less_markers(texts) if line.state else texts):
                    yield author_of(line.adder), added, False
                if line.remover:
                    yield author_of(line.remover), texts, True

    def _joined(self, chosen: Sequence[Line]) -> Text | None:
        """A file that is deleted, or was never made, is there only for the sake of added lines."""
        if any(_modes(chosen)):
            return text.join([line.text for line in chosen])
        if any(not line.in_head and text.is_counted(line.text) for line in chosen):
            mode = next(_modes(self.lines), text.REGULAR)
            return text.join([line.text for line in chosen], mode)
        return None


class _Loaded(Weave):
    """Its lines are made when they are first needed. Work can be counted without them."""

    def __init__(self, stored: bytes) -> None:
        table, *self._texts = zlib.decompress(stored).split(b"\n")
        horizon, *self._rows = table.split(b",")
        self.horizon = int(horizon)

    @cached_property
    def lines(self) -> Sequence[Line]:  # type: ignore[override]
        found = self._texts_and_pasts()
        return [Line(each, added, in_head, marks) for each, (added, in_head, marks) in found]

    def _texts_and_pasts(self) -> Iterable[tuple[bytes, Past]]:
        runs = {row: _from_row(row) for row in set(self._rows)}  # Most are like many others.
        pasts = chain.from_iterable(map(runs.__getitem__, self._rows))
        return zip(self._texts, pasts, strict=False)


def _is_settled(line: Line) -> bool:
    """A conflict's marker that somebody has removed is nobody's work."""
    return bool(line.state) and text.is_conflict_marker(line.text)


def _less_markers(texts: Iterable[bytes]) -> list[bytes]:
    return [each for each in texts if not text.is_conflict_marker(each)]


def _as_row(length: int, past: Past) -> bytes:
    added, in_head, marks = past
    numbers = (length, added, in_head, *(number for mark in marks for number in mark))
    return b" ".join(b"%d" % number for number in numbers)


def _from_row(row: bytes) -> list[Past]:
    length, added, in_head, *numbers = map(int, row.split())
    return [(added, bool(in_head), tuple(zip(numbers[::2], numbers[1::2], strict=True)))] * length


def _facts(texts: Iterable[bytes]) -> list[bytes]:
    """Those that start with NUL, and so are no line of text. Comparing is the quickest test."""
    return [each for each in texts if each < b"\1" and each]


def _modes(lines: Iterable[Line]) -> Iterator[int]:
    return (text.mode_in(line.text) for line in lines if line.is_the_file)


def _is_work(line: Line) -> bool:
    return bool(line.marks and (line.adder or line.remover))


def _is_spent(line: Line, author_of: AuthorOf) -> bool:
    if line.in_head or not line.state:
        return False
    return line.state in GONE or author_of(line.added) == author_of(line.state)

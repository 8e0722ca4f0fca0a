"""Which of a change's new lines are only another author's lines, laid out anew."""

from __future__ import annotations

from itertools import pairwise

from taskfence.core.lines import FORMATTED, TYPED, alignment, text
from taskfence.core.lines.alignment import Hunk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

_MOST_COMPARISONS = 2500
_ALIKE = 0.3  # The share of their words that two lines must have in common.
_LOOK_AHEAD = 20


class Layout:
    """`owners` has, for each old line, the other author who added it, or None."""

    def __init__(
        self,
        old: Sequence[bytes],
        new: Sequence[bytes],
        owners: Sequence[object],
        manner: str,
    ) -> None:
        self._old, self._new, self._owners = old, new, owners
        self._is_formatter, self._is_typed = manner == FORMATTED, manner == TYPED
        self.relaid: set[int] = set()  # Old lines.
        self.sources: dict[int, int] = {}  # For a new line, the old one whose author it keeps.

    def read(self, hunks: Sequence[Hunk], movable: set[int]) -> None:
        """`movable` are old lines that keep their author wherever they turn up."""
        rest = [left for hunk in hunks for left in self._read_respaced(hunk)]
        only_spacing = not any(any(self._keys(hunk)[0] + self._keys(hunk)[1]) for hunk in rest)
        moved = self._read_moved(
            rest, movable if self._is_typed else movable | self._only_moved(rest)
        )
        for hunk in rest:
            for piece in pieces(hunk, self._old, self._new) if self._is_formatter else [hunk]:
                old_keys, new_keys = self._keys(piece)
                if piece.old and (self._is_formatter or not any(old_keys + new_keys)):
                    self._keep(piece.old, [j for j in piece.new if j not in moved])
                elif not any(old_keys + new_keys) and (only_spacing or self._is_formatter):
                    self._join_neighbour(piece)

    def _key(self, line: bytes) -> bytes:
        """A formatter also changes quotes, commas and brackets."""
        return b"".join(text.words(line) if self._is_formatter else line.split())

    def _keys(self, hunk: Hunk) -> tuple[list[bytes], list[bytes]]:
        old = [self._key(self._old[i]) for i in hunk.old]
        return old, [self._key(self._new[j]) for j in hunk.new]

    def _keep(self, old: Sequence[int], new: Sequence[int]) -> None:
        """Lines of several authors that are run together become the changer's."""
        owners = {self._owners[i] for i in old}
        is_text = all(self._old[i][:1] != b"\0" for i in old) or self._is_formatter
        if len(owners) == 1 and None not in owners and is_text:
            self.relaid.update(old)
            self.sources.update(dict.fromkeys(new, old[0]))

    def _read_respaced(self, hunk: Hunk) -> Iterator[Hunk]:
        """Yields the parts of the hunk that differ in more than layout."""
        old, new = self._keys(hunk)
        i, j = hunk.old.start, hunk.new.start
        for same in same_but_for_breaks(old, new):
            start, new_start = hunk.old[same.old.start], hunk.new[same.new.start]
            if start > i or new_start > j:
                yield Hunk(range(i, start), range(j, new_start))
            i, j = start + len(same.old), new_start + len(same.new)
            self._keep(range(start, i), range(new_start, j))
        if i < hunk.old.stop or j < hunk.new.stop:
            yield Hunk(range(i, hunk.old.stop), range(j, hunk.new.stop))

    def _only_moved(self, hunks: Sequence[Hunk]) -> set[int]:
        """The lines of each author whose lines only change places, as when imports are sorted.

        Among new lines one may be alike by chance. And one that moves with a block of somebody
        else's makes no sense in its new place without that.
        """
        old = {i: key for hunk in hunks for i in hunk.old if (key := self._key(self._old[i]))}
        known, landed = set(old.values()), list[bytes]()
        for hunk in hunks:
            if known.issuperset(keys := list(filter(None, self._keys(hunk)[1]))):
                landed += [*keys, b""]
        owners, arrived, neighbours = self._owners, set(landed), set(pairwise(landed))
        unmoved = {None} | {owners[i] for i in old if old[i] not in arrived}
        for i, below in pairwise(old):
            if owners[i] != owners[below] and (old[i], old[below]) in neighbours:
                unmoved |= {owners[i], owners[below]}
        movers = {owners[i] for i in old} - unmoved
        return {i for hunk in hunks for i in hunk.old if owners[i] in movers}

    def _read_moved(self, hunks: Sequence[Hunk], movable: set[int]) -> set[int]:
        leaving: dict[bytes, list[int]] = {}
        for i in (i for hunk in hunks for i in hunk.old):
            key = self._key(self._old[i])
            if i in movable or (self._is_formatter and key):
                leaving.setdefault(key, []).append(i)
        moved = set()
        for j in (j for hunk in hunks for j in hunk.new) if leaving else ():
            if places := leaving.get(self._key(self._new[j])):
                self._keep([places.pop(0)], [j])
                moved.add(j)
        return moved

    def _join_neighbour(self, wordless: Hunk) -> None:
        """A bracket ends what is above it. A blank line may as well go with what is below."""
        above, below = wordless.old.start - 1, wordless.old.start
        is_blank = not any(self._new[j].strip() for j in wordless.new)
        for i in (above, below) if is_blank else (above,):
            if 0 <= i < len(self._old) and self._owners[i] is not None:
                self.sources.update(dict.fromkeys(wordless.new, i))
                return


def by_manner(
    hunks: Sequence[Hunk], old: Sequence[bytes], new: Sequence[bytes], manner: str
) -> Mapping[str, Sequence[Hunk]]:
    """A formatter that no call named, as behind `make` or in an editor, is known by its result.

    Beside other changes, a bracket alone may belong to one of those.
    """
    if manner in (TYPED, FORMATTED):
        return {manner: hunks}
    sides = [(old[h.old.start : h.old.stop], new[h.new.start : h.new.stop]) for h in hunks]
    are_formatted = [_is_reformatted(*each) for each in sides]
    if all(are_formatted):
        return {FORMATTED: hunks}
    found: dict[str, list[Hunk]] = {manner: [], FORMATTED: []}
    for hunk, (before, _), is_formatted in zip(hunks, sides, are_formatted, strict=True):
        found[FORMATTED if is_formatted and any(map(text.words, before)) else manner].append(hunk)
    return found


def _is_reformatted(before: Sequence[bytes], after: Sequence[bytes]) -> bool:
    """Brackets and inner commas mean something, unless they come or go with line breaks."""
    old, new = ([_plain(line) for line in side if line.strip()] for side in (before, after))
    if len(old) == len(new) and all(map(_is_same_or_ended, old, new)):
        return True
    free = b",;()\\" if len(old) != len(new) else b""
    return b"".join(old).translate(None, free) == b"".join(new).translate(None, free)


def _plain(line: bytes) -> bytes:
    """With no spaces, and one kind of quotes. Around a `$`, a shell tells them apart."""
    return b"".join((line if b"$" in line else line.replace(b"'", b'"')).split())


def _is_same_or_ended(old: bytes, new: bytes) -> bool:
    return new in (old, old + b",", old + b";")


def same_but_for_breaks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[Hunk]:
    """In order, the smallest runs of lines that read the same when each run is joined."""
    i = j = 0
    same_lines = [(x, y) for x, y in alignment.shared(old, new) if old[x]]
    for end, new_end in (*same_lines, (len(old), len(new))):
        while i < end:
            starts = range(j, min(new_end, j + _LOOK_AHEAD)) if old[i] else ()
            runs = (_run_from(old, new, Hunk(range(i, end), range(y, new_end))) for y in starts)
            if run := next(filter(None, runs), None):
                yield run
                i, j = run.old.stop, run.new.stop
            else:
                i += 1
        if end < len(old):
            yield Hunk(range(end, end + 1), range(new_end, new_end + 1))
        i, j = end + 1, new_end + 1


def _run_from(old: Sequence[bytes], new: Sequence[bytes], within: Hunk) -> Hunk | None:
    i, j = within.old.start + 1, within.new.start + 1
    left, right = old[i - 1], new[j - 1]
    while right and left != right:
        if left.startswith(right) and j < within.new.stop:
            left, right, j = left[len(right) - 1 :], right[-1:] + new[j], j + 1
        elif right.startswith(left) and i < within.old.stop:
            left, right, i = left[-1:] + old[i], right[len(left) - 1 :], i + 1
        else:
            return None
    return Hunk(range(within.old.start, i), range(within.new.start, j)) if right else None


def pieces(hunk: Hunk, old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    """The hunk, cut before each old line that has a likeness among the new ones."""
    cuts: list[tuple[int, int]] = []
    if len(hunk.old) * len(hunk.new) <= _MOST_COMPARISONS:
        before = {i: set(text.words(old[i])) for i in hunk.old}
        after = {j: set(text.words(new[j])) for j in hunk.new} if before else {}
        likeness = [
            (-len(these & those) / len(these | those), i, j)
            for i, these in before.items()
            for j, those in after.items()
            if not these.isdisjoint(those)
        ]
        for score, i, j in sorted(likeness):
            if -score >= _ALIKE and all((i - x) * (j - y) > 0 for x, y in cuts):
                cuts.append((i, j))
    if len(hunk.old) == len(hunk.new) and all(hunk.old[j - hunk.new[0]] == i for i, j in cuts):
        cuts = list(zip(hunk.old, hunk.new, strict=True))
    starts = sorted({(hunk.old.start, hunk.new.start), *cuts})
    ends = [*starts[1:], (hunk.old.stop, hunk.new.stop)]
    return [Hunk(range(i, x), range(j, y)) for (i, j), (x, y) in zip(starts, ends, strict=True)]

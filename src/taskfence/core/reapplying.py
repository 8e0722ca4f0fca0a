"""Joining two changes to one text, where lines side by side are independent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from taskfence.core.lines import alignment, layout
from taskfence.core.lines.alignment import Hunk

Lines = list[bytes]


@dataclass(frozen=True)
class _Texts:
    base: Lines
    ours: Lines
    theirs: Lines


def reformatted(given: bytes, formatted: bytes, present: bytes) -> bytes:
    """`present`, with what a hook made of `given` wherever nobody else has changed that."""

    def join(texts: _Texts) -> Lines:
        place = dict(alignment.shared(texts.base, texts.theirs))
        place |= {-1: -1, len(texts.base): len(texts.theirs)}
        result = list(texts.theirs)
        for piece in reversed(list(_pieces(texts.base, texts.ours))):
            # What only adds needs the lines on both sides, and they must still be neighbours.
            needed = piece.old or range(piece.old.start - 1, piece.old.start + 1)
            start = place.get(needed[0], -2)
            if [place.get(at) for at in needed] == list(range(start, start + len(needed))):
                start += not piece.old
                result[start : start + len(piece.old)] = (texts.ours[at] for at in piece.new)
        return result

    return _joined(given, formatted, present, join)


def _pieces(old: Lines, new: Lines) -> Iterator[Hunk]:
    for hunk in alignment.hunks(old, new):
        yield from layout.pieces(hunk, old, new)


def still_staged(base: bytes, committed: bytes, staged: bytes, on_disk: bytes) -> bytes:
    """What the index should hold once `base` has become `committed`: that, and what else was
    staged. An earlier draft of a committed line gives way to it."""
    return _joined(base, committed, staged, lambda texts: _Staging(texts, on_disk).joined())


class _Staging:
    """`ours` is what was committed, and `theirs` what was staged. The file gives the order."""

    def __init__(self, texts: _Texts, on_disk: bytes) -> None:
        self._texts = texts
        self._in_ours = dict(alignment.shared(texts.base, texts.ours))
        self._in_theirs = dict(alignment.shared(texts.base, texts.theirs))
        present = _bare(on_disk.splitlines())
        self._our_places = dict(alignment.shared(_bare(texts.ours), present))
        committed = set(self._our_places.values())
        self._uncommitted = {line: at for at, line in enumerate(present) if at not in committed}
        # Our new lines are taken out, so that a blank one cannot pass for another's.
        for at in self._our_places.keys() - self._in_ours.values():
            present[self._our_places[at]] = b"\n"
        self._their_places = dict(alignment.shared(_bare(texts.theirs), present))

    def joined(self) -> Lines:
        texts = self._texts
        kept = [
            (i, self._in_theirs[at]) for at, i in self._in_ours.items() if at in self._in_theirs
        ]
        our_old, their_old = set(self._in_ours.values()), set(self._in_theirs.values())
        result, i, j = [], 0, 0
        for end, their_end in (*kept, (len(texts.ours), len(texts.theirs))):
            ours = [at for at in range(i, end) if at not in our_old]
            theirs = [at for at in range(j, their_end) if at not in their_old]
            result += self._between(ours, theirs) + texts.ours[end : end + 1]
            i, j = end + 1, their_end + 1
        return result

    def _between(self, ours: list[int], theirs: list[int]) -> Lines:
        """What each added between two lines that both kept."""
        texts = self._texts
        committed = [texts.ours[at] for at in ours]
        if not (ours and theirs):
            return committed + [texts.theirs[at] for at in theirs]
        places = {at: self._place_of_staged(at, committed) for at in theirs}
        others = [(place, texts.theirs[at]) for at, place in places.items() if place is not None]
        if not any(line.strip() for _, line in others):
            return committed
        result = []
        for at in ours:
            while others and others[0][0] < self._our_places.get(at, -1):
                result.append(others.pop(0)[1])
            result.append(texts.ours[at])
        return result + [line for _, line in others]

    def _place_of_staged(self, at: int, committed: Lines) -> int | None:
        """None for a line that is more like a committed one than like any other in the file."""
        if at in self._their_places:
            return self._their_places[at]
        line, ours = self._texts.theirs[at].strip(), _bare(committed)
        [nearest] = (
            [line] if line in ours else get_close_matches(line, [*ours, *self._uncommitted], 1, 0)
        )
        return None if nearest in ours else self._uncommitted[nearest]


def _bare(lines: Lines) -> Lines:
    return [line.strip() for line in lines]


def _joined(base: bytes, ours: bytes, theirs: bytes, join: Callable[[_Texts], Lines]) -> bytes:
    """A last line gets an ending meanwhile, or adding after it would count as changing it."""
    ending = b"\r\n" if b"\r\n" in theirs else b"\n"

    def is_open(text: bytes) -> bool:
        return bool(text) and not text.endswith(b"\n")

    def lines(text: bytes) -> Lines:
        return (text + ending * is_open(text)).splitlines(keepends=True)

    text = b"".join(join(_Texts(lines(base), lines(ours), lines(theirs))))
    stays_open = is_open(ours if is_open(theirs) == is_open(base) else theirs)
    return text.removesuffix(ending) if stays_open else text

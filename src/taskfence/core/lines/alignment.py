"""Which lines two texts share. Unlike `difflib`, it stays quick on long and repetitive text."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from itertools import compress, count
from operator import ne

from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    # Where a stretch of shared lines starts in the old text and in the new, and its length.
    Stretch = tuple[int, int, int]
    Trail = tuple[Stretch, "Trail"] | None

_DEEPEST = 6
_MOST_EDITS_A_SEARCH = 100
_FURTHEST_SLIDE = 50


class Hunk(Value):
    """The lines at `old` give way to those at `new`."""

    old: range
    new: range

    def slid(self, by: int) -> Hunk:
        return Hunk(*(range(side.start + by, side.stop + by) for side in (self.old, self.new)))


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    found, i, j = [], 0, 0
    for start, new_start, length in (*_shared(old, new, 0, 0, _DEEPEST), (len(old), len(new), 0)):
        if not length and (start, new_start) != (len(old), len(new)):
            continue
        if start > i or new_start > j:
            found.append(Hunk(range(i, start), range(j, new_start)))
        i, j = start + length, new_start + length
    return found


def pairs(found: Sequence[Hunk], old_length: int) -> Iterator[tuple[int, int]]:
    """Where each line outside the hunks is, in the old text and in the new."""
    i = j = 0
    for hunk in found:
        yield from zip(range(i, hunk.old.start), count(j))
        i, j = hunk.old.stop, hunk.new.stop
    yield from zip(range(i, old_length), count(j))


def shared(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    return list(pairs(hunks(old, new), len(old)))


def best_placed(
    old: Sequence[bytes], new: Sequence[bytes], cost: Callable[[Hunk], tuple[int, ...]]
) -> list[Hunk]:
    """A hunk that only adds or only removes may fit in several places. It takes the cheapest."""
    found = hunks(old, new)
    for at, hunk in enumerate(found):
        if hunk.old and hunk.new:
            continue
        text, side = (old, hunk.old) if hunk.old else (new, hunk.new)
        above = hunk.old.start - (found[at - 1].old.stop if at else 0)
        below = (found[at + 1].old.start if at + 1 < len(found) else len(old)) - hunk.old.stop
        up = down = 0
        while up < min(above, _FURTHEST_SLIDE) and text[side[0] - up - 1] == text[side[-1] - up]:
            up += 1
        while down < min(below, _FURTHEST_SLIDE) and text[side[0] + down] == text[side.stop + down]:
            down += 1
        if up or down:
            found[at] = min(map(hunk.slid, range(down, -up - 1, -1)), key=cost)
    return found


def _shared(
    old: Sequence[bytes], new: Sequence[bytes], i: int, j: int, depth: int
) -> Iterator[Stretch]:
    """Common ends first, then the lines that each side has once, then a search of what is left."""
    shorter = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), shorter)
    tail = next(compress(count(), map(ne, reversed(old), reversed(new))), shorter)
    tail = min(tail, shorter - head)
    yield i, j, head
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    i, j = i + head, j + head
    if old and new and depth and (anchors := _anchors(old, new)):
        x = y = 0
        for next_x, next_y in (*anchors, (len(old), len(new))):
            if next_x > x and next_y > y:
                yield from _shared(old[x:next_x], new[y:next_y], i + x, j + y, depth - 1)
            yield i + next_x, j + next_y, int(next_x < len(old))
            x, y = next_x + 1, next_y + 1
    elif old and new:
        common = set(old).intersection(new)
        xs, ys = ([at for at, line in enumerate(side) if line in common] for side in (old, new))
        for x, y, length in _searched([old[x] for x in xs], [new[y] for y in ys]):
            yield from ((i + xs[x + step], j + ys[y + step], 1) for step in range(length))
    yield i + len(old), j + len(new), tail


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The longest series of lines that each side has once, in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_new[line] == 1 == in_old.get(line)}
    ends: list[int] = []
    trails: list[Trail] = [None]
    for x, line in enumerate(old):
        if (y := places.get(line)) is not None:
            length = bisect_left(ends, y)
            ends[length : length + 1] = [y]
            trails[length + 1 : length + 2] = [((x, y, 1), trails[length])]
    return [(x, y) for x, y, _ in _unwound(trails[-1])]


def _searched(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[Stretch]:
    """Myers' search for the fewest edits. At its limit it goes on from the furthest point."""
    x = y = 0
    while x < len(old) and y < len(new):
        starts: dict[int, tuple[int, Trail]] = {x - y: (x, None)}
        furthest: tuple[int, int, Trail] = (x, y, None)
        for _ in range(_MOST_EDITS_A_SEARCH):
            reached, starts = starts, {}
            for diagonal, (start, trail) in reached.items():
                x, y = start, start - diagonal
                while x < len(old) and y < len(new) and old[x] == new[y]:
                    x, y = x + 1, y + 1
                if x > start:
                    trail = (start, start - diagonal, x - start), trail
                if x + y > furthest[0] + furthest[1]:
                    furthest = x, y, trail
                if x < len(old) and starts.get(diagonal + 1, (-1,))[0] <= x:
                    starts[diagonal + 1] = x + 1, trail
                if y < len(new) and starts.get(diagonal - 1, (-1,))[0] < x:
                    starts[diagonal - 1] = x, trail
            if furthest[:2] == (len(old), len(new)):
                break
        x, y, trail = furthest
        yield from _unwound(trail)


def _unwound(trail: Trail) -> list[Stretch]:
    stretches = []
    while trail:
        stretch, trail = trail
        stretches.append(stretch)
    return stretches[::-1]

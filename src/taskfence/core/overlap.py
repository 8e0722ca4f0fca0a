"""Do two patterns own a path in common, and which?"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from taskfence.core.patterns import Pattern
from taskfence.core.shapes import ANY_DEPTH, Shape, anchor, anchors_above, is_wild, shape_matches

T = TypeVar("T")

_FILLER = "x"
_NO_NAMES = ((), (".",), (".", "."))
# No pattern holds this character, so only a wildcard can match it.
_STRANGER = "\0"


class OverlapIndex(Generic[T]):
    """Patterns by anchor, so that one is compared only with those on its own branch of the tree."""

    def __init__(self, entries: Iterable[tuple[Pattern, T]] = ()) -> None:
        self._at: dict[str, list[tuple[Shape, T]]] = defaultdict(list)
        self._below: dict[str, list[tuple[Shape, T]]] = defaultdict(list)
        for pattern, holder in entries:
            for shape in pattern.reach:
                *above, own = anchors_above(anchor(shape))
                self._at[own].append((shape, holder))
                for folder in above:
                    self._below[folder].append((shape, holder))

    def overlaps(self, pattern: Pattern, counts: Callable[[T], bool]) -> Iterator[tuple[T, str]]:
        """Each holder that `counts` and overlaps `pattern`, with a path that both would own."""
        for shape in pattern.reach:
            anchors = anchors_above(anchor(shape))
            groups = [self._at.get(folder, ()) for folder in anchors]
            for group in (*groups, self._below.get(anchors[-1], ())):
                for other, holder in group:
                    if counts(holder) and (path := _common_path(shape, other)):
                        yield holder, path


def witness(first: Pattern, second: Pattern) -> str | None:
    """A path that both patterns own, if there is one."""
    found = OverlapIndex([(second, None)]).overlaps(first, lambda _holder: True)
    return next((path for _holder, path in found), None)


def lies_within(pattern: Pattern, others: Sequence[Pattern]) -> bool:
    """Whether `others` own everything that `pattern` does."""
    return all(
        any(other.matches(path) for other in others)
        for shape in pattern.reach
        for path in _least_likely_paths(shape)
    )


def _least_likely_paths(shape: Shape) -> Iterator[str]:
    """Paths that `shape` owns, with its wildcards as short, long and unusual as can be."""
    if shape[-1] == ANY_DEPTH and not is_wild(shape[-2]):
        shape = (*shape[:-1], "*", ANY_DEPTH)  # A name of unknown kind is taken as a folder.
    for depth in (0, 1, 2, 64):
        for length in (0, 1, 255):
            segments: list[str] = []
            for glob in shape:
                name = glob.replace("?", _STRANGER).replace("*", _STRANGER * length)
                segments += [name or _STRANGER] * (depth if glob == ANY_DEPTH else 1)
            yield "/".join(segments)


def _common_path(first: Shape, second: Shape) -> str | None:
    if not _ends_can_meet(first, second):
        return None
    segments = _common(first, second, ANY_DEPTH, "*", _common_name)
    return None if segments is None else "/".join(segments)


def _ends_can_meet(first: Shape, second: Shape) -> bool:
    """Settles most pairs, such as `*.py` and `*.css`, without a search."""
    for one, other in zip(reversed(first), reversed(second), strict=False):
        if ANY_DEPTH in (one, other):
            return True
        if not _edges_can_meet(one, other):
            return False
    return True


def _edges_can_meet(first: str, second: str) -> bool:
    for direction in (1, -1):
        for one, other in zip(first[::direction], second[::direction], strict=False):
            if "*" in (one, other):
                break
            if _common_char(one, other) is None:
                return False
    return True


def _common_name(first: str, second: str) -> str | None:
    for name, glob in ((first, second), (second, first)):
        if not is_wild(name):
            return name if shape_matches((glob,), (name,)) else None
    # Filled stars read better: x.py rather than .py.
    filled = (first.replace("*", "?*"), second.replace("*", "?*"))
    for one, other in (filled, (first, second)):
        if chars := _common(one, other, "*", "?", _common_char):
            return "".join(chars)
    return None


def _common_char(first: str, second: str) -> str | None:
    if first == "?":
        return _FILLER if second == "?" else second
    return first if second in ("?", first) else None


def _common(
    first: Sequence[str],
    second: Sequence[str],
    star: str,
    any_one: str,
    meet: Callable[[str, str], str | None],
) -> tuple[str, ...] | None:
    """A sequence that both token lists match: a search over pairs of positions."""
    queue: deque[tuple[int, int, tuple[str, ...]]] = deque([(0, 0, ())])
    seen = set()
    while queue:
        i, j, items = queue.popleft()
        unusable = items in _NO_NAMES
        state = (i, j, items if unusable else None)
        if state in seen:
            continue
        seen.add(state)
        one = first[i] if i < len(first) else None
        other = second[j] if j < len(second) else None
        if one is None and other is None and not unusable:
            return items
        if one == star:
            queue.appendleft((i + 1, j, items))
        if other == star:
            queue.appendleft((i, j + 1, items))
        if one is not None and other is not None:
            item = meet(any_one if one == star else one, any_one if other == star else other)
            if item is not None:
                queue.append((i + (one != star), j + (other != star), (*items, item)))
    return None

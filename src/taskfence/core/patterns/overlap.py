"""Do two patterns own a path in common, and which?"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Generic, TypeVar

from taskfence.core.patterns.shapes import ANY_DEPTH, Shape, is_wild, path_key, shape_matches
from taskfence.core.patterns.syntax import Pattern

T = TypeVar("T")

_SYNTAX = re.compile("[*?{]")
_FILLER = "x"
_NO_NAMES = ((), (".",), (".", "."))
# No pattern holds this character, so only a wildcard can match it.
_STRANGER = "\0"


class OverlapIndex(Generic[T]):
    """Patterns by their literal beginnings and endings, so that few pairs need comparing."""

    def __init__(self, entries: Iterable[tuple[Pattern, T]] = ()) -> None:
        self._entries = [(shape, holder) for pattern, holder in entries for shape in pattern.reach]
        ends = [_literal_ends(shape) for shape, _holder in self._entries]
        self._by_beginning = _Prefixes([beginning for beginning, _ in ends])
        self._by_ending = _Prefixes([ending for _, ending in ends])

    def overlaps(self, pattern: Pattern, counts: Callable[[T], bool]) -> Iterator[tuple[T, str]]:
        """Each holder that `counts` and overlaps `pattern`, with a path that both would own."""
        for shape in pattern.reach:
            beginning, ending = _literal_ends(shape)
            choices = (self._by_beginning.akin_to(beginning), self._by_ending.akin_to(ending))
            for number in chain(*min(choices, key=lambda groups: sum(map(len, groups)))):
                other, holder = self._entries[number]
                if counts(holder) and (path := _common_path(shape, other)):
                    yield holder, path


class _Prefixes:
    """Texts, by their number in the list."""

    def __init__(self, texts: list[str]) -> None:
        self._equal: dict[str, list[int]] = defaultdict(list)
        self._longer: dict[str, list[int]] = defaultdict(list)
        for number, text in enumerate(texts):
            self._equal[text].append(number)
            for length in range(len(text)):
                self._longer[text[:length]].append(number)

    def akin_to(self, text: str) -> list[Sequence[int]]:
        """Groups of the texts that `text` begins with, and that begin with it."""
        shorter = (self._equal.get(text[:length], ()) for length in range(len(text) + 1))
        return [*shorter, self._longer.get(text, ())]


def _literal_ends(shape: Shape) -> tuple[str, str]:
    """How every match begins and, backwards, how it ends. A slash stands at each of its ends."""
    pieces = "/".join(("", *shape, "")).replace("?", "*").split("*")
    return pieces[0], pieces[-1][::-1]


def near(texts: Sequence[str], fold_case: bool) -> Callable[[str], bool]:
    """A quick test for patterns that may overlap one of `texts`. It never misses a clean one."""

    def plain_start(text: str) -> str:
        plain, *rest = _SYNTAX.split(path_key(text, fold_case), 1)
        return plain.rpartition("/")[0] if rest else plain.rstrip("/")

    starts = tuple(map(plain_start, texts))
    shorter = {start[:length] for start in starts for length in range(len(start))}
    return lambda text: (start := plain_start(text)) in shorter or start.startswith(starts)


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
    return all(
        _common_char(*chars)
        for names in _aligned(first, second, ANY_DEPTH)
        for chars in _aligned(*names, "*")
    )


def _aligned(first: Sequence[str], second: Sequence[str], star: str) -> Iterator[tuple[str, str]]:
    """The tokens that must stand for the same thing: those before and after all stars."""
    for direction in (1, -1):
        for pair in zip(first[::direction], second[::direction], strict=False):
            if star in pair:
                break
            if pair[0] != pair[1]:
                yield pair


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

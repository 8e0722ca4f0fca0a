"""Matching a path against a compiled pattern.

A shape is a tuple of segments. `**` stands for any number of segments; inside a segment, `*`
stands for any number of characters and `?` for one.
"""

from __future__ import annotations

from taskfence.core.text import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

Shape = tuple[str, ...]

ANY_DEPTH = "**"


def path_key(path: str, fold_case: bool) -> str:
    """The spelling in which paths and patterns are compared."""
    return composed(path).lower() if fold_case else composed(path)


def is_wild(segment: str) -> bool:
    return "*" in segment or "?" in segment


def anchor(shape: Shape) -> str:
    """The literal start of a shape: all that it matches lies at or below this path."""
    for depth, segment in enumerate(shape):
        if "*" in segment or "?" in segment:
            return "/".join(shape[:depth])
    return "/".join(shape)


def landmark(shape: Shape) -> str:
    """Text that every match holds. It tells apart shapes with one anchor, such as `**/a.py` and
    `**/b.py`, far sooner than matching does."""
    plain, _, rest = "/".join(shape).replace("?", "*").partition("*")
    return max([plain.rpartition("/")[2], *rest.replace("*", "/").split("/")], key=len)


def anchors_above(path: str) -> list[str]:
    """Every anchor whose shapes could match `path`, from the root down to the path itself."""
    segments = path.split("/") if path else []
    return ["/".join(segments[:depth]) for depth in range(len(segments) + 1)]


def shape_matches(shape: Shape, segments: Sequence[str]) -> bool:
    return _matches(shape, segments, ANY_DEPTH, _segment_matches)


def _segment_matches(glob: str, name: str) -> bool:
    if not is_wild(glob):
        return glob == name
    return _matches(glob, name, "*", lambda wanted, char: wanted in ("?", char))


def _matches(
    tokens: Sequence[str], items: Sequence[str], star: str, fits: Callable[[str, str], bool]
) -> bool:
    # Only the latest star ever needs to take more, which keeps the worst case quadratic.
    token = item = 0
    after_star = star_took_until = -1
    while item < len(items):
        if token < len(tokens) and tokens[token] == star:
            token += 1
            after_star, star_took_until = token, item
        elif token < len(tokens) and fits(tokens[token], items[item]):
            token += 1
            item += 1
        elif after_star >= 0:
            star_took_until += 1
            token, item = after_star, star_took_until
        else:
            return False
    return all(rest == star for rest in tokens[token:])

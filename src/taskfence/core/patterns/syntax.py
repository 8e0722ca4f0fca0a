"""The pattern language of contracts, compiled to shapes."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from taskfence.core.patterns.shapes import ANY_DEPTH, Shape, is_wild, path_key, shape_matches
from taskfence.core.text import composed
from taskfence.core.value import Value

MAX_EXPANSIONS = 1000
MAX_LENGTH = 4096

Kind = Literal["file", "folder"]
KindOf = Callable[[str], Kind | None]

_BELOW = ("*", ANY_DEPTH)
# In a shape * and ? are wildcards, so a literal one is swapped for a character that no name holds.
_STAND_INS = str.maketrans("*?", "\ud82a\ud83f")


class PatternError(ValueError):
    pass


class Pattern(NamedTuple):
    """`shapes` say what the pattern matches. `reach` leaves out of them what cannot exist, such
    as anything below a file, and decides overlap."""

    text: str
    shapes: tuple[Shape, ...]
    reach: tuple[Shape, ...]

    def matches(self, key: str) -> bool:
        segments = key.translate(_STAND_INS).split("/")
        return any(shape_matches(shape, segments) for shape in self.shapes)


class Tree:
    """What patterns need to know about the repository that they describe."""

    def __init__(self, fold_case: bool = False, kind_of: KindOf = lambda _path: None) -> None:
        self.fold_case, self.kind_of = fold_case, kind_of

    def compile(self, text: str) -> Pattern:
        choices = self._choices(text)
        shapes = tuple(_matched(*choice) for choice in choices)
        return Pattern(text, shapes, tuple(self._reached(*choice) for choice in choices))

    def shapes(self, text: str) -> list[Shape]:
        """Those of its `Pattern`, for a caller who only matches paths."""
        return [_matched(*choice) for choice in self._choices(text)]

    def literal(self, path: str) -> Pattern:
        """That one file or folder, whatever characters its name holds."""
        segments = _segments(path_key(path, self.fold_case).translate(_STAND_INS))
        return Pattern(path, (_matched(segments, False),), (self._reached(segments, False),))

    def _choices(self, text: str) -> list[tuple[Shape, bool]]:
        """The segments of each, and whether it names a folder."""
        return [
            (_segments(path_key(each, self.fold_case)), each.endswith("/"))
            for each in _choices(text)
        ]

    def _reached(self, segments: Shape, names_folder: bool) -> Shape:
        if not segments or is_wild(segments[-1]):
            return _matched(segments, names_folder)
        kind = None if is_wild(path := "/".join(segments)) else self.kind_of(path)
        if kind is None and names_folder:
            kind = "folder"
        elif kind is None and _has_extension(segments[-1]):
            kind = "file"
        return {"file": segments, "folder": segments + _BELOW, None: (*segments, ANY_DEPTH)}[kind]


def _matched(segments: Shape, names_folder: bool) -> Shape:
    if not segments or segments[-1] == ANY_DEPTH:
        return segments[:-1] + _BELOW
    if is_wild(segments[-1]):
        return segments + _BELOW if names_folder else segments
    return (*segments, ANY_DEPTH)


def has_syntax(path: str) -> bool:
    """Whether a path might mean something else if it were read as a pattern."""
    return path.startswith("!") or any(char in path for char in "*?{}")


def clean(text: str) -> str:
    """The tidy spelling of a pattern as somebody typed it. Raises `PatternError`."""
    segments = [part.strip() for part in composed(text).replace("\\", "/").split("/")]
    tidy = "/".join(part for part in segments if part not in ("", "."))
    if not text.strip():
        raise PatternError("the pattern is blank")
    if tidy and not segments[-1]:
        tidy += "/"
    _choices(tidy)
    return tidy or ANY_DEPTH


def _segments(choice: str) -> Shape:
    return tuple([part for part in choice.split("/") if part not in ("", ".")])


def _has_extension(name: str) -> bool:
    stem, _, extension = name.rpartition(".")
    return bool(stem) and extension.isalnum() and not extension.isdigit()


def _choices(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise PatternError(f"a pattern may have at most {MAX_LENGTH} characters")
    if "\0" in text:
        raise PatternError("a pattern cannot hold a NUL character")
    choices = list(dict.fromkeys(_expand(text))) if "{" in text or "}" in text else [text]
    for choice in choices:
        if choice.startswith("!"):
            raise PatternError(f"{text} starts with '!'; list the paths that are owned instead")
        if ".." in choice.split("/"):
            raise PatternError(f"{text} holds '..'; write it from the repository's root")
    return choices


class _OpenBrace(Value):
    heads: list[str]  # What stood before it.
    choices: list[list[str]]  # Those that a comma has ended.


def _expand(text: str) -> list[str]:
    frames: list[_OpenBrace] = []
    current = [""]
    for token in _tokens(text):
        if token == "{":
            frames.append(_OpenBrace(current, []))
            current = [""]
        elif token == "," and frames:
            frames[-1].choices.append(current)
            _check_count(sum(map(len, frames[-1].choices)), text)
            current = [""]
        elif token == "}":
            if not frames:
                raise PatternError(f"{text} closes a brace that it never opened")
            brace = frames.pop()
            heads, earlier = brace.heads, brace.choices
            if earlier:
                tails = [choice.strip() for group in (*earlier, current) for choice in group]
            else:  # No comma, so a name such as {{cookiecutter.name}}.
                tails = ["{" + choice + "}" for choice in current]
            _check_count(len(heads) * len(tails), text)
            current = [head + tail for head in heads for tail in tails]
        else:
            current = [head + token for head in current]
    if frames:
        raise PatternError(f"{text} opens a brace that it never closes")
    return current


def _tokens(text: str) -> Iterator[str]:
    start = 0
    for position, char in enumerate(text):
        if char in "{,}":
            yield text[start:position]
            yield char
            start = position + 1
    yield text[start:]


def _check_count(count: int, text: str) -> None:
    if count > MAX_EXPANSIONS:
        raise PatternError(
            f"{text[:60]} has more than {MAX_EXPANSIONS:,} expansions; use * or a folder instead"
        )

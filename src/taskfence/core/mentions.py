"""Where a command's output names a file."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_MOST_OCCURRENCES = 200
_IN_A_NAME = "_-.@+"


def mentions(output: str, path: str) -> Iterator[str]:
    """Each spelling in `output` that may stand for the absolute `path`.

    Tools print a path from the root, from a package's folder, or only its last part.
    """
    name, start = path.rpartition("/")[2], 0
    for _ in range(_MOST_OCCURRENCES):
        if (found := output.find(name, start)) < 0:
            return
        start = found + len(name)
        after = output[start : start + 2].removeprefix(".")[:1]
        if after.isalnum() or (after and after in "_-/"):
            continue
        if output.endswith(path, 0, start):
            yield path
        elif path.endswith("/" + (spelled := _word_before(output, start, len(name), len(path)))):
            yield spelled


def _word_before(output: str, end: int, shortest: int, longest: int) -> str:
    """The path that ends there, less any `./` or `../` in front."""
    text = output[max(end - 2 * longest, 0) : end - shortest]
    start = len(text)
    while start and (text[start - 1].isalnum() or text[start - 1] in _IN_A_NAME + "/"):
        start -= 1
    word = text[start:]
    if text[:start].endswith(("\x1b[", ";")):  # The end of a colour's code.
        word = word.lstrip("0123456789").removeprefix("m")
    while word.startswith(("./", "../")):
        word = word.partition("/")[2]
    return word + output[end - shortest : end]

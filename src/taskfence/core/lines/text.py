"""A file as a list of lines, and back.

What a file has besides its lines is put as lines too, so that it has an author in the same way: its
mode, its line endings, and a missing newline at its end. These start with NUL, as no text does.
"""

from __future__ import annotations

from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

REGULAR, EXECUTABLE, SYMLINK = 0o100644, 0o100755, 0o120000

MODE, WHOLE, CRLF, NO_NEWLINE = b"\0mode ", b"\0whole ", b"\0crlf", b"\0no newline"
ENDINGS = (CRLF, NO_NEWLINE)
_OURS, _BASE, _THEIRS = b"<<<<<<< ", b"||||||| ", b">>>>>>> "

_WORDS_ONLY = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))


class Text(Value):
    """A file, with git's mode for it. A symlink, or content that holds a NUL, is one line."""

    content: bytes
    mode: int = REGULAR


def split(text: Text | None, like: Sequence[bytes] = ()) -> list[bytes]:
    """Of two readings of its line endings, the one that shares more lines with `like`."""
    if text is None:
        return []
    lines = [b"%s%o" % (MODE, text.mode)]
    if text.mode == SYMLINK or b"\0" in text.content:
        return [*lines, WHOLE + text.content.hex().encode()]
    *ended, rest = text.content.split(b"\n")
    if (b"\r\n" in text.content or CRLF in like[:2]) and _is_crlf(ended, like):
        lines.append(CRLF)
        ended = list(map(_other_ending, ended))
    return lines + ended + ([rest, NO_NEWLINE] if rest else [])


def join(lines: Sequence[bytes], mode: int = REGULAR) -> Text:
    """Any choice of lines makes a file. `mode` is for a choice that has none."""
    facts = [line for line in lines if line[:1] == b"\0"]
    mode = next((mode_in(line) for line in reversed(facts) if line.startswith(MODE)), mode)
    if whole := [line for line in facts if line.startswith(WHOLE)]:
        return Text(bytes.fromhex(whole[-1].removeprefix(WHOLE).decode()), mode)
    ended = [line for line in lines if line[:1] != b"\0"]
    rest = ended.pop() if ended and ended[-1] and lines[-1] == NO_NEWLINE else b""
    if CRLF in facts:
        ended = list(map(_other_ending, ended))
    return Text(b"\n".join([*ended, rest]), mode)


def mode_in(line: bytes) -> int:
    return int(line.removeprefix(MODE), 8)


def is_counted(line: bytes) -> bool:
    return line[:1] != b"\0" or line.startswith(WHOLE)


def is_conflict_marker(line: bytes) -> bool:
    return line.rstrip(b"\r") == b"=======" or line.startswith((_OURS, _BASE, _THEIRS))


def in_conflicts(lines: Iterable[bytes]) -> Iterator[bytes]:
    is_inside = False
    for line in lines:
        if line.startswith((_OURS, _THEIRS)):
            is_inside = line.startswith(_OURS)
        elif is_inside:
            yield line


def shown(line: bytes) -> str:
    if line.startswith(WHOLE):
        return "(the whole file)"
    if line.startswith(MODE):
        return f"(the file, with mode {mode_in(line):o})"
    return line.removesuffix(b"\r").decode(errors="replace")


def words(line: bytes) -> list[bytes]:
    return line.translate(_WORDS_ONLY).split()


def _is_crlf(ended: Sequence[bytes], like: Sequence[bytes]) -> bool:
    known = set(like)
    as_lf = sum(line in known for line in ended)
    as_crlf = sum(_other_ending(line) in known for line in ended)
    if as_lf != as_crlf:
        return as_crlf > as_lf
    return 2 * sum(line.endswith(b"\r") for line in ended) > len(ended)


def _other_ending(line: bytes) -> bytes:
    """Its own inverse, so that a file with mixed endings comes back byte for byte."""
    if line.endswith(b"\r\r"):
        return line
    return line[:-1] if line.endswith(b"\r") else line + b"\r"

"""Keeping users' text as text: in comparisons, on terminals and in suggested commands."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

BLANK = "..."  # In a suggested command: text that the reader fills in.
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SHELL_SAFE_PUNCTUATION = "_-./=:@%+,"


def composed(text: str) -> str:
    """One spelling for both Unicode forms."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def owner_name(text: str) -> str:
    return " ".join(composed(text).lower().split())


def printable(text: str) -> str:
    """`text` on one line, with control characters and undecodable bytes spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def quoted(word: str) -> str:
    """`word` as one shell argument."""
    if word == BLANK:
        return f'"{BLANK}"'
    if word and all(char.isalnum() or char in _SHELL_SAFE_PUNCTUATION for char in word):
        return word
    if word.isprintable():
        return "'" + word.replace("'", "'\\''") + "'"
    return "$'" + "".join(map(_dollar_quoted, word)) + "'"


def _dollar_quoted(char: str) -> str:
    if char.isprintable() and char not in "'\\":
        return char
    return "".join(f"\\{byte:03o}" for byte in char.encode("utf-8", "surrogateescape"))


def command(*words: str) -> str:
    """A command line that pastes and runs."""
    return " ".join(map(quoted, words))


def as_operand(path: str) -> str:
    """So that no program takes it for an option."""
    return f"./{path}" if path.startswith("-") else path


def listed(items: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(map(printable, items[:most]))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def cut_short(text: str, most: int) -> str:
    """Somebody's words, on one line and fit to stand between double quotes."""
    words = " ".join(text[: 4 * most].split()).replace('"', "'")
    return words if len(words) <= most else words[: most - 3].rstrip() + "..."


def quotation(text: str) -> str:
    """All of somebody's words, on one line and in quotes, so that they cannot pass for ours."""
    return f'"{printable(cut_short(text, len(text)))}"'


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing if no known word is close."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""


def duration(seconds: float) -> str:
    for unit, size in _UNITS.items():
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return "0s"


def paragraphs(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def seconds_in(text: str) -> float:
    """The opposite of `duration`. Raises `ValueError`."""
    import re

    part = r"(\d+(?:\.\d+)?)\s*([smhd])\s*"
    if not re.fullmatch(f"(?:{part})+", text.lower()):
        raise ValueError(f'{text!r} is no duration; write a number and s, m, h or d, such as "2h"')
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text.lower()))

"""Joining two additions to a document, so that a heading which both bring comes once."""

import re
from itertools import takewhile
from os.path import splitext
from typing import NamedTuple

_DOCUMENTS = ("", ".md", ".markdown", ".mdx", ".rst", ".txt")  # Elsewhere `#` starts a comment.
# A heading, with the blank lines before it. It has hashes, or a rule below and perhaps above.
_HEADING = re.compile(
    rb"^(?:[ \t]*\n)*(?P<hashes>#+) .*\n"
    rb"|(?:\A|^(?:[ \t]*\n)+)(?P<over>[-=~^*+]{3,}\n)?\S.*\n(?P<rule>[-=~^*+])(?P=rule){2,}\n",
    re.MULTILINE,
)
_FENCE = re.compile(rb"^```|^~~~\w", re.MULTILINE)
_BETWEEN_PARAGRAPHS = re.compile(rb"(?<=\n\n)(?=\S)|(?<=\A\n)(?=\S)")
_BULLETS = (b"- ", b"* ", b"+ ")


class _Section(NamedTuple):
    heading: bytes
    style: tuple[object, ...]  # Headings of one style are of one level.
    body: bytes


def joined(path: str, ours: bytes, theirs: bytes) -> bytes:
    """Each entry stays whole and under its headings. Where that is in doubt, nothing is shared."""
    if splitext(path)[1].lower() not in _DOCUMENTS or _FENCE.search(ours + theirs):
        return ours + theirs
    first, second = (_sections(text.rstrip(b"\n") + b"\n") for text in (ours, theirs))
    shared = _alike_at_first(*([each.heading for each in side] for side in (first, second)))
    rest, last = first[shared:], second[shared:]
    if shared == 1 or (last and any(each.style != last[0].style for each in rest)):
        return ours + theirs
    parts = [
        max(mine.heading, yours.heading, key=len) + _bodies(mine.body, yours.body)
        for mine, yours in zip(first[:shared], second[:shared], strict=True)
    ]
    parts += [each.heading + each.body for each in (*rest, *last)]
    return b"".join(parts) + theirs[len(theirs.rstrip(b"\n")) + 1 :]


def _sections(text: bytes) -> list[_Section]:
    """The first has no heading, and holds what comes before any."""
    found = list(_HEADING.finditer(text))
    ends = [*(each.start() for each in found), len(text)]
    sections = [_Section(b"", (), text[: ends[0]])]
    for each, end in zip(found, ends[1:], strict=True):
        style = (each["hashes"], each["rule"], bool(each["over"]))
        sections.append(_Section(each[0], style, text[each.end() : end]))
    return sections


def _bodies(ours: bytes, theirs: bytes) -> bytes:
    """Paragraphs that both begin with, such as "Unreleased", come once too."""
    if not ours or not theirs:
        return ours + theirs
    first, second = (_BETWEEN_PARAGRAPHS.split(text) for text in (ours, theirs))
    shared = _alike_at_first(first, second)
    if not (added := b"".join(second[shared:])):
        return ours
    is_one_list = first[-1].startswith(_BULLETS) and added.startswith(_BULLETS)
    return ours + (b"" if is_one_list or added[:1].isspace() else b"\n") + added


def _alike_at_first(first: list[bytes], second: list[bytes]) -> int:
    pairs = zip(first, second, strict=False)
    return len(list(takewhile(lambda pair: pair[0].strip() == pair[1].strip(), pairs)))

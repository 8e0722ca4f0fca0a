"""Joining two additions to a document, so that a heading which both bring comes once."""

import re
from typing import NamedTuple

# Elsewhere `#` starts a comment.
_DOCUMENT = re.compile(
    r"(?:\.(?:md|markdown|mdx|rst)"
    r"|(?:^|/)(?:change_?log|changes|history|news|releases|release[-_]?notes)(?:\.txt)?)$",
    re.IGNORECASE,
)
# A heading, with the blank lines before it. It has hashes, or a rule below and perhaps above.
_HEADING = re.compile(
    rb"^(?:[ \t]*\n)*(?P<hashes>#+) .*\n"
    rb"|(?:\A|^(?:[ \t]*\n)+)(?P<over>[-=~^*+]{3,}\n)?\S.*\n(?P<rule>[-=~^*+])(?P=rule){2,}\n",
    re.MULTILINE,
)
_FENCE = re.compile(rb"^```|^~~~\w", re.MULTILINE)
_LIST_OR_NOTHING = re.compile(rb"\n*(?:[-*+] .*\n(?:[ \t].*\n|\n)*)*")


class _Section(NamedTuple):
    heading: bytes
    style: tuple[object, ...]  # Headings of one style are of one level.
    body: bytes


def joined(path: str, above: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Each entry stays whole and under its headings. Where that is in doubt, nothing is shared."""
    is_code = _FENCE.search(ours + theirs) or _FENCE.findall(above).count(b"```") % 2
    if is_code or not _DOCUMENT.search(path):
        return ours + theirs
    first, second = (_sections(text.rstrip(b"\n") + b"\n") for text in (ours, theirs))
    shared = 0
    for mine, yours in zip(first, second, strict=False):
        # Prose may go on under the next heading, as a question does in its answer.
        is_whole = _are_lists(mine.body, yours.body) or len(first) == len(second) == shared + 1
        if mine.heading.strip() != yours.heading.strip() or not is_whole:
            break
        shared += 1
    rest, last = first[shared:], second[shared:]
    if shared <= 1 or (last and any(each.style != last[0].style for each in rest)):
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
    if not ours or not theirs:
        return ours + theirs
    return ours + (b"" if _are_lists(ours, theirs) else b"\n") + theirs.lstrip(b"\n")


def _are_lists(*bodies: bytes) -> bool:
    return all(map(_LIST_OR_NOTHING.fullmatch, bodies))

"""Setting one top-level key of a JSON file, and leaving every other byte as its author wrote it."""

import json
import re
from collections.abc import Iterator

_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_SEPARATORS = re.compile(r"[\s:,]*")


def without_comments(text: str) -> str:
    """Comments turn into spaces, so that every position and line number still holds."""
    return _STRING_OR_COMMENT.sub(
        lambda found: re.sub(r"\S", " ", found[0]) if found[1] else found[0], text
    )


def with_key(text: str, key: str, value: object | None) -> str:
    """`text` must hold an object. None removes the key. Raises `ValueError` to save a comment."""
    bare = without_comments(text)
    members = list(_members(bare))
    first_indent = re.search(r'^[ \t]+(?=")', bare, re.MULTILINE)
    indent = first_indent[0] if first_indent else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    member = json.dumps({key: value}, indent=indent, ensure_ascii=False)[1:-2].replace(
        "\n", newline
    )
    if spans := [(start, end) for name, start, end in members if name == key]:
        start, end = spans[-1]
        if text[start:end] != bare[start:end]:
            raise ValueError(f'a comment inside "{key}" would be lost; move it above that key')
        if value is None:
            return _cut(text, bare, start, end)
        return text[:start] + member.lstrip() + text[end:]
    if value is None:
        return text
    if not members:
        end = bare.rindex("}")
        return text[:end].rstrip() + member + newline + text[end:]
    end = members[-1][2]
    return f"{text[:end]},{member}{text[end:]}"


def _members(bare: str) -> Iterator[tuple[str, int, int]]:
    """Each key, where it starts, and where its value ends."""
    decode = json.JSONDecoder().raw_decode
    start = _skip(bare, bare.index("{") + 1)
    while bare[start] != "}":
        key, after_key = decode(bare, start)
        end = decode(bare, _skip(bare, after_key))[1]
        yield key, start, end
        start = _skip(bare, end)


def _skip(bare: str, position: int) -> int:
    found = _SEPARATORS.match(bare, position)
    return found.end() if found else position


def _cut(text: str, bare: str, start: int, end: int) -> str:
    """Remove a member, and the one comma that joined it to the others."""
    before, after = text[:start], text[end:]
    if (comma := bare.find(",", end)) >= 0:
        return before + (text[end:comma] + text[comma + 1 :]).lstrip()
    if (comma := bare.rfind(",", 0, start)) >= 0:
        before = before[:comma] + before[comma + 1 :]
    return (before.rstrip() if after.lstrip(" ").startswith(("\r", "\n")) else before) + after

"""The rule `keys`: two changes to a JSON or TOML file, joined key by key.

The values are joined first. Each of the three versions is then rewritten to hold the result, so
that they differ only in layout and comments, and those are joined line by line.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, partial
from types import ModuleType
from typing import Any

from taskfence.merging.edits import applied, line_edits
from taskfence.merging.keys import json_file, list_items, toml_file, values
from taskfence.merging.versions import NotJoined, Versions

_FORMATS = {"json": json_file, "jsonc": json_file, "toml": toml_file}
_UNREADABLE = (ValueError, RecursionError)


def is_sound(path: str, merged: bytes, versions: Versions) -> bool:
    """Whether it parses, and has no key twice, nor a name more often than a side has."""

    def repeats(data: bytes) -> Counter[Hashable]:
        text = data.decode("utf-8-sig")
        return list_items.repeated_names(_format_of(path, text).load(text))

    try:
        found = repeats(merged)
        return not found or found <= repeats(versions.ours) | repeats(versions.theirs)
    except _UNREADABLE:
        return False


def join(path: str, ours: bytes, base: bytes, theirs: bytes, any_layout: bool = False) -> bytes:
    """`base` is empty if both sides added the file. `any_layout` is for a caller who only asks
    whether they join: the answer is the same, and comes much sooner."""

    def join_plain(versions: Versions) -> bytes:
        form = _format_of(path, versions.ours.decode())
        return _join_texts(form, any_layout, *(data.decode() for data in versions)).encode()

    try:
        return Versions(ours, base, theirs).joined_by(join_plain)
    except values.TwoValues as clash:
        raise NotJoined(f"two values for {'.'.join(clash.keys) or 'the whole file'}") from None
    except _UNREADABLE as error:
        raise NotJoined(f"a version of it does not parse: {error}") from None


def _format_of(path: str, text: str) -> ModuleType:
    """By the name, or for one such as Pipfile or .eslintrc by what it holds."""
    if named := _FORMATS.get(path.rpartition(".")[2].lower()):
        return named
    with suppress(ValueError):
        json_file.load(text)
        return json_file
    return toml_file


def _join_texts(form: ModuleType, any_layout: bool, ours: str, base: str, theirs: str) -> str:
    mine, yours = form.load(ours), form.load(theirs)
    wanted = values.join(mine, form.load(base) if base.strip() else values.ABSENT, yours)
    comments = [Counter(form.comments(text)) for text in (ours, base, theirs)]
    for layout in _layouts(form, wanted, any_layout, ours, base, theirs):
        with suppress(ValueError):
            text = layout()
            keeps_comments = _has_both_sides(Counter(form.comments(text)), *comments)
            if keeps_comments and values.agrees(form.load(text), wanted, mine, yours):
                return text
    raise NotJoined("its keys agree, but not its comments or its layout")


def _has_both_sides(
    found: Counter[str], ours: Counter[str], base: Counter[str], theirs: Counter[str]
) -> bool:
    """A comment that both sides added, or removed, may be one comment or two."""
    fewest = base - (base - ours) - (base - theirs) + ((ours - base) | (theirs - base))
    most = (base & ours & theirs) + (ours - base) + (theirs - base)
    return fewest <= found <= most


def _layouts(
    form: ModuleType, wanted: Any, quickest_first: bool, ours: str, base: str, theirs: str
) -> list[Callable[[], str]]:
    """Ways to a text that may hold `wanted`. Each may raise `ValueError`."""
    rewritten = cache(lambda text: form.rewrite(text, wanted, (ours, theirs)))

    def keeping_most() -> str:
        return _join_lines(*map(rewritten, (ours, base, theirs)))

    quick = [
        partial(_join_lines, ours, base, theirs),
        partial(rewritten, ours),
        partial(rewritten, theirs),
    ]
    return [*quick, keeping_most] if quickest_first else [keeping_most, *quick]


def _join_lines(ours: str, base: str, theirs: str) -> str:
    """Unlike git's merge, it takes changes to neighbouring lines. Where two overlap, ours wins."""
    old = base.splitlines(keepends=True)
    mine = list(line_edits(old, ours.splitlines(keepends=True)))
    yours = [
        edit
        for edit in line_edits(old, theirs.splitlines(keepends=True))
        if edit not in mine and not any(map(edit.overlaps, mine))
    ]
    return "".join(applied(old, mine + yours))

"""The rule `keys`: two changes to a JSON or TOML file, joined key by key.

The values are joined first. Each of the three versions is then rewritten to hold the result, so
that they differ only in layout and comments, and those are joined line by line.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache, partial
from types import ModuleType
from typing import Any

from taskfence.merging.keys import json_file, toml_file, values

_BYTE_ORDER_MARK = "\ufeff"
_FORMATS = {"json": json_file, "jsonc": json_file, "toml": toml_file}


class NotJoined(Exception):
    """Its text says why."""


def join(path: str, ours: bytes, base: bytes, theirs: bytes, any_layout: bool = False) -> bytes:
    """`base` is empty if both sides added the file. `any_layout` is for a caller who only asks
    whether they join: the answer is the same, and comes much sooner."""
    try:
        texts = [data.decode() for data in (ours, base, theirs)]
        plain = [text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n") for text in texts]
        joined = _join_texts(_format_of(path, plain[0]), any_layout, *plain)
    except values.TwoValues as clash:
        raise NotJoined(f"two values for {'.'.join(clash.keys) or 'the whole file'}") from None
    except (ValueError, RecursionError) as error:
        raise NotJoined(f"a version of it does not parse: {error}") from None
    if "\r\n" in texts[0]:
        joined = joined.replace("\n", "\r\n")
    return (_BYTE_ORDER_MARK * texts[0].startswith(_BYTE_ORDER_MARK) + joined).encode()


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
    wanted = values.join(mine, form.load(base) if base.strip() else type(mine)(), yours)
    old, *new = (Counter(form.comments(text)) for text in (base, ours, theirs))
    added_comments = (new[0] - old) | (new[1] - old)
    for layout in _layouts(form, wanted, any_layout, ours, base, theirs):
        with suppress(ValueError):
            text = layout()
            keeps_comments = added_comments <= Counter(form.comments(text))
            if keeps_comments and values.is_same(form.load(text), wanted):
                return text
    raise NotJoined("its keys agree, but not its comments or its layout")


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
    mine = list(_edits(old, ours))
    yours = [
        edit
        for edit in _edits(old, theirs)
        if edit not in mine and not any(edit[0] < end and start < edit[1] for start, end, _ in mine)
    ]
    lines, position = [], 0
    for start, end, new in sorted(mine + yours, key=lambda edit: edit[:2]):
        lines += old[position:start] + new
        position = end
    return "".join(lines + old[position:])


def _edits(old: list[str], text: str) -> Iterator[tuple[int, int, list[str]]]:
    new = text.splitlines(keepends=True)
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "replace" and end - start == last - first:
            yield from ((start + n, start + n + 1, [new[first + n]]) for n in range(end - start))
        elif kind != "equal":
            yield start, end, new[first:last]

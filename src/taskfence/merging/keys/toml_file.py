"""Reading TOML, and changing it without moving the rest."""

import re
import tomllib
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any

from taskfence.merging.keys.list_items import is_same, places_in
from taskfence.merging.keys.values import VERSIONS_KEPT
from taskfence.system.site_packages import make_importable

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|\'\'\'.*?'{3,5}|'[^']*'|(#[^\n]*)''', re.DOTALL
)


@lru_cache(VERSIONS_KEPT)
def load(text: str) -> Any:
    """Raises `ValueError`."""
    return tomllib.loads(text)


def comments(text: str) -> list[str]:
    return [found[1].strip() for found in _STRING_OR_COMMENT.finditer(text) if found[1]]


def rewrite(text: str, wanted: Any, sources: Sequence[str]) -> str:
    """`text` changed to hold `wanted`. What it lacks is copied as one of the `sources` has it.

    Raises `ValueError` where the two spell a table in ways that do not go together.
    """
    make_importable()
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse(text)
        _change(document, wanted, list(map(_to_copy_from, sources)))
        return document.as_string()
    except TOMLKitError as error:
        raise ValueError(str(error)) from error


@lru_cache(VERSIONS_KEPT)
def _to_copy_from(text: str) -> Any:
    import tomlkit

    return tomlkit.parse(text)


def _change(node: Any, wanted: Any, others: list[Any]) -> None:
    """`node` is tomlkit's table or list, and `others` are that of the other versions."""
    if isinstance(wanted, dict):
        for key in [key for key in node if key not in wanted]:
            del node[key]
        for key, value in wanted.items():
            versions = [other[key] for other in others if key in other]
            if key in node:
                _change_member(node, key, value, versions)
            else:
                node[key] = _copy(value, versions)
    else:
        _change_list(node, wanted, others)


def _change_list(node: Any, wanted: list[Any], others: list[Any]) -> None:
    own, *theirs = places_in(wanted, *map(_plain, (node, *others)))
    for unwanted in sorted(set(range(len(node))) - set(own.values()), reverse=True):
        del node[unwanted]
    goals = sorted(own, key=own.__getitem__)  # For each item of `node`, where it belongs.
    was_short = len(goals) < 2 and "\n" not in node.as_string()
    for position, value in enumerate(wanted):
        versions = [
            other[places[position]]
            for other, places in zip(others, theirs, strict=True)
            if position in places
        ]
        if position not in own:
            node.insert(position, _copy(value, versions))
        elif (was_at := goals.index(position)) != position:
            moved = _copy(value, [node[was_at], *versions])
            del node[was_at], goals[was_at]
            node.insert(position, moved)
        else:
            _change_member(node, position, value, versions)
            continue
        goals.insert(position, position)
    if was_short:  # With no gap to copy, tomlkit leaves none after a comma, unless it appends.
        items = list(node)
        node.clear()
        node.extend(items)


def _change_member(node: Any, key: str | int, wanted: Any, versions: list[Any]) -> None:
    present = _plain(node[key])
    if is_same(present, wanted):
        return
    if type(present) is type(wanted) and isinstance(wanted, dict | list) and present and wanted:
        _change(node[key], wanted, _of_its_kind(wanted, versions))
    else:
        node[key] = _copy(wanted, versions)


def _copy(wanted: Any, versions: list[Any]) -> Any:
    for version in versions:
        if is_same(_plain(version), wanted):
            return deepcopy(version)
    first, *others = [each for each in _of_its_kind(wanted, versions) if each] or [None]
    if first is None:
        return wanted
    _change(copy := deepcopy(first), wanted, others)
    return copy


def _of_its_kind(wanted: Any, versions: list[Any]) -> list[Any]:
    return [version for version in versions if type(_plain(version)) is type(wanted)]


def _plain(item: Any) -> Any:
    return item if isinstance(item, bool) else item.unwrap()

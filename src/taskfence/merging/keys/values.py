"""Joining two changes to one JSON or TOML value: tables key by key, and lists as sets."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

Keys = tuple[str, ...]

VERSIONS_KEPT = 128  # Once parsed, since each checkout's is joined with every other's.

_ABSENT: Any = object()
# "requests[socks]>=2; os_name == 'nt'", "@scope/name@1.2", "NAME=value" or "group:name:1.2".
_NAME_AND_VERSION = re.compile(
    r"(@?[\w./-]+(?::[\w.-]+(?=:\d))?)\s*(?:\[[^\]]*\])?\s*(?:(?:[<>=!~^@(]|:\d)[^;]*)?(;.*)?"
)
_NAMING_KEYS = ("name", "id")


class TwoValues(Exception):
    """Both sides changed what `keys` lead to, in ways that cannot both hold."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys


def join(ours: Any, base: Any, theirs: Any, keys: Keys = ()) -> Any:
    if is_same(ours, theirs) or is_same(base, theirs):
        return ours
    if is_same(base, ours):
        return theirs
    kind = type(ours)
    if kind not in (dict, list) or type(theirs) is not kind:
        raise TwoValues(keys)
    if base is _ABSENT:
        base = kind()
    if type(base) is not kind:
        raise TwoValues(keys)
    joiner: Callable[..., Any] = _join_tables if kind is dict else _join_lists
    return joiner(ours, base, theirs, keys)


def is_same(first: Any, second: Any) -> bool:
    return exact(first) == exact(second)


def exact(value: Any) -> Hashable:
    """Equal only for the same data. Python itself takes 1, 1.0 and true for one value."""
    if isinstance(value, dict):
        return frozenset((key, exact(each)) for key, each in value.items())
    return tuple(map(exact, value)) if isinstance(value, list) else f"{type(value)} {value}"


def by_identity(*lists: Sequence[Any]) -> list[dict[Hashable, Any]]:
    """Each version of a list as a table, in which one thing has one key in all versions.

    An item goes by its name, so that two versions of a dependency are two values for one key.
    One with no name, or whose name some version repeats, goes by its whole value.
    """
    names = [list(map(_name_of, items)) for items in lists]
    repeated = {name for each in names for name, count in Counter(each).items() if count > 1}
    tables = []
    for items, their_names in zip(lists, names, strict=True):
        table: dict[Hashable, Any] = {}
        seen: Counter[Hashable] = Counter()
        for item, name in zip(items, their_names, strict=True):
            value = exact(item)
            table[name if name and name not in repeated else (value, seen[value])] = item
            seen[value] += 1
        tables.append(table)
    return tables


def _name_of(item: Any) -> str:
    if isinstance(item, dict):
        return next((item[key] for key in _NAMING_KEYS if isinstance(item.get(key), str)), "")
    if isinstance(item, str) and (found := _NAME_AND_VERSION.fullmatch(item.strip())):
        condition = "".join((found[2] or "").replace('"', "'").split())
        return re.sub(r"(?<=\w)[-_.](?=\w)", "-", found[1]).lower() + condition
    return ""


def _join_tables(
    ours: dict[Any, Any], base: dict[Any, Any], theirs: dict[Any, Any], keys: Keys
) -> dict[Any, Any]:
    joined = {
        key: join(
            ours.get(key, _ABSENT),
            base.get(key, _ABSENT),
            theirs.get(key, _ABSENT),
            (*keys, str(key)),
        )
        for key in _order(list(ours), list(base), list(theirs))
    }
    return {key: value for key, value in joined.items() if value is not _ABSENT}


def _join_lists(ours: list[Any], base: list[Any], theirs: list[Any], keys: Keys) -> list[Any]:
    mine, old, yours = by_identity(ours, base, theirs)
    gone_from_both = old.keys() - mine.keys() - yours.keys()
    # Both have probably edited it, and keeping both edits would make two of one thing.
    is_rewritten = any(isinstance(old[key], dict | list) for key in gone_from_both)
    added = [each.keys() - old.keys() for each in (mine, yours)]
    if is_rewritten and added[0] - added[1] and added[1] - added[0]:
        raise TwoValues(keys)
    # A list that gains or loses a repeated item, as a command's arguments may, is no set.
    changed = (mine.keys() ^ old.keys()) | (yours.keys() ^ old.keys())
    if any(isinstance(key, tuple) and key[1] for key in changed):
        raise TwoValues(keys)
    return list(_join_tables(mine, old, yours, keys).values())


def _order(ours: list[Any], base: list[Any], theirs: list[Any]) -> list[Any]:
    """Sorted if both sides are. Else each new key follows the one that it follows on its side."""
    if all(map(_is_sorted, (ours, theirs))):
        return sorted(dict.fromkeys(ours + theirs), key=str.casefold)
    old, common = set(base), set(base).intersection(ours, theirs)
    mine, was, yours = ([key for key in each if key in common] for each in (ours, base, theirs))
    if mine == was != yours:
        ours, theirs = theirs, ours
    order, placed, position = list(ours), set(ours), 0
    ours_alone = placed - old - set(theirs)
    for key in theirs:
        if key in placed:
            position = order.index(key) + 1
            continue
        while position < len(order) and order[position] in ours_alone:
            position += 1
        order.insert(position, key)
        position += 1
    return order


def _is_sorted(keys: list[Any]) -> bool:
    return all(isinstance(key, str) for key in keys) and keys == sorted(keys, key=str.casefold)

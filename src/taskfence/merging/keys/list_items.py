"""Which items, in several versions of a list, are one and the same thing."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import Any

# "requests[socks]>=2; os_name == 'nt'", "@scope/name@1.2", "NAME=value" or "group:name:1.2".
_NAME_AND_VERSION = re.compile(
    r"(?P<name>@?[\w./-]+(?::[\w.-]+(?=:\d))?)\s*(?:\[[^\]]*\])?\s*"
    r"(?P<version>(?:[<>=!~^@(]|:\d)[^;]*)?(?P<marker>;.*)?"
)
_NAMING_KEYS = ("name", "id")
_OF_DEPENDENCIES = ("depend", "require")  # In a key, as in dev-dependencies or requires.


def is_same(first: Any, second: Any) -> bool:
    return _exact(first) == _exact(second)


def _exact(value: Any) -> Hashable:
    """Equal only for the same data in the same order. Python takes 1, 1.0 and true for one."""
    if isinstance(value, dict):
        return dict, tuple((key, _exact(each)) for key, each in value.items())
    if isinstance(value, list):
        return list, tuple(map(_exact, value))
    return type(value).__name__, str(value)


def is_option(item: Any) -> bool:
    return isinstance(item, str) and item.startswith("-")


def has_version(item: Any) -> bool:
    found = _parsed(item)
    return bool(found and found["version"])


def _names(items: Sequence[Any], are_arguments: bool) -> list[str]:
    """Each item's name, or nothing. Among a command's arguments a plain word names nothing."""
    return [
        "" if are_arguments and isinstance(item, str) and not has_version(item) else _name_of(item)
        for item in items
    ]


def identities(*lists: Sequence[Any]) -> list[list[Hashable]]:
    """An item goes by its name, a string, so that two versions of a dependency are one thing.

    One with no name, or whose name some version repeats, goes by its whole value.
    """
    are_arguments = any(is_option(item) for items in lists for item in items)
    named = [_names(items, are_arguments) for items in lists]
    repeated = {name for each in named for name, count in Counter(each).items() if count > 1}
    return [
        [
            name if name and name not in repeated else _exact(item)
            for item, name in zip(items, their_names, strict=True)
        ]
        for items, their_names in zip(lists, named, strict=True)
    ]


def places_in(wanted: Sequence[Any], *versions: Sequence[Any]) -> list[dict[int, int]]:
    """For each version of a list: where it has the item that `wanted` has at a position.

    An item of the first version serves one position at most.
    """
    target, *others = identities(wanted, *versions)
    found = []
    for own in others:
        blocks = SequenceMatcher(None, target, own).get_matching_blocks()
        places = {each.a + step: each.b + step for each in blocks for step in range(each.size)}
        taken = set(places.values())
        moved = {identity: at for at, identity in enumerate(own) if at not in taken}
        for position, identity in enumerate(target):
            if position not in places and identity in moved:
                places[position] = moved.pop(identity)
        found.append(places)
    for position in set(range(len(target))).difference(*found):
        for own, places in zip(others[1:], found[1:], strict=True):
            if target[position] in own:
                places[position] = own.index(target[position])
    return found


def is_of_dependencies(keys: Sequence[str]) -> bool:
    return any(word in key.lower() for key in keys for word in _OF_DEPENDENCIES)


def repeated_in(value: Any, keys: Sequence[str]) -> Counter[str]:
    """Each name that a list, or a table of dependencies, has more than once, and how many times too
    often. Markers do not tell two apart, since both may hold on one machine."""
    has_names = isinstance(value, list) or (
        isinstance(value, dict) and is_of_dependencies(keys[-1:])
    )
    items = list(value) if has_names else []
    named = [each.partition(";")[0] for each in _names(items, any(map(is_option, items))) if each]
    return Counter(named) - Counter(set(named))


def repeated_names(value: Any, path: tuple[str, ...] = ()) -> Counter[Hashable]:
    """`repeated_in` for everything within `value`, by the path to it."""
    found: Counter[Hashable] = Counter(
        (*path, name) for name in repeated_in(value, path).elements()
    )
    members = []
    if isinstance(value, dict):
        members = list(value.items())
    elif isinstance(value, list):
        members = [(_name_of(item), item) for item in value]
    for key, member in members:
        if isinstance(member, dict | list):
            found.update(repeated_names(member, (*path, key)))
    return found


def _name_of(item: Any) -> str:
    if isinstance(item, dict):
        return next((item[key] for key in _NAMING_KEYS if isinstance(item.get(key), str)), "")
    if (found := _parsed(item)) and any(map(str.isalpha, found["name"])):
        marker = "".join((found["marker"] or "").replace('"', "'").split())
        return re.sub(r"(?<=\w)[-_.]+(?=\w)", "-", found["name"]).lower() + marker
    return ""


def _parsed(item: Any) -> re.Match[str] | None:
    return _NAME_AND_VERSION.fullmatch(item.strip()) if isinstance(item, str) else None

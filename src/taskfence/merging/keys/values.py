"""Joining two changes to one JSON or TOML value: tables key by key, and lists as sequences."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import product
from typing import Any

from taskfence.merging.edits import Edit, applied, edits, without_repeats
from taskfence.merging.keys.list_items import (
    has_version,
    identities,
    is_of_dependencies,
    is_option,
    is_same,
    places_in,
    repeated_in,
)

Keys = tuple[str, ...]
Table = dict[Any, Any]

ABSENT: Any = object()
VERSIONS_KEPT = 128  # Once parsed, since each checkout's is joined with every other's.

_FIRST_MATCH_WINS = {"exports", "imports"}  # In package.json.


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
    if type(theirs) is not kind or (base is not ABSENT and type(base) is not kind):
        raise TwoValues(keys)
    if kind is list:
        joined: Any = _join_lists(ours, base, theirs, keys)
    elif kind is dict:
        order_matters = not _FIRST_MATCH_WINS.isdisjoint(keys)
        joined = _join_tables(ours, {} if base is ABSENT else base, theirs, keys, order_matters)
    else:
        raise TwoValues(keys)
    if twice := repeated_in(joined, keys) - (repeated_in(ours, keys) | repeated_in(theirs, keys)):
        raise TwoValues((*keys, min(twice)))
    return joined


def agrees(found: Any, wanted: Any, ours: Any, theirs: Any) -> bool:
    """Whether it is the wanted data. Only a key that one side lacks may stand elsewhere, since
    TOML cannot spell every order."""
    if is_same(found, wanted):
        return True
    if isinstance(found, list) and isinstance(wanted, list):
        sides = [_items_as_placed(wanted, side) for side in (ours, theirs)]
        return len(found) == len(wanted) and all(map(agrees, found, wanted, *sides))
    if not isinstance(found, dict) or not isinstance(wanted, dict):
        return False
    ours, theirs = (side if isinstance(side, dict) else {} for side in (ours, theirs))
    shared = ours.keys() & theirs.keys()
    return (
        found.keys() == wanted.keys()
        and _among(found, shared) == _among(wanted, shared)
        and all(agrees(found[key], wanted[key], ours.get(key), theirs.get(key)) for key in wanted)
    )


def _items_as_placed(wanted: list[Any], side: Any) -> list[Any]:
    """The side's version of each wanted item, or None."""
    (places,) = places_in(wanted, side if isinstance(side, list) else [])
    return [side[places[at]] if at in places else None for at in range(len(wanted))]


def _join_members(ours: Table, base: Table, theirs: Table, key: Any, keys: Keys) -> Any:
    mine, old, yours = (table.get(key, ABSENT) for table in (ours, base, theirs))
    return join(mine, old, yours, (*keys, key) if isinstance(key, str) else keys)


def _join_tables(ours: Table, base: Table, theirs: Table, keys: Keys, order_matters: bool) -> Table:
    joined = {
        key: value
        for key in _order(list(ours), list(base), list(theirs), keys, may_sort=not order_matters)
        if (value := _join_members(ours, base, theirs, key, keys)) is not ABSENT
    }
    for side in (ours, theirs) if order_matters else ():
        has_placed_keys = list(side) != _among(base, side)
        if has_placed_keys and _among(side, joined) != _among(joined, side):
            raise TwoValues(keys)
    return joined


def _order(
    ours: list[Any], base: list[Any], theirs: list[Any], keys: Keys, may_sort: bool
) -> list[Any]:
    """Sorted if both sides are. Else each new key follows those that it follows on its side."""
    if may_sort and _is_sorted(ours) and _is_sorted(theirs):
        return sorted(dict.fromkeys(ours + theirs), key=str.casefold)
    common = set(base).intersection(ours, theirs)
    mine, was, yours = (_among(each, common) for each in (ours, base, theirs))
    if was != yours != mine:
        if mine != was:
            raise TwoValues(keys)
        ours, theirs = theirs, ours
    order, placed, position = list(ours), set(ours), 0
    ours_alone = placed - set(base) - set(theirs)
    for key in theirs:
        if key in placed:
            position = max(position, order.index(key) + 1)
            continue
        while position < len(order) and order[position] in ours_alone:
            position += 1
        order.insert(position, key)
        position += 1
    return order


def _join_lists(ours: list[Any], base: Any, theirs: list[Any], keys: Keys) -> list[Any]:
    lists = (ours, [] if base is ABSENT else base, theirs)
    items = [item for each in lists for item in each]
    sequences = identities(*lists)
    tables = [dict(zip(*pair, strict=True)) for pair in zip(sequences, lists, strict=True)]
    has_repeats = sum(map(len, tables)) < len(items)
    are_tables = all(isinstance(item, dict) for item in items)
    are_dependencies = _are_dependencies(items, keys)
    if (are_tables or are_dependencies) and not has_repeats:
        return _join_entries(*tables, keys=keys, order_matters=not are_dependencies)
    if base is ABSENT:  # Two whole lists, such as two commands, and not two additions.
        raise TwoValues(keys)
    return _join_sequences(sequences, tables, keys)


def _are_dependencies(items: list[Any], keys: Keys) -> bool:
    look_so = is_of_dependencies(keys) or all(map(has_version, items))
    return look_so and not any(map(is_option, items))


def _join_entries(*tables: Table, keys: Keys, order_matters: bool) -> list[Any]:
    """For items that each stand alone. `tables` have them by identity."""
    ours, base, theirs = tables
    # What is gone from both may have been edited by one, into something with another identity.
    is_gone_from_both = bool(base.keys() - ours.keys() - theirs.keys())
    if is_gone_from_both and ours.keys() - base.keys() != theirs.keys() - base.keys():
        raise TwoValues(keys)
    return list(_join_tables(ours, base, theirs, keys, order_matters).values())


def _join_sequences(sequences: list[list[Hashable]], tables: list[Table], keys: Keys) -> list[Any]:
    """For items that may lean on their neighbours, as an option's value does."""
    ours, base, theirs = sequences
    mine, old, yours = tables
    items = old | yours | mine
    names = (each for each in items if isinstance(each, str))
    joined = items | {name: _join_members(mine, old, yours, name, keys) for name in names}
    our_edits, their_edits = edits(base, ours), edits(base, theirs)
    if ours != base != theirs != ours and (_reorders(ours, base) or _reorders(theirs, base)):
        raise TwoValues(keys)
    if any(_are_at_odds(*pair, base, items) for pair in product(our_edits, their_edits)):
        raise TwoValues(keys)
    first, second = without_repeats(our_edits, their_edits)
    orders = [applied(base, first + second), applied(base, second + first)]
    return [joined[each] for each in next(filter(_is_sorted, orders), orders[0])]


def _reorders(side: list[Hashable], base: list[Hashable]) -> bool:
    """Then nothing says where the other side's change belongs."""
    now, before = Counter(side), Counter(base)
    single = {each for each in base if now[each] == before[each] == 1}
    return _among(side, single) != _among(base, single)


def _are_at_odds(
    ours: Edit[Hashable], theirs: Edit[Hashable], base: list[Hashable], items: Table
) -> bool:
    if ours == theirs:
        return False
    if ours.only_adds and (ours.includes(theirs) or theirs.includes(ours)):
        return any(is_option(items[each]) for each in ours.new + theirs.new)
    if ours.touches(theirs) and not (ours.only_adds and theirs.only_adds):
        return True

    def subjects(edit: Edit[Hashable]) -> set[Hashable]:
        """All that it adds or removes, but for values that follow something, as "2" may."""
        later = (each for each in edit.new[1:] if isinstance(each, str) or _stands_out(items[each]))
        return {*base[edit.start : edit.end], *edit.new[:1], *later}

    return not subjects(ours).isdisjoint(subjects(theirs))


def _stands_out(item: Any) -> bool:
    return is_option(item) or isinstance(item, dict | list)


def _among(keys: Iterable[Any], others: Table | set[Any]) -> list[Any]:
    return [key for key in keys if key in others]


def _is_sorted(keys: list[Any]) -> bool:
    return all(isinstance(key, str) for key in keys) and keys == sorted(keys, key=str.casefold)

"""Checks records against the types in `core.records`. Hooks run this, so it is not pydantic."""

from collections.abc import Callable, Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from taskfence.core.records import Records, State


class MalformedRecord(Exception):
    """A record has the wrong shape. `place` lists the keys that lead to the fault."""

    def __init__(self, fault: str, *place: object) -> None:
        super().__init__(f"{'.'.join(map(str, place))} {fault}")
        self.fault, self.place = fault, place


_Check = Callable[[Any], None]


def check(section: str, records: Mapping[str, object]) -> None:
    """Raises `MalformedRecord`. Keys that this release does not know pass."""
    _check_for(get_type_hints(Records)[section])(records)


@cache
def _check_for(shape: Any) -> _Check:
    origin, arguments = get_origin(shape), get_args(shape)
    if is_typeddict(shape):
        return _record_check(shape)
    if origin in (list, dict):
        return _collection_check(origin, _check_for(arguments[-1]))
    if origin is UnionType:
        return _type_check(*arguments)
    if origin is Literal:
        # A later release may add to any set of words, but who may write rests on the state.
        return _word_check(arguments) if shape == State else _type_check(str)
    return _type_check(shape)


def _record_check(shape: Any) -> _Check:
    checks = {key: _check_for(hint) for key, hint in get_type_hints(shape).items()}
    require_object = _type_check(dict)

    def check(record: Any) -> None:
        require_object(record)
        if missing := shape.__required_keys__ - record.keys():
            raise MalformedRecord("is missing", min(missing))
        for key in checks.keys() & record.keys():
            _check_item(checks[key], key, record[key])

    return check


def _collection_check(kind: type, check_each: _Check) -> _Check:
    require_kind = _type_check(kind)

    def check(items: Any) -> None:
        require_kind(items)
        for key, item in items.items() if kind is dict else enumerate(items):
            _check_item(check_each, key, item)

    return check


def _check_item(check: _Check, key: object, item: object) -> None:
    try:
        check(item)
    except MalformedRecord as inner:
        raise MalformedRecord(inner.fault, key, *inner.place) from None


def _type_check(*kinds: type) -> _Check:
    accepted = (*kinds, int) if float in kinds else kinds

    def check(value: object) -> None:
        if not isinstance(value, accepted):
            raise MalformedRecord(f"is {type(value).__name__}, not {kinds[0].__name__}")

    return check


def _word_check(words: tuple[str, ...]) -> _Check:
    def check(value: object) -> None:
        if value not in words:
            raise MalformedRecord(f"is none of {', '.join(words)}")

    return check

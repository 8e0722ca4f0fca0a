"""JSON for the hooks. Importing `json` doubles Python's start-up, so these use its C half alone."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class _Settings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_Settings)  # type: ignore[arg-type]


def loads(text: str) -> Any:
    text = text.strip()
    try:
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except (StopIteration, SystemError, ValueError):
        pass
    import json

    return json.loads(text)  # For its account of what is wrong.


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} is not JSON")


def dumps(value: object, default: Callable[[Any], object] = _refuse) -> str:
    """As `json.dumps` with no other option."""
    as_ascii = _json.encode_basestring_ascii
    encode = _json.make_encoder(None, default, as_ascii, None, ": ", ", ", False, False, True)
    return "".join(encode(value, 0))

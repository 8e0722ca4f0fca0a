"""From a contract file's bytes to plain values, or to an error that names line and key."""

import re
import tomllib
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from taskfence.core.text import did_you_mean
from taskfence.store.contracts.models import FORMAT, MODELS, Defaults, Precondition
from taskfence.store.contracts.saved_text import (
    UnreadableText,
    as_typed,
    decode,
    key_on,
    line_of,
    snake_case,
)

_TABLES: dict[str, type[BaseModel]] = {"defaults": Defaults, "preconditions": Precondition}
_EXPECTED = {
    "missing": "this key is required; add it.",
    "string_type": "expected text in quotes.",
    "string_too_short": "this cannot be blank.",
    "dict_type": "expected a table, such as { name = ... }.",
    "model_type": 'expected a table, such as { run = "..." }.',
}


def parse(kind: str, data: bytes) -> dict[str, Any]:
    """The keys that the file sets, in their clean spelling. Raises `UnreadableText`."""
    text = as_typed(decode(data))
    values = _with_clean_keys(_load_toml(text), text)
    if not values:  # A failed save must not read as a task that claims nothing.
        raise UnreadableText(1, "the file sets no key; write the contract, or delete the file.")
    _require_known_format(values, text)
    try:
        model = MODELS[kind].model_validate(values)
    except ValidationError as invalid:
        # A misspelt key explains a missing one, so it goes first.
        error = min(invalid.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise _explained(kind, error, text) from None
    return model.model_dump(by_alias=True, exclude_unset=True, exclude={"format"}, warnings=False)


def _require_known_format(values: dict[str, Any], text: str) -> None:
    """Asked first, for a newer file's other keys would only mislead."""
    version = str(values.get("format")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", version) and float(version) > FORMAT:
        cause = f"{version[:20]} is newer than this taskfence reads ({FORMAT}); upgrade taskfence."
        raise UnreadableText(line_of(text, "format"), f"format: {cause}")


def _load_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UnreadableText(1, "its values are nested too deeply.") from None
    except ValueError as error:
        raise _not_toml(str(error), text) from None


def _not_toml(error: str, text: str) -> UnreadableText:
    lines = text.rstrip("\n").split("\n")
    cause, _, place = error.partition(" (at ")
    match = re.match(r"line (\d+)", place)
    number = min(int(match[1]), len(lines)) if match else len(lines)
    message = f"not valid TOML ({cause}). {_toml_advice(cause, lines[number - 1])}"
    key = next(filter(None, map(key_on, reversed(lines[:number]))), "")
    return UnreadableText(number, f"{key}: {message}" if key else message)


def _toml_advice(cause: str, line: str) -> str:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "Settle the merge conflict that is left in it."
    if "overwrite" in cause:
        return "The key is set twice; keep one."
    if any(quote in line for quote in "\u201c\u201d\u2018\u2019"):
        return 'Use straight quotes: "text".'
    if "\\" in line:
        return "Write paths with /, or put text with a backslash in single quotes."
    return 'Write key = "text" or key = ["a", "b"].'


def _with_clean_keys(values: dict[str, Any], text: str) -> dict[str, Any]:
    cleaned = {}
    for key, value in values.items():
        if (name := snake_case(key)) in cleaned:
            raise UnreadableText(line_of(text, name, key), f"{key}: {name} is set twice; keep one.")
        cleaned[name] = value
    return cleaned


def _explained(kind: str, error: ErrorDetails, text: str) -> UnreadableText:
    key, *inner = map(str, error["loc"])
    if error["type"] == "extra_forbidden":
        fields = (_TABLES[key] if inner else MODELS[kind]).model_fields
        known = [fields[name].alias or name for name in fields]
        suggestion = did_you_mean([key, *inner][-1], known) or f" Keys: {', '.join(known)}."
        cause = f"unknown key.{suggestion}"
    else:
        cause = _EXPECTED.get(error["type"]) or error["msg"].removeprefix("Value error, ") + "."
    names = [name for name in inner if not name.isdigit()]
    value = error["input"] if isinstance(error["input"], str) else ""
    line = line_of(text, key, names[0] if names else value)
    return UnreadableText(line, f"{'.'.join([key, *names])}: {cause}")

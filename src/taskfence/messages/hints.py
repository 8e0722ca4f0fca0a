"""Hints, in the one layout that every message uses."""

from collections.abc import Iterable

from taskfence.core.hints import Hint
from taskfence.core.text import command, paragraphs


def with_hints(text: str, hints: Iterable[Hint | str]) -> str:
    return paragraphs(text, *(hint if isinstance(hint, str) else _step(hint) for hint in hints))


def _step(hint: Hint) -> str:
    return "\n  ".join([f"{hint.purpose}:", *(command(*argv) for argv in hint.commands)])

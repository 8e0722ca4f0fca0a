"""Parameter expansion: everything written `${...}`."""

from __future__ import annotations

import os

from .effects import UNKNOWN
from .expansion import expand_field, expand_text
from .lexer import NAME_CHARACTERS, TEXT, Part, Word, bare_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .state import Shell, Value

_DEFAULTS = (":-", ":=", ":+", ":?", "-", "=", "+", "?")
_OPERATORS = (*_DEFAULTS, "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", "^", ",,", ",", ":")
_CASES: dict[str, Callable[[str], str]] = {
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda text: text[:1].upper() + text[1:],
    ",": lambda text: text[:1].lower() + text[1:],
}
_MODIFIERS: dict[str, Callable[[str], str]] = {
    "h": lambda path: os.path.dirname(path) or ".",
    "t": os.path.basename,
    "r": lambda path: os.path.splitext(path)[0],
    "e": lambda path: os.path.splitext(path)[1][1:],
}
_MAX_MATCHED = 512  # matching takes quadratic time, and paths are short


def expand_parameter(shell: Shell, word: Word) -> str | list[str]:
    head = bare_text(word)
    prefix = head[0] if len(head) > 1 and head[0] in "#!" else ""
    head = head[len(prefix) :]
    name = head[: len(head) - len(head.lstrip("".join(NAME_CHARACTERS)))] or head[:1]
    rest = [Part(TEXT, head[len(name) :]), *word[1:]]
    value = shell.lookup(name)
    if bare_text(rest).startswith("["):
        index, rest = _partition(rest, "]")
        value = _element(shell, value, expand_text(shell, index)[1:])
    elif isinstance(value, list) and name not in ("@", "*") and "zsh" not in shell.options:
        value = value[0] if value else None

    operator = next((each for each in _OPERATORS if bare_text(rest).startswith(each)), "")
    operand = [Part(TEXT, bare_text(rest)[len(operator) :]), *rest[1:]] if operator else rest
    if operator in _DEFAULTS:
        return _default(shell, name, value, operator, operand)
    value = "" if value is None else value
    if UNKNOWN in "".join(value) and (operator or prefix):
        expand_text(shell, operand)  # for the commands in it
        return UNKNOWN
    if prefix == "#":
        return str(len(value))
    if prefix:
        return shell.text_of(value) if isinstance(value, str) else [*map(str, range(len(value)))]
    if not operator:
        return UNKNOWN if expand_text(shell, operand) else value
    modifiers = bare_text(operand).split(":")
    if operator == ":" and "zsh" in shell.options and _MODIFIERS.keys() >= set(modifiers):
        items = [value] if isinstance(value, str) else value
        for letter in modifiers:
            items = list(map(_MODIFIERS[letter], items))
        return items
    if operator == ":":
        return _slice(shell, ["", *value] if name in ("@", "*") else value, operand)
    change = _CASES.get(operator) or _editor(shell, operator, operand)
    return change(value) if isinstance(value, str) else [change(item) for item in value]


def _partition(word: Word, separator: str) -> tuple[Word, Word]:
    for index, part in enumerate(word):
        if separator in bare_text([part]):
            before, _, after = part.text.partition(separator)
            return [*word[:index], Part(TEXT, before)], [Part(TEXT, after), *word[index + 1 :]]
    return word, []


def _element(shell: Shell, value: Value, index: str) -> Value:
    from .arithmetic import calculate

    items = [value] if isinstance(value, str) else value or []
    if index in ("@", "*"):
        return items
    number = calculate(shell, index)
    if number is None or any(UNKNOWN in item for item in items):
        return UNKNOWN
    if "zsh" in shell.options:  # It counts from one, takes ranges, and indexes text too.
        if not (number and isinstance(value, list)) or "," in index:
            return UNKNOWN
        number -= number > 0
    return items[number] if -len(items) <= number < len(items) else None


def _default(
    shell: Shell, name: str, value: Value, operator: str, operand: Word
) -> str | list[str]:
    # Whoever gives a default expects that the variable may be unset, so believe the environment.
    never_set = value == UNKNOWN and name.isidentifier() and name not in shell.variables
    absent = never_set or value is None or (operator[0] == ":" and not value)
    if operator[-1] == "+":
        return "" if absent else expand_text(shell, operand)
    if not absent or operator[-1] == "?":
        return value or ""
    default = expand_text(shell, operand)
    if operator[-1] == "=":
        shell.assign(name, default)
    return default


def _slice(shell: Shell, value: str | list[str], operand: Word) -> str | list[str]:
    from .arithmetic import calculate

    offset, colon, length = expand_text(shell, operand).partition(":")
    start = calculate(shell, offset)
    count = calculate(shell, length) if colon else len(value)
    return UNKNOWN if start is None or count is None else value[start:][:count]


def _editor(shell: Shell, operator: str, operand: Word) -> Callable[[str], str]:
    """The function that strips or replaces a pattern."""
    from .globs import match_ends, pattern_of

    wanted, substitute = _partition(operand, "/") if operator[0] == "/" else (operand, [])
    pattern = pattern_of(expand_field(shell, wanted))
    replacement = expand_text(shell, substitute)

    def edit(text: str) -> str:
        too_long = max(len(text), len(replacement)) > _MAX_MATCHED
        if UNKNOWN in pattern or too_long or not shell.world.afford(len(text) // 8):
            return UNKNOWN
        if operator in ("#", "##", "/#"):
            ends = match_ends(pattern, text, {0})
            return replacement + text[(min if operator == "#" else max)(ends) :] if ends else text
        if operator in ("%", "%%", "/%"):
            for start in range(len(text) + 1)[:: -1 if operator == "%" else 1]:
                if len(text) in match_ends(pattern, text, {start}):
                    return text[:start] + replacement
            return text
        edited, at = "", 0
        while at < len(text):
            end = max(match_ends(pattern, text, {at}), default=at)
            if end > at and operator == "/":
                return edited + replacement + text[end:]
            edited += replacement if end > at else text[at]
            at = max(end, at + 1)
        return edited

    return edit

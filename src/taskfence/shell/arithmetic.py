"""Shell arithmetic, as far as counters and numbered file names need it."""

from __future__ import annotations

from .effects import UNKNOWN
from .lexer import NAME_CHARACTERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .state import Shell

_MAX_LENGTH = 200
_PAIRS = ("++", "--", "+=", "-=", "*=", "/=", "%=", "==", "!=", "<=", ">=", "&&", "||")
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=")
# Loosest first.
_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {",": lambda _, b: b},
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"==": int.__eq__, "!=": int.__ne__},
    {"<": int.__lt__, "<=": int.__le__, ">": int.__gt__, ">=": int.__ge__},
    {"+": int.__add__, "-": int.__sub__},
    {"*": int.__mul__, "/": lambda a, b: int(a / b), "%": lambda a, b: a - b * int(a / b)},
)
_BINARY = {name: apply for level in _LEVELS for name, apply in level.items()}


def calculate(shell: Shell, expression: str) -> int | None:
    """The value, or None, in which case whatever the expression assigns becomes unknown."""
    if len(expression) > _MAX_LENGTH:
        return None
    tokens = _tokens(expression) or ["0"]
    pending = ["", *reversed(tokens)]
    try:
        value = _binary(shell, pending, 0)
        if pending == [""]:
            return value
    except (ArithmeticError, IndexError, RecursionError, ValueError):
        pass
    for name, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if name.isidentifier() and following in (*_ASSIGNMENTS, "++", "--"):
            shell.assign(name, UNKNOWN)
    return None


def _tokens(expression: str) -> list[str]:
    tokens = [" "]
    for char in expression:
        last = tokens[-1]
        if last + char in _PAIRS or (char in NAME_CHARACTERS and last[-1] in NAME_CHARACTERS):
            tokens[-1] += char
        else:
            tokens.append(char)
    return [token for token in tokens if not token.isspace()]


def _binary(shell: Shell, pending: list[str], level: int) -> int:
    if level == len(_LEVELS):
        return _operand(shell, pending)
    value = _binary(shell, pending, level + 1)
    while pending[-1] in _LEVELS[level]:
        value = int(_BINARY[pending.pop()](value, _binary(shell, pending, level + 1)))
    return value


def _operand(shell: Shell, pending: list[str]) -> int:
    token = pending.pop()
    if token == "(":
        value = _binary(shell, pending, 0)
        pending.pop()
        return value
    if token in ("-", "+", "!"):
        value = _operand(shell, pending)
        return {"-": -value, "+": value, "!": int(not value)}[token]
    if token in ("++", "--"):
        return _update(shell, pending.pop(), token[0], 1)
    if not token.isidentifier():
        return int(token)
    if pending[-1] in _ASSIGNMENTS:
        return _update(shell, token, pending.pop()[:-1], _binary(shell, pending, 1))
    value = int(shell.text_of(token) or 0)
    if pending[-1] in ("++", "--"):
        _update(shell, token, pending.pop()[0], 1)
    return value


def _update(shell: Shell, name: str, operator: str, value: int) -> int:
    if operator:
        value = _BINARY[operator](int(shell.text_of(name) or 0), value)
    shell.assign(name, str(value))
    return value

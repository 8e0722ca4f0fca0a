"""`test`, `[` and `[[`: a condition that can be decided rules out the branch not taken."""

from __future__ import annotations

from ..command import number
from ..disk import FILE, FOLDER, LINK, SPECIAL
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..command import Command
    from ..state import Shell, Status

_KIND_TESTS = {
    "-e": (FILE, FOLDER, SPECIAL),
    "-f": (FILE,),
    "-d": (FOLDER,),
    "-L": (LINK,),
    "-h": (LINK,),
}
_COMPARISONS = {
    "-eq": int.__eq__,
    "-ne": int.__ne__,
    "-lt": int.__lt__,
    "-le": int.__le__,
    "-gt": int.__gt__,
    "-ge": int.__ge__,
}
_MAX_OPERANDS = 60


def test(command: Command) -> Status:
    command.prints = ""
    return evaluate(command.shell, command.args[:-1] if command.name == "[" else command.args)


def evaluate(shell: Shell, operands: list[str], patterns: bool = False) -> Status:
    if "(" in operands or len(operands) > _MAX_OPERANDS:
        return None
    for connectives, decisive in ((("||", "-o"), True), (("&&", "-a"), False)):
        for index, operand in enumerate(operands[1:-1], 1):
            if operand in connectives:
                halves = operands[:index], operands[index + 1 :]
                sides = [evaluate(shell, half, patterns) for half in halves]
                return decisive if decisive in sides else None if None in sides else not decisive
    if operands[:1] == ["!"]:
        status = evaluate(shell, operands[1:], patterns)
        return None if status is None else not status
    if any(UNKNOWN in operand for operand in operands):
        return None
    if len(operands) == 2:
        return _unary(shell, *operands)
    if len(operands) == 3:
        return _binary(operands[0], operands[1], operands[2], patterns)
    return any(operands) if len(operands) < 2 else None


def _unary(shell: Shell, operator: str, operand: str) -> Status:
    if operator in ("-n", "-z"):
        return bool(operand) == (operator == "-n")
    if operand and shell.path(operand) == UNKNOWN:
        return None
    kind = shell.kind(operand, follow=operator not in ("-L", "-h"))
    if not kind:
        return None if shell.disk.unsure else False
    if operator == "-s" and kind == FILE and not shell.disk.unsure:
        text = shell.read(operand)
        return None if text == UNKNOWN else bool(text)
    return kind in _KIND_TESTS[operator] if operator in _KIND_TESTS else None


def _binary(left: str, operator: str, right: str, patterns: bool) -> Status:
    if operator in ("=", "==", "!="):
        from ..globs import MAX_SUBJECT, matches

        if len(left) > MAX_SUBJECT:
            return None
        return (matches(right, left) if patterns else left == right) == (operator != "!=")
    if operator in _COMPARISONS and left.isdecimal() and right.isdecimal():
        return _COMPARISONS[operator](number(left), number(right))
    return None

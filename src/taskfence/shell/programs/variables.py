"""Builtins that set variables."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN
from ..expansion import Assignment, assign, expand_words, forget_names_in, split_assignment
from ..lexer import TEXT, Part, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status


def declare(shell: Shell, builtin: str, words: list[Word]) -> Status:
    """`export`, `local` and their kin, whose arguments are assignments and so are not split."""
    flags = ""
    for word in words:
        assignment = split_assignment(word)
        for declared in [assignment] if assignment else _declared(shell, word):
            target = declared if isinstance(declared, str) else declared.target
            if target.startswith("-"):
                flags += target
                continue
            if builtin != "export" and "g" not in flags:
                shell.shadowed.setdefault(target, shell.lookup(target))
            export = builtin == "export" or "x" in flags
            if builtin == "export" and "n" in flags:
                shell.assign(target, None)
            elif "A" in flags or "n" in flags:
                shell.assign(target, UNKNOWN)
            elif isinstance(declared, Assignment):
                assign(shell, declared, export)
            elif export:
                shell.exported |= {target}
            elif not {"f", "F", "p"} & set(flags) and builtin != "readonly":
                shell.assign(target, None)
    return True


def _declared(shell: Shell, word: Word) -> list[Assignment | str]:
    """Names, options, and assignments that only look like one once they are expanded."""
    parted = (argument.partition("=") for argument in expand_words(shell, [word]))
    return [
        Assignment(name, [Part(TEXT, value, True)]) if equals else name
        for name, equals, value in parted
    ]


def unset(command: Command) -> Status:
    shell, options = command.shell, Options(command.args)
    command.prints = ""
    for name in options.operands:
        if options.has("f"):
            shell.functions = {key: body for key, body in shell.functions.items() if key != name}
        else:
            shell.assign(name.partition("[")[0], UNKNOWN if "[" in name else None)
    return True


def set_unknown(command: Command) -> Status:
    """`read`, `let`, `shift` and their kin: what they set is not worked out."""
    shell, args = command.shell, command.args
    command.prints = ""
    if command.name == "shift":
        shell.variables["@"] = [UNKNOWN]
        return None
    if command.name in ("mapfile", "read", "readarray"):
        shell.stdin.pieces = [UNKNOWN]
        shell.world.lists.append(shell.stdin)
        options = Options(args, "C= d= i= p= u=")
        args = options.operands or ["REPLY", "MAPFILE"]
        if options.has("C"):
            shell.opaque()
    forget_names_in(shell, " ".join(args[1:2] if command.name == "printf" else args))
    if command.name == "read" and (listed := shell.world.processes_in(shell.stdin)):
        shell.assign(args[0], listed)
    return None

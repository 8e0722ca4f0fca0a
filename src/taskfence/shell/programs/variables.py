"""Builtins that set variables."""

from __future__ import annotations

from ..command import Command, Options, Unreadable, number
from ..effects import UNKNOWN
from ..expansion import assign, expand_words, split_assignment
from ..lexer import TEXT, Part, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status


def declare(shell: Shell, builtin: str, words: list[Word]) -> Status:
    """`export`, `local` and their kin, whose arguments are assignments and so are not split."""
    flags = ""
    for word in words:
        assignment = split_assignment(word)
        for target, value in [assignment] if assignment else _declared(shell, word):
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
            elif value is not None:
                assign(shell, target, value, export)
            elif export:
                shell.exported |= {target}
            elif not {"f", "F", "p"} & set(flags) and builtin != "readonly":
                shell.assign(target, None)
    return True


def _declared(shell: Shell, word: Word) -> list[tuple[str, Word | None]]:
    """Names, options, and assignments that only look like one once they are expanded."""
    parted = (argument.partition("=") for argument in expand_words(shell, [word]))
    return [(name, [Part(TEXT, value, True)] if equals else None) for name, equals, value in parted]


def unset(command: Command) -> Status:
    shell, options = command.shell, Options(command.args)
    command.prints = ""
    for name in options.operands:
        if options.has("f"):
            shell.functions = {key: body for key, body in shell.functions.items() if key != name}
        else:
            shell.assign(name.partition("[")[0], UNKNOWN if "[" in name else None)
    return True


def shift(command: Command) -> Status:
    arguments = list(command.shell.lookup("@") or [])
    count = number(command.args[0]) if command.args else 1
    command.shell.variables["@"] = arguments[count:]
    command.prints = ""
    return count <= len(arguments)


def let(command: Command) -> Status:
    from ..arithmetic import calculate

    for expression in command.args:
        calculate(command.shell, expression)
    return None


def print_to_variable(command: Command) -> Status:
    from .printers import output_of

    if len(command.args) < 2:
        raise Unreadable
    text = output_of(Command(command.shell, "printf", command.args[2:]))
    command.shell.assign(command.args[1], text)
    command.prints = ""
    return True


def read(command: Command) -> Status:
    from ..escapes import NUL

    shell = command.shell
    options = Options(command.args, "a= d= i= n= N= p= t= u=")
    command.prints = ""
    text = UNKNOWN if options.has("n N u") else shell.stdin.text()
    line, delimiter, rest = text.partition(options.value("d", "\n")[:1] or NUL)
    shell.stdin.pieces = [rest]
    shell.world.afford(len(rest) >> 14)
    known = UNKNOWN not in line
    separators = shell.text_of("IFS")
    blanks = "".join(char for char in separators if char.isspace())
    names = options.operands or ["REPLY"]
    if options.has("a"):
        fields = "".join("\n" if char in separators else char for char in line).split("\n")
        shell.assign(options.value("a"), [field for field in fields if field])
    line = line.strip(blanks)
    for name in names[:-1]:
        end = min((line.find(char) for char in separators if char in line), default=len(line))
        shell.assign(name, line[:end] if known else UNKNOWN)
        line = line[end + 1 :].lstrip(blanks)
    shell.assign(names[-1], line if known else UNKNOWN)
    return bool(delimiter) if known or delimiter else None


def read_lines(command: Command) -> Status:
    options = Options(command.args, "d= n= O= s= u= C= c=")
    plain = set(options.given) == {"t"}
    lines = command.shell.stdin.text().splitlines() if plain else [UNKNOWN]
    command.shell.assign((options.operands or ["MAPFILE"])[0], lines)
    command.prints = ""
    return True

"""awk: `print > "file"`, `-i inplace`, and the ways in which a program runs commands."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN
from ..lexer import NAME_CHARACTERS
from .sed import edit_in_place, skip_delimited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_SPEC = "F|field-separator= v|assign= f|file= e|source= i|include= l|load="
_STATEMENT_ENDS = (";", "\n", "}")


def awk(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, _SPEC, permute=False)
    programs = options.values("e") + [shell.read(name) for name in options.values("f")]
    operands = options.operands
    if not programs:
        programs, operands = operands[:1], operands[1:]
    settings = (each.partition("=") for each in options.values("v"))
    variables = {name: value for name, _, value in settings}
    _scan(shell, _tokens("\n".join(programs)), variables)
    if {"inplace", "inplace.awk"} & set(options.values("i")):
        files = [name for name in operands if "=" not in name]
        backup = variables.get("inplace::suffix") or variables.get("INPLACE_SUFFIX", "")
        edit_in_place(shell, files, backup)
    return None


def _scan(shell: Shell, tokens: list[str], variables: dict[str, str]) -> None:
    printing, depth = False, 0
    for index, token in enumerate(tokens):
        if token in ("print", "printf"):
            printing, depth = True, 0
        elif token in _STATEMENT_ENDS:
            printing = False
        elif token in ("(", ")"):
            depth += 1 if token == "(" else -1
        elif token in ("system", "|", UNKNOWN):
            shell.opaque()
        elif token in (">", ">>") and printing and not depth:
            target, following = [*tokens[index + 1 : index + 3], ";", ";"][:2]
            name = target[1:-1] if target[0] == '"' else variables.get(target, UNKNOWN)
            shell.write(name if following in _STATEMENT_ENDS else UNKNOWN, in_place=token == ">>")


def _tokens(program: str) -> list[str]:
    tokens = ["\n"]
    at = 0
    while at < len(program):
        char, start = program[at], at
        at += 1
        follows_operand = tokens[-1][-1] in NAME_CHARACTERS or tokens[-1][-1] in ')]"'
        if char == '"' or (char == "/" and not follows_operand):
            at = skip_delimited(program, at, char, brackets=char == "/")
        elif char == "#":
            at = skip_delimited(program, at, "\n", brackets=False)
            tokens.append("\n")
        elif char in NAME_CHARACTERS:
            while program[at : at + 1] in NAME_CHARACTERS:
                at += 1
        elif program[start : at + 1] in (">>", ">=", "||"):
            at += 1
        if char not in " \t#":
            tokens.append(program[start:at])
    return tokens

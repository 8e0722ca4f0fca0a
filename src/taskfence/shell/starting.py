"""What `try` and `run` start for the words after `--`. The guard reads them the same way."""

from __future__ import annotations

import os

from taskfence.core.text import quoted
from taskfence.system.paths import has_program

from .expansion import is_assignment, split_assignment
from .lexer import TEXT
from .parser import SIMPLE, Parser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from .parser import Node


class Start:
    """`[NAME=value]... PROGRAM [ARG]...`, or a shell's command line in place of the program.

    `programs` are those that it names, which is none if it would run nothing.
    """

    def __init__(self, words: Sequence[str], folder: str) -> None:
        self.argv = list(words)
        self.variables: dict[str, str] = {}
        while len(self.argv) > 1 and is_assignment(self.argv[0]):
            name, _, value = self.argv.pop(0).partition("=")
            self.variables[name] = value
        self.programs = self.argv[:1]
        if len(self.argv) == 1 and _is_a_line(line := self.argv[0], folder):
            # Agents write bash. To dash, `pytest &> log` passes whatever the tests do.
            self.argv = ["/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh", "-c", line]
            self.programs = list(_programs_in(Parser(line).whole()))

    @property
    def as_one_command(self) -> list[str]:
        """Only for reading: where `env` finds no program, it prints the environment."""
        assignments = [f"{name}={value}" for name, value in self.variables.items()]
        return ["env", *assignments, *self.argv] if assignments else self.argv


def _is_a_line(word: str, folder: str) -> bool:
    return (quoted(word) != word or is_assignment(word)) and not has_program(folder, word)


def _programs_in(node: Node) -> Iterator[str]:
    """A word that is all expansions may come to nothing."""
    words = (word for word in node.words if not split_assignment(word))
    texts = ("".join(part.text for part in word if part.kind == TEXT) for word in words)
    if program := next(filter(None, texts), ""):
        yield program if node.kind == SIMPLE else node.kind
    for child in node.children:
        yield from _programs_in(child)

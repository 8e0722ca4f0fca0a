"""One run of a program, and the option parser that all programs share."""

from __future__ import annotations

from .effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .state import Shell


_MAX_DIGITS = 20


class Unreadable(Exception):
    """Raised for a command that is malformed, or depends on an unknown value. It becomes opaque."""


def number(text: str) -> int:
    if len(text) > _MAX_DIGITS or not text.strip().removeprefix("+").isdecimal():
        raise Unreadable
    return int(text)


class Command:
    """What a program's handler is given. `prints` is its output, unknown unless it says."""

    __slots__ = ("args", "cwd", "name", "prints", "program", "shell", "stdin")

    def __init__(self, shell: Shell, name: str, argv: list[str]) -> None:
        self.shell = shell
        self.cwd, self.stdin = shell.cwd, shell.stdin  # The shell's own may change later.
        self.name = name  # as the tables have it; `program` is as it was typed
        self.program, *self.args = argv
        self.prints: str | Callable[[], str] = UNKNOWN

    def options(self, spec: str, watched: str = "", abbreviate: bool = False) -> Options:
        """An option that `spec` lacks may write a file or run a command, so the call is watched.

        So it is with those of `spec` that `watched` names.
        """
        options = Options(self.args, spec, abbreviate=abbreviate)
        if options.unknown or options.has(watched):
            self.shell.opaque_where_named()
        return options


class Options:
    """Arguments split into options and operands, in the manner of GNU getopt.

    `spec` lists the options that need describing: `t|target-directory=` takes a value,
    `i|in-place?` takes one only when it is attached, and `r|R|recursive` is a flag with three
    spellings. An option is looked up by its first spelling; any other is an `unknown` flag.
    With `abbreviate`, as in git, any start of a long name will do, and `--no-x` takes back `--x`.
    """

    __slots__ = ("given", "operands", "separator", "unknown")

    def __init__(
        self, args: list[str], spec: str = "", permute: bool = True, abbreviate: bool = False
    ) -> None:
        known: dict[str, tuple[str, str]] = {}
        for entry in spec.split():
            spellings = entry.rstrip("=?").split("|")
            known.update(dict.fromkeys(spellings, (spellings[0], entry[-1])))
        self.given: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.separator: int | None = None  # how many operands came before `--`
        pending = args[::-1]
        while pending:
            arg = pending.pop()
            if arg == "--":
                self.separator = len(self.operands)
                break
            if arg == "-" or not arg.startswith("-"):
                self.operands.append(arg)
                if not permute:
                    break
                continue
            name, equals, value = arg.lstrip("-").partition("=")
            if arg.startswith("--") or (len(name) > 1 and name in known):
                if abbreviate:
                    name = self._in_full(name, known)
                name, arity = known.get(name, (name, ""))
                self._add(name, pending.pop() if arity == "=" and pending and not equals else value)
                continue
            for end, letter in enumerate(arg[1:], 2):
                name, arity = known.get(letter, (letter, ""))
                if arity in ("=", "?"):
                    self._add(
                        name, arg[end:] or (pending.pop() if arity == "=" and pending else "")
                    )
                    break
                self._add(name, "")
        self.operands += reversed(pending)
        self.unknown = [name for name in self.given if name not in known]

    def has(self, names: str) -> bool:
        """Whether any of the space-separated options was given."""
        return any(name in self.given for name in names.split())

    def has_only(self, names: str) -> bool:
        """Whether no option was given but these."""
        return self.given.keys() <= set(names.split())

    def value(self, name: str, default: str = "") -> str:
        return self.given.get(name, [default])[-1]

    def values(self, names: str) -> list[str]:
        return [value for name in names.split() for value in self.given.get(name, ())]

    def _in_full(self, typed: str, known: dict[str, tuple[str, str]]) -> str:
        for name in (typed, typed.removeprefix("no-")):
            spellings = (
                [name] if name in known else [each for each in known if each.startswith(name)]
            )
            if spellings and name == typed:
                self.given.pop(f"no-{known[spellings[0]][0]}", None)
                return spellings[0]
            if spellings:
                self.given.pop(known[spellings[0]][0], None)
                return f"no-{known[spellings[0]][0]}"
        return typed

    def _add(self, name: str, value: str) -> None:
        self.given.setdefault(name, []).append(value)

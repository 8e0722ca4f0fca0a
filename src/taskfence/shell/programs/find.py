"""find: its expression is evaluated on each file, as far as names and types decide it."""

from __future__ import annotations

import os

from ..command import Unreadable, number
from ..disk import FILE, FOLDER, LINK
from ..effects import UNKNOWN
from ..state import UNDECIDED
from . import only_reads, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..command import Command
    from ..state import Shell, Status

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_SAVES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_PRINTS = ("-print", "-print0", "-printf", "-ls")
_ALWAYS_TRUE = ("-true", "-depth", "-d", "-maxdepth", "-mindepth", "-xdev", "-mount", *_SAVES)
_NO_ARGUMENT = (
    *("-true", "-false", "-depth", "-d", "-xdev", "-mount", "-print", "-print0", "-ls", "-prune"),
    *("-delete", "-empty", "-quit", "-readable", "-writable", "-executable", "-follow", "-nouser"),
)
_DEPTHS = ("-mindepth", "-maxdepth")
_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_NEED_AN_ARGUMENT = (*_DEPTHS, *_SAVES, *_NAME_TESTS)
_NEVER_AN_ARGUMENT = ("(", ")", "!", "-o", "-or", "-not", *_NO_ARGUMENT, *_RUNS, *_NEED_AN_ARGUMENT)
_LEADING_FLAGS = "DEHLOPXdfsx0123"
_TYPES = {"f": FILE, "d": FOLDER, "l": LINK}


class Term:
    """An operator with its `terms`, or a test or action with its `args`."""

    __slots__ = ("args", "batch", "name", "terms")

    def __init__(self, name: str, terms: list[Term], args: list[str] | None = None) -> None:
        self.name = name
        self.terms = terms
        self.args = args or []
        self.batch: list[str] = []


def find(command: Command) -> Status:
    search = Search(command.shell.fork(), command.args)
    for term in search.primaries:
        if term.name in _SAVES:
            command.shell.write(term.args[0])
    if any(may_write(term) for term in search.primaries):
        if search.follows_links:  # The walk here does not.
            command.shell.opaque()
        command.prints = search.run()
        if search.has_given_up:
            command.shell.world.written_lists.append(command)
    else:
        command.prints = search.run  # most searches are never read by a writer
    return None


def may_write(term: Term) -> bool:
    return term.name == "-delete" or (
        term.name in _RUNS and not only_reads(program_name(term.args[0]), term.args[1:])
    )


class Search:
    def __init__(self, shell: Shell, args: list[str]) -> None:
        self.shell = shell
        self.pending = args[::-1]
        self.roots: list[str] = []
        flags = self._leading_flags()
        while self.pending and not self.pending[-1].startswith(("-", "(", "!")):
            self.roots.append(self.pending.pop())
        self.primaries: list[Term] = []
        self.expression = self._alternatives()
        names = {term.name for term in self.primaries}
        if not names & {"-delete", *_RUNS, *_SAVES, *_PRINTS}:
            self.expression = Term("-a", [self.expression, Term("-print", [])])
        limits = {
            term.name: number(term.args[0]) for term in self.primaries if term.name in _DEPTHS
        }
        self.depths = range(limits.get("-mindepth", 0), limits.get("-maxdepth", 99) + 1)
        self.children_first = "d" in flags or bool(names & {"-delete", "-depth", "-d"})
        self.follows_links = "H" in flags or "L" in flags or "-follow" in names
        self.printed: list[str] = []
        self.pruned = self.stopped = self.has_given_up = False

    def run(self) -> str:
        for root in self.roots or ["."]:
            if self.shell.path(root) == UNKNOWN:
                self._give_up()
            elif self.shell.kind(root, follow=False):
                self._visit(root, self.shell.path(root, follow=False), 0)
        for term in self.primaries:
            if term.batch:
                self.shell.fork().run_program(term.args[:-2] + term.batch)
        return "".join(self.printed)

    def _leading_flags(self) -> str:
        """Those that come before the folders, GNU's and BSD's. BSD's `-f` gives a folder."""
        flags = ""
        while self.pending and self.pending[-1].rstrip(_LEADING_FLAGS) == "-":
            flags += self.pending.pop()
            if flags.endswith("f"):
                self.roots.append(self._next())
            elif flags.endswith("D"):
                self._next()
        return flags

    def _alternatives(self) -> Term:
        choices = [Term("-a", [])]
        while self.pending and (word := self.pending.pop()) != ")":
            if word in ("-o", "-or"):
                choices.append(Term("-a", []))
            elif word not in ("-a", "-and"):
                choices[-1].terms.append(self._term(word))
        return Term("-o", choices)

    def _term(self, word: str) -> Term:
        if word == "(":
            return self._alternatives()
        if word in ("!", "-not"):
            return Term("!", [self._term(self._next())])
        args: list[str] = []
        if word in _RUNS:
            while args[-1:] != [";"] and args[-2:] != ["{}", "+"]:
                args.append(self._next())
        elif word == "-depth" and "".join(self.pending[-1:]).lstrip("+-").isdigit():
            word, args = "-depth N", [self._next()]  # BSD's test, unlike GNU's option
        elif word in _NEED_AN_ARGUMENT or (word not in _NO_ARGUMENT and self._may_be_argument()):
            args = [self._next() for _ in range(2 if word == "-fprintf" else 1)]
        self.primaries.append(Term(word, [], args))
        return self.primaries[-1]

    def _may_be_argument(self) -> bool:
        """A test that is not known here must not swallow the action after it."""
        return bool(self.pending) and self.pending[-1] not in _NEVER_AN_ARGUMENT

    def _next(self) -> str:
        if not self.pending:
            raise Unreadable
        return self.pending.pop()

    def _visit(self, name: str, path: str, depth: int) -> None:
        if not self.shell.world.afford(3):
            self._give_up()
            self.stopped = True
        self.pruned = False
        if not self.stopped and not self.children_first and depth in self.depths:
            self._holds(self.expression, name, path, True)
        if (
            not self.pruned
            and depth + 1 < self.depths.stop
            and self.shell.disk.kind(path) == FOLDER
        ):
            for child in self.shell.disk.names(path):
                if not self.stopped:
                    self._visit(os.path.join(name, child), os.path.join(path, child), depth + 1)
        if not self.stopped and self.children_first and depth in self.depths:
            self._holds(self.expression, name, path, True)

    def _give_up(self) -> None:
        self.has_given_up = True
        self.printed.append(UNKNOWN + "\n")
        if any(map(may_write, self.primaries)):
            self.shell.opaque_where_named()

    def _holds(self, term: Term, name: str, path: str, reached: bool) -> bool | None:
        """Evaluate a term for one file. `reached` is false if an undecided test came before."""
        if term.name in ("-a", "-o"):
            decisive, undecided = term.name == "-o", False
            for each in term.terms:
                status = self._holds(each, name, path, reached and not undecided)
                if status is decisive:
                    return decisive
                undecided |= status is None
            return None if undecided else not decisive
        if term.name == "!":
            status = self._holds(term.terms[0], name, path, reached)
            return None if status is None else not status
        if term.name not in ("-delete", "-prune", "-quit", *_RUNS, *_PRINTS):
            return self._test(term, name, path)
        return self._act(term, name, path, reached)

    def _test(self, term: Term, name: str, path: str) -> bool | None:
        from ..globs import matches

        disk, argument = self.shell.disk, "".join(term.args)
        if term.name in _ALWAYS_TRUE or term.name == "-false":
            return term.name != "-false"
        if UNKNOWN in argument:
            return None
        if term.name in _NAME_TESTS:
            text = os.path.basename(name.rstrip("/")) if term.name in ("-name", "-iname") else name
            fold = str.lower if term.name.startswith("-i") else str
            return matches(fold(argument), fold(text))
        if term.name == "-type":
            return disk.kind(path) in [_TYPES.get(letter) for letter in argument.split(",")]
        if term.name == "-empty":
            is_folder = disk.kind(path) == FOLDER
            return not (disk.names(path) if is_folder else self.shell.read(path))
        return None

    def _act(self, term: Term, name: str, path: str, reached: bool) -> bool | None:
        if not reached:
            self._give_up()
            self.stopped |= term.name == "-quit"
            self.pruned |= term.name == "-prune"
            return None
        shell = self.shell
        shell.world.found.add(path)
        if term.name == "-delete":
            if shell.disk.kind(path) != FOLDER:
                shell.remove(path)
            elif not shell.disk.names(path):
                shell.disk.remove(path)
        elif term.name == "-prune":
            self.pruned = True
        elif term.name == "-quit":
            self._give_up()  # which file comes first is up to the file system
            self.stopped = True
        elif term.name in _PRINTS:
            from ..escapes import NUL

            ending = {"-print": "\n", "-print0": NUL}.get(term.name)
            self.printed.append(name + ending if ending else UNKNOWN)
        else:
            return self._execute(term, name, path)
        return True

    def _execute(self, term: Term, name: str, path: str) -> bool | None:
        self.printed.append(UNKNOWN)
        if term.args[-1] == "+" and term.name == "-exec":
            term.batch.append(name)
            return True
        shell = self.shell.fork()
        shell.found_items += (name,)
        if term.name.endswith("dir"):
            shell.enter(os.path.dirname(path))
            name = "./" + os.path.basename(path)
        status = shell.run_program([arg.replace("{}", name) for arg in term.args[:-1]])
        return None if status == UNDECIDED else True

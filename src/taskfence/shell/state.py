"""The state of the shell being simulated, and the one place where writes are recorded."""

from __future__ import annotations

import os
import time

from taskfence.core.variables import OVERRIDE_VARIABLE, OWNER_VARIABLE

from .disk import FILE, FOLDER, LINK, Disk, Stream, read_file
from .effects import CHANGE, DELETE, EDIT, UNKNOWN, Bypass, Effects, GitAction, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from .command import Command
    from .parser import Node

    # Runs git in a folder, and gives what it prints, split at each NUL, or None if it fails.
    AskGit = Callable[[str, tuple[str, ...]], list[str] | None]

# An exit status: success, failure, None when it is unknown but success is usual, or UNDECIDED.
Status = bool | str | None
UNDECIDED = "undecided"  # of a condition such as `[ -f x ]`, which is not evaluated
# A variable: text, an array, or None once it is unset.
Value = str | list[str] | None

# Part of every name that `mktemp` is imagined to choose. Such files are nobody's.
TEMPORARY = "taskfence-mktemp"
_MAX_STEPS = 40_000  # for each top-level command, so that one cannot starve those after it
_MAX_QUESTIONS = 8  # to git, so that a loop cannot start a process for each file
_MAX_NAMED = 200
_MAX_SEARCHED = 32 << 10  # how much inline code is searched for paths
_MAX_SECONDS = 3.0  # for the whole line; only a pathological one gets near


class World:
    """What every subshell of one command line shares."""

    def __init__(
        self,
        inherited: Mapping[str, str],
        ask_git: AskGit | None = None,
        first_try: World | None = None,
    ) -> None:
        self.inherited = inherited
        self._ask_git = ask_git
        self._answers: dict[object, list[str] | None] = first_try._answers if first_try else {}
        self.asks_for_output = first_try is not None
        self.questions = 0
        self.found: set[str] = set()  # files that `find` turned up, and the line did not name
        self.matches: list[tuple[str, list[str]]] = []  # of each pattern or `ls`, from a folder
        self.tested: set[str] = set()  # files that `[ -f x ]` or its kin has asked about
        self.effects = Effects()
        self.disk = Disk()
        self.depth = 0
        self.steps = 0
        self.temporaries = 0
        self.ran_tests = self.ran_unknown = False
        self.watched_runs = 0
        self.jobs: list[Shell] = []  # for each that may write in the background, who started it
        self.deadline: float = first_try.deadline if first_try else time.monotonic() + _MAX_SECONDS
        self.traps: list[tuple[Shell, str]] = []
        self.git_settings: list[tuple[str, str]] = []  # those that `git config` has made
        self.staged_apart: list[GitAction] = []  # in an index that is not the checkout's
        self.contents: list[tuple[Write, Stream]] = []  # what each written file is given
        self.moves: list[tuple[Write, str]] = []  # each source's removal, and where it goes
        # Output that has become arguments, and that after which a file of unknown name is written.
        self.lists: list[Stream] = []
        self.written_lists: list[Stream | Command] = []
        # The commands that print process ids, by the text that stands in for their output.
        self.process_lists: dict[str, Command] = {}
        self.looked_up: set[str] = set()  # stand-ins that the line asks more about

    def answer(self, folder: str, args: tuple[str, ...]) -> list[str] | None:
        if self._ask_git and (folder, args) not in self._answers:
            self._answers[folder, args] = self._ask_git(folder, args)
        return self._answers.get((folder, args))

    def stand_in_for(self, listing: Command) -> str:
        """Unknown text that `kill` can trace back, through any variable, loop or `xargs`."""
        stand_in = f"{UNKNOWN}processes{len(self.process_lists)}{UNKNOWN}"
        self.process_lists[stand_in] = listing
        return stand_in

    def processes_in(self, stream: Stream) -> str:
        """The stand-in for the list of processes that was last printed into it, if any."""
        found = (text for text, each in self.process_lists.items() if each in stream.sources[-1:])
        return next(found, "")

    def afford(self, steps: int = 1) -> bool:
        """Pay for work that the length of the text does not bound: loops, calls and walks."""
        self.steps += steps
        return self.steps < _MAX_STEPS and not self.overdue()

    def possible_writes(self) -> int:
        """A count that grows with each command that may change a file."""
        return self.watched_runs + len(self.effects.writes) + len(self.effects.git)

    def overdue(self) -> bool:
        return time.monotonic() > self.deadline


class Shell:
    """One shell process. `interpreter` supplies the three methods that run commands."""

    def __init__(self, world: World, cwd: str) -> None:
        self.world = world
        self.disk = world.disk
        self.cwd = self.last_known_cwd = world.disk.resolve(cwd)
        self.variables: dict[str, Value] = {"PWD": cwd, "IFS": " \t\n", "@": []}
        self.variables |= dict.fromkeys(("0", "OLDPWD", "_"), UNKNOWN)
        self.exported: frozenset[str] = frozenset()
        self.functions: dict[str, Node] = {}
        self.shadowed: dict[str, Value] = {}  # what `local` hides until the function returns
        self.options: frozenset[str] = frozenset()
        self.git_settings: tuple[tuple[str, str], ...] = ()  # those of `git -c`
        self.has_read: frozenset[str] = frozenset()  # the origins of what this command has read
        self.folder_stack: tuple[str, ...] = ()
        self.argv: list[str] = []  # of the program that is running
        self.stdin = Stream(UNKNOWN)
        self.stdout = Stream()
        self.leaving = ""  # "exit", "return", "break" or "continue", while it takes effect
        self.in_loop = False
        self.tentative = False  # in a branch that may well not be taken
        self.behind_condition = False  # an UNDECIDED condition says whether this part runs
        # This round's item, in each loop over files that the line finds and does not name.
        self.found_items: tuple[str, ...] = ()
        # Where it may stand after a `cd` behind a condition. UNKNOWN means anywhere else too.
        self.possible_folders: tuple[str, ...] = ()

    def run_script(self, text: str) -> Status:
        raise NotImplementedError

    def execute(self, node: Node) -> Status:
        raise NotImplementedError

    def run_program(self, argv: list[str]) -> Status:
        raise NotImplementedError

    def is_doubtful(self, path: str) -> bool:
        """Whether it is one of the found files among which a condition picks."""
        names = (os.path.basename(item.rstrip("/")) for item in self.found_items)
        return self.behind_condition and any(name in path.removeprefix(self.cwd) for name in names)

    def note_test(self, words: list[str]) -> None:
        """Keep the files whose existence a condition asks about."""
        for at, word in enumerate(words[:-1]):
            if word in ("-e", "-f", "-r", "-s"):
                self.world.tested.add(self.path(words[at + 1]))

    def is_made_only_if_missing(self, path: str) -> bool:
        """`[ -f x ] || echo > x` is fair whoever wrote `x`."""
        is_tested = self.behind_condition and path in self.world.tested
        return is_tested and self.disk.kind(path) == FILE and not is_policy(path)

    def fork(self) -> Shell:
        child = object.__new__(type(self))
        child.__dict__.update(self.__dict__, variables=dict(self.variables), shadowed={})
        return child

    def branch(self) -> Shell:
        child = self.fork()
        child.tentative = True
        return child

    def lookup(self, name: str) -> Value:
        """A variable's value. The agent's shell may have some that this process lacks."""
        if name in self.variables:
            return self.variables[name]
        if name == "#" or name.isdigit():
            arguments = self.variables["@"] or []
            if name != "#" and 0 < (position := int(name[:9])) <= len(arguments):
                return arguments[position - 1]
            if UNKNOWN in "".join(arguments):  # It may stand for any number of them.
                return UNKNOWN
            return str(len(arguments)) if name == "#" else None
        return self.variables["@"] if name == "*" else self.world.inherited.get(name, UNKNOWN)

    def text_of(self, name: str) -> str:
        value = self.lookup(name) or ""
        return value if isinstance(value, str) else value[0]

    def exported_text(self, name: str) -> str:
        """A variable that this line has set for the programs that it runs."""
        return self.text_of(name) if name in self.exported else ""

    def assign(self, name: str, value: Value, export: bool = False) -> None:
        self.variables[name] = value
        if export or name in self.world.inherited:
            self.exported |= {name}
        if value and name in (OWNER_VARIABLE, OVERRIDE_VARIABLE):
            self.bypass(name, self.text_of(name) if name == OWNER_VARIABLE else "")

    def forget_environment(self) -> None:
        """Something may have chosen another Python environment."""
        self.variables |= dict.fromkeys(("VIRTUAL_ENV", "CONDA_PREFIX"), UNKNOWN)

    def forget_changes(self, before: dict[str, Value]) -> None:
        """A condition may have skipped whatever changed the variables since then."""
        if self.variables.get("PWD") != before.get("PWD"):
            self.enter(UNKNOWN)
        for name, value in self.variables.items():
            if value != before.get(name):
                self.variables[name] = UNKNOWN

    def path(self, word: str, follow: bool = True) -> str:
        """Where a path as typed lands, or UNKNOWN."""
        path = word if word.startswith("/") else f"{self.cwd}/{word}"
        if UNKNOWN in path or not word:
            return UNKNOWN
        return path if _is_device(path) else self.disk.resolve(path, follow)

    def kind(self, word: str, follow: bool = True) -> str:
        return self.disk.kind(self.path(word, follow))

    def enter(self, word: str) -> None:
        if (path := self.path(word)) != self.cwd:
            self.cwd = self.variables["PWD"] = path
        if self.cwd != UNKNOWN:
            self.last_known_cwd, self.possible_folders = self.cwd, ()
        elif word != "." and UNKNOWN not in self.possible_folders:
            self.possible_folders += (UNKNOWN,)

    def inside(self, word: str) -> Shell:
        """A subshell in another folder, for options such as `git -C`."""
        child = self.fork()
        child.enter(word or ".")
        return child

    def ask_git(self, *args: str) -> list[str] | None:
        """The names that a reading git command lists here, if that can be known."""
        world = self.world
        if UNKNOWN in self.cwd + "".join(args) or world.questions == _MAX_QUESTIONS:
            return None
        world.questions += 1
        return world.answer(self.cwd, args) if world.asks_for_output else None

    def watch(self, folder: str = "") -> None:
        """Have the checkout around a folder, or the shell's own, compared after the line."""
        self.disk.unsure = True
        self.world.watched_runs += 1
        watched = self.world.effects.opaque
        for each in [folder] if folder else [self.last_known_cwd, *self.possible_folders]:
            if each != UNKNOWN and each not in watched:
                watched.append(each)

    def opaque(self) -> list[str]:
        """Something runs here whose writes cannot be told. Gives the paths that it names."""
        self.watch()
        self.world.ran_unknown = True
        code = [piece for piece in self.stdin.pieces if isinstance(piece, str)]
        words = _possible_paths(self.argv[1:], code) if self.argv else []
        self.argv = []  # One program may come here for each of its files.
        paths = list(filter(_is_nameable, map(self.path, words[:_MAX_NAMED])))
        named = self.world.effects.named
        named.update(paths[: max(_MAX_NAMED - len(named), 0)])
        return paths

    def opaque_where_named(self) -> None:
        """For a program that writes where its arguments say, which may be another checkout."""
        for path in self.opaque():
            self.opaque_at(path)

    def opaque_at(self, word: str) -> None:
        """A path may be written, of which at least the start may be known."""
        self.opaque()
        if set(word.removeprefix("./")) == {UNKNOWN}:
            self.world.written_lists += self.world.lists
            self.world.lists = []
        path = self.path(word.partition(UNKNOWN)[0] or ".")
        if _is_nameable(path):
            if UNKNOWN not in word and len(self.world.effects.named) < _MAX_NAMED:
                self.world.effects.named.add(path)
            if (root := self.nearest(path, ".git")) not in ("", self.nearest(self.cwd, ".git")):
                self.watch(root)

    def nearest(self, folder: str, name: str) -> str:
        """The first folder from this one up to its checkout's root that holds `name`, or ""."""
        while folder.startswith("/") and folder != "/":
            if self.disk.kind(f"{folder}/{name}"):
                return folder
            if self.disk.kind(f"{folder}/.git"):
                break
            folder = os.path.dirname(folder)
        return ""

    def bypass(self, what: str, name: str = "", on_judged_commit: bool = False) -> None:
        name = UNKNOWN if UNKNOWN in name else name
        bypass = Bypass(what, self.last_known_cwd, name, on_judged_commit)
        if bypass not in self.world.effects.bypasses[-20:]:
            self.world.effects.bypasses.append(bypass)

    def record(self, path: str, kind: str = CHANGE, tree: bool = False, **more: Any) -> bool:
        """Report a write to a resolved path, unless it can only be watched; say which."""
        if _is_device(path):
            return False
        if self.behind_condition or not _is_nameable(path):
            self.opaque_at(path)
            is_left_alone = kind == CHANGE and self.is_made_only_if_missing(path)
            if is_left_alone or self.is_doubtful(path) or not _is_nameable(path):
                return False
        if TEMPORARY not in path:
            self.world.effects.writes.append(Write(path, kind, tree, **more))
        return True

    def write(
        self,
        word: str,
        follow: bool = True,
        content: Stream | None = None,
        in_place: bool = False,
        **more: bool,
    ) -> None:
        """Create or overwrite a file. Without `follow`, a symlink there is replaced."""
        path = self.path(word, follow)
        if not word or self.disk.kind(path) == FOLDER:
            return
        if path == UNKNOWN:
            self.opaque_at(word)
        elif self.record(path, EDIT if in_place else CHANGE, **more):
            content = content or Stream(UNKNOWN)
            content.is_unsure |= self.behind_condition
            if in_place:
                content.origins |= self.origins(word)
            if TEMPORARY not in path:
                self.world.contents.append((self.world.effects.writes[-1], content))
            self.disk.put(path, FILE, content)

    def origins(self, word: str) -> frozenset[str]:
        """The files that what this one holds by now is made from."""
        written = self.disk.written(path := self.path(word))
        return written.origins if written else frozenset([path])

    def edit(self, word: str, follow: bool = True) -> None:
        """Rewrite a file in place. A pattern that matched nothing names no file."""
        if self.kind(word) or not ("*" in word or "?" in word):
            self.write(word, follow, in_place=True)

    def link(self, word: str, target: str) -> None:
        path = self.path(word, follow=False)
        if self.record(path):
            self.disk.put(path, LINK, Stream(target))

    def remove(self, word: str, recursive: bool = False, moved_to: str = "") -> None:
        path = self.path(word, follow=False)
        kind = self.disk.kind(path)
        if path == UNKNOWN and word:
            self.opaque_at(word)
        elif kind and (recursive or kind != FOLDER):
            recorded = self.record(path, DELETE, tree=kind == FOLDER)
            if recorded and moved_to and TEMPORARY not in path:
                self.world.moves.append((self.world.effects.writes[-1], moved_to))
            if recorded and not self.tentative:
                self.disk.remove(path)

    def script(self, word: str) -> str:
        """The text of a script if this very line wrote it. Any other is watched, not read."""
        written = self.disk.written(self.path(word))
        return written.text() if written else UNKNOWN

    def read(self, word: str) -> str:
        return self.later(word)()

    def later(self, word: str) -> Callable[[], str]:
        """A way to get what a file holds now, without the cost of reading it yet."""
        if word in ("-", "/dev/stdin"):
            return self.stdin.text
        path = self.path(word)
        if content := self.disk.written(path):
            return content.text
        if self.disk.kind(path) == FILE:
            return lambda: read_file(path)
        return Stream("" if word == "/dev/null" else UNKNOWN).text


def _possible_paths(arguments: list[str], code: list[str]) -> list[str]:
    """Operands, the values in `--option=PATH`, and whatever stands between quotes in code."""
    words = [arg.partition("=")[2] if arg.startswith("-") else arg for arg in arguments]
    text = "\n".join(words + code)[:_MAX_SEARCHED]
    words += [piece.strip() for piece in text.replace('"', "'").split("'")[1:-1]]
    return [word for word in dict.fromkeys(words) if word and not set(word) & set("\n;,={}'\"")]


def is_policy(path: str) -> bool:
    """Git does not list these as changed, or their change turns the guard off."""
    from taskfence.clients import policy_files
    from taskfence.core.layout import POLICY_PATHS

    return any(f"/{name}/" in f"{path}/" for name in (*POLICY_PATHS, *policy_files()))


def _is_nameable(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


def _is_device(path: str) -> bool:
    special = path.startswith(("/dev/", "/proc/self/fd/"))
    return special and not path.startswith("/dev/shm/") and "/../" not in path

"""Searches whose results are written to, and which would turn up files in a git directory.

`grep -rl old . | xargs sed -i ...` also rewrites the saves, the record and git's index. The watch
cannot mend that, so only this part of a search is worked out, backwards from the writer.
"""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.core.safeguards import harms_repository
from taskfence.core.value import Value
from taskfence.git.checkout import checkouts_around
from taskfence.system import storage

from .command import Command, Options, Unreadable
from .disk import Stream
from .effects import CHANGE, EDIT, UNKNOWN, Write
from .globs import matches
from .programs import FILTERS, program_name
from .programs.find import Search, Term, may_write
from .programs.sed import plain_start
from .programs.wrappers import XARGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .state import Shell, World

_GREPS = ("egrep", "fgrep", "grep", "rg")
_COMMON = (
    "e|regexp= f|file= F|fixed-strings i|ignore-case v|invert-match files-without-match "
    "m|max-count= A= B= C="
)
_GREP = f"{_COMMON} r|R|recursive|dereference-recursive include= exclude= exclude-dir="
_RG = f"{_COMMON} hidden|. u|unrestricted g|glob|iglob= t|type= T|type-not= S|smart-case files"
_NEXT_SAVE = ".git/taskfence/saves/copy"
_MOST_FILES = 20_000
_MOST_BYTES = 64 << 20  # Past either bound, the search is taken to find something.
_MOST_STAGES = 32
_SHORTEST_RARE_TEXT = 5  # A shorter one occurs in compressed objects by chance.


class Found(Value):
    """`name` is as the search prints it, and `content` the file that has its bytes, if any does."""

    name: str
    content: str
    git_dir: str


def writes_in_git_directories(world: World) -> list[Write]:
    """One for the first git directory in which the line may write what it has found."""
    for source in dict.fromkeys(world.written_lists):
        world.steps = 0
        try:
            found = next(_listed_by(source, 0), None)
        except Unreadable:
            continue
        if found:
            return [Write(found.git_dir, CHANGE, tree=os.path.isdir(found.git_dir))]
    return []


def _listed_by(source: Stream | Command | str | None, stage: int) -> Iterator[Found]:
    if isinstance(source, Stream) and stage < _MOST_STAGES:
        for each in dict.fromkeys(source.sources):
            yield from _listed_by(each, stage + 1)
    if not isinstance(source, Command) or not source.shell.world.afford(20):
        return
    shell, piped = source.shell.inside(source.cwd), _listed_by(source.stdin, stage)
    if source.name == "find":
        yield from _Probe(shell, source.args).results()
    elif source.name in _GREPS:
        yield from _Grep(shell, [source.name, *source.args]).results(piped)
    elif source.name == "xargs":
        argv = Options(source.args, XARGS, permute=False).operands
        yield from _Grep(shell, argv).matching(piped) if _is_grep(argv) else ()
    elif source.name in (*FILTERS, "tee"):
        yield from piped
        for name in source.args if source.name != "tee" else ():
            yield from _listed_by(shell.disk.written(shell.path(name)), stage)


def _is_grep(argv: list[str]) -> bool:
    return bool(argv) and program_name(argv[0]) in _GREPS


class _Grep:
    def __init__(self, shell: Shell, argv: list[str]) -> None:
        self._shell, self._is_rg = shell, program_name(argv[0]) == "rg"
        self._options = options = Options(argv[1:], _RG if self._is_rg else _GREP)
        self._patterns, self._roots = options.values("e"), options.operands
        if options.has("f files"):
            self._patterns = [UNKNOWN]
        elif not self._patterns:
            self._patterns, self._roots = self._roots[:1], self._roots[1:]
        self._texts = [text for each in self._patterns for text in self._needed_by(each)]

    def results(self, piped: Iterator[Found]) -> Iterator[Found]:
        options = self._options
        if options.has("hidden") or len(options.values("u")) > 1 or self._is_recursive_grep():
            is_short = any(len(text) < _SHORTEST_RARE_TEXT for text in self._texts)
            for root in self._roots or ["."]:
                yield from self.matching(filter(self._admits, _below(self._shell, root, is_short)))
        elif not self._roots:
            yield from (each for each in piped if self._passes(each.name))

    def matching(self, files: Iterator[Found]) -> Iterator[Found]:
        fold = bytes.lower if self._options.has("i S") else bytes
        texts, room = [fold(os.fsencode(text)) for text in self._texts], _MOST_BYTES
        is_inverted = self._options.has("v L files-without-match")
        # The record is about to be given the paths that the line names, `s/old/new` among them.
        named = self._shell.world.effects.named
        named -= {path for path in named if any(text in fold(os.fsencode(path)) for text in texts)}
        for file in files:
            content = storage.read(file.content, room) or b"" if room > 0 else b""
            room -= len(content)
            is_unread = is_inverted or room <= 0 or not file.content
            if is_unread or any(text in fold(content) for text in texts):
                yield file

    def _is_recursive_grep(self) -> bool:
        return not self._is_rg and self._options.has("r")

    def _needed_by(self, pattern: str) -> list[str]:
        """Texts of which each match holds one."""
        if UNKNOWN in pattern:
            return [""]
        choices = pattern.split("\n")
        if self._options.has("F"):
            return choices
        return [plain_start(each) for choice in choices for each in choice.split("|")]

    def _admits(self, file: Found) -> bool:
        options, (*folders, base) = self._options, file.name.split("/")
        wanted = options.values("include") + [g for g in options.values("g") if g[:1] != "!"]
        unwanted = [glob[1:].strip("/") for glob in options.values("g") if glob[:1] == "!"]
        return not (
            options.has("t")
            or (wanted and not any(matches(each, base) for each in wanted))
            or any(matches(each, base) for each in options.values("exclude"))
            or any(
                matches(each.rstrip("/"), folder)
                for each in options.values("exclude-dir")
                for folder in folders
                if folder not in (".", "..")
            )
            or any(matches(f"*/{g.removeprefix('**/')}/*", f"/{file.name}/") for g in unwanted)
        )

    def _passes(self, line: str) -> bool:
        is_inverted = self._options.has("v")
        answers = {_is_match(pattern, line) for pattern in self._patterns}
        return True not in answers if is_inverted else answers != {False}


def _is_match(pattern: str, name: str) -> bool | None:
    """Near enough for a file's name, in any dialect of regular expressions."""
    if UNKNOWN in pattern or "[[" in pattern:
        return None
    import re

    try:
        return bool(re.search(re.sub(r"\\([(|)])", r"\1", pattern), name))
    except re.error:
        return None


class _Probe(Search):
    """A `find` that acts on nothing, and asks only whether it might act on a file."""

    def results(self) -> Iterator[Found]:
        self._writes = any(map(may_write, self.primaries))
        runs = (term.args[:-1] for term in self.primaries if term.name == "-exec")
        grep = next(filter(_is_grep, runs), None)
        for root in self.roots or ["."]:
            files = (each for each in _below(self.shell, root) if self._may_act_on(root, each))
            yield from _Grep(self.shell, grep).matching(files) if grep else files

    def _may_act_on(self, root: str, file: Found) -> bool:
        name, parts = root, file.name.removeprefix(root).strip("/").split("/")
        for depth, part in enumerate(parts, 1):
            name = os.path.join(name, part)
            self._has_acted = self.pruned = False
            if depth in self.depths:
                path = file.content if depth == len(parts) else self.shell.path(name)
                self._holds(self.expression, name, path, True)
            if self.pruned and not self.children_first:
                return False
        return self._has_acted

    def _test(self, term: Term, name: str, path: str) -> bool | None:
        if term.name in ("-regex", "-iregex"):
            return _is_match(f"^({''.join(term.args)})$", name)
        return True if term.name == "-regextype" else super()._test(term, name, path)

    def _act(self, term: Term, name: str, path: str, reached: bool) -> bool | None:
        self.pruned |= term.name == "-prune" and reached
        if term.name != "-prune" and (may_write(term) or not self._writes):
            self._has_acted = True
        return True


def _below(shell: Shell, root: str, with_objects: bool = False) -> Iterator[Found]:
    """The files that matter in each git directory that a search from `root` comes to."""
    if (top := shell.path(root)) == UNKNOWN:
        return
    around = (each for folder in (top, shell.last_known_cwd) for each in checkouts_around(folder))
    holders = {path for each in around for path in (each.root, os.path.dirname(each.common_dir))}
    for holder in sorted(holders):
        if is_inside(git_dir := f"{holder}/.git", top.rstrip("/")):
            for name, content in _vital_files(shell, holder, with_objects):
                printed = os.path.join(root, os.path.relpath(f"{holder}/{name}", top))
                yield Found(printed, content, git_dir)


def _vital_files(shell: Shell, root: str, with_objects: bool) -> Iterator[tuple[str, str]]:
    """Each name from the checkout's root, with the file that has its content."""
    if os.path.isfile(f"{root}/.git"):
        yield ".git", f"{root}/.git"
        return
    count = 0
    for folder, folders, files in os.walk(f"{root}/.git"):
        folders[:] = [each for each in folders if with_objects or each not in ("lfs", "objects")]
        for path in (f"{folder}/{file}" for file in files):
            name, count = path.removeprefix(root + "/"), count + 1
            if harms_repository(name, EDIT) or name in (".git/config", ".git/index"):
                yield name, path if count < _MOST_FILES else ""
        if count >= _MOST_FILES:
            break
    # What is uncommitted is saved before the line runs.
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    for entry in shell.world.answer(root, status) or ():
        if os.path.isfile(path := f"{root}/{entry[3:]}"):
            yield _NEXT_SAVE, path

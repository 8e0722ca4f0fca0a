"""git: its global options, configuration and aliases, and which subcommands only read."""

from __future__ import annotations

import os

from .. import effects
from ..command import Command, Options
from ..effects import UNKNOWN, GitAction, RefChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_GLOBAL = "C= c= config-env= git-dir= work-tree= namespace= attr-source= exec-path?"
_READING = """
    annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe
    diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree
    merge-base merge-tree name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref
    status var verify-commit verify-tag version whatchanged
"""
_NAMING_THE_BRANCH = ("--show-current", "--abbrev-ref")
_FALSE = ("false", "no", "off", "0", "")
# These need no working tree, and so follow `--git-dir` rather than `--work-tree`.
_ON_THE_REPOSITORY = (effects.COMMIT, effects.TAKE_STASH, effects.REMOVE_WORKTREE)
_INDEX_ONLY = (effects.STAGE, effects.UNSTAGE, effects.UNTRACK)
# Git hands these flags on to whatever it runs as variables, as it does its settings.
_VARIABLES = {
    "git-dir": "GIT_DIR",
    "work-tree": "GIT_WORK_TREE",
    "icase-pathspecs": "GIT_ICASE_PATHSPECS",
    "literal-pathspecs": "GIT_LITERAL_PATHSPECS",
}
_MAY_MAKE_FILES = (
    *(effects.ABORT, effects.APPLY_STASH, effects.DISCARD),
    *(effects.STASH, effects.SWITCH, effects.TAKE_STASH),
)


class GitRun:
    """One run of git. `shell` stands in its working tree, and `repository` is where HEAD is."""

    __slots__ = ("bypasses", "repository", "shell")

    def __init__(self, shell: Shell, git_dir: str = "", work_tree: str = "") -> None:
        self.shell, self.repository = shell, shell.cwd
        self.bypasses: tuple[str, ...] = ()  # A commit reports them as what it has `excluded`.
        if not (git_dir or work_tree):
            return
        from .git_repository import checkout_of, top_level

        top = checkout_of(shell, git_dir) if git_dir else top_level(shell)
        if work_tree and not f"{shell.cwd}/".startswith(shell.path(work_tree) + "/"):
            self.shell = shell.inside(work_tree)
        is_usual = top == shell.path(work_tree or ".")
        self.repository = self.shell.cwd if is_usual else top
        if not is_usual:
            self.shell.opaque()

    def settings(self, key: str) -> list[str]:
        """Its values, the one in force last. The first question costs a git process."""
        shell, key = self.shell, _canonical(key)
        stored = (entry.partition("\n") for entry in self.ask("config", "-z", "--list") or ())
        entries = [(name, value if has_value else "true") for name, has_value, value in stored]
        entries += [*shell.world.git_settings, *_from_environment(shell), *shell.git_settings]
        return [value for name, value in entries if _canonical(name) == key]

    def setting(self, *keys: str) -> str:
        """The value of the first of these that is set."""
        return next((values[-1] for values in map(self.settings, keys) if values), "")

    def is_on(self, *keys: str, default: bool = False) -> bool:
        values = next(filter(None, map(self.settings, keys)), None)
        return default if values is None else is_true(values[-1])

    def ask(self, *args: str) -> list[str] | None:
        """What a reading command prints before the line runs. With no answer, it is watched."""
        shell = self.shell
        folder = shell.last_known_cwd if UNKNOWN in self.repository else self.repository
        while not shell.disk.real_kind(folder):
            folder = os.path.dirname(folder) or "/"
        if (answer := shell.world.answer(folder, args)) is None:
            shell.opaque()
        return answer

    @property
    def branch(self) -> str:
        """The one that is checked out by now."""
        from .git_repository import current_branch

        return current_branch(self.shell, self.repository)

    @property
    def has_other_index(self) -> bool:
        file = self.shell.exported_text("GIT_INDEX_FILE")
        return bool(file) and not f"/{file}".endswith("/.git/index")

    def act(
        self, kind: str, paths: list[str] | None = None, target: str = "", **more: object
    ) -> None:
        """What cannot be known is passed on if it could cost work, and otherwise left out."""
        shell, named = self.shell, tuple(paths or ())
        cwd = self.repository if kind in _ON_THE_REPOSITORY and not named else shell.cwd
        shell.disk.unsure |= kind in _MAY_MAKE_FILES
        if shell.doubtful or UNKNOWN in "".join((cwd, target, *named)):
            shell.opaque()
            if shell.in_stored_script:
                return
            if kind not in effects.DESTRUCTIVE:
                named = tuple(path for path in named if UNKNOWN not in path)
                if shell.doubtful or UNKNOWN in cwd:
                    return
                if paths and not named and kind != effects.COMMIT:
                    return
        if kind != effects.CLEAN and UNKNOWN not in cwd:
            cwd, named = _from_real_folder(shell, cwd, named)
        if UNKNOWN in cwd:
            cwd, more = shell.last_known_cwd, more | {"anywhere": True}
        self._report(GitAction(kind, cwd, named, target, **more))  # type: ignore[arg-type]

    def _report(self, action: GitAction) -> None:
        """What goes into an index of the line's own concerns nobody, unless it is committed."""
        world = self.shell.world
        if not self.has_other_index:
            world.effects.git.append(action)
        elif action.kind in _INDEX_ONLY:
            world.staged_apart.append(action)
        else:
            self.shell.opaque()
            if action.kind == effects.COMMIT and not (action.paths or action.everything):
                world.effects.git += world.staged_apart
                action = GitAction(effects.RECORD, action.cwd, target="commit")
            world.effects.git.append(action)

    def change(self, kind: str, branch: str = "", to: str = "", **more: str | bool) -> None:
        """As `act`, for what is done to a branch."""
        shell, anywhere = self.shell, UNKNOWN in self.repository
        cwd = shell.last_known_cwd if anywhere else self.repository
        change = RefChange(kind, cwd, branch, to, anywhere=anywhere, **more)  # type: ignore[arg-type]
        if change.is_unread or shell.doubtful:
            if change.is_destructive:
                shell.opaque()
            if shell.in_stored_script or (
                not change.is_destructive and (anywhere or shell.doubtful)
            ):
                return
        shell.world.effects.refs.append(change)


def git(command: Command) -> Status:
    options = Options(command.args, _GLOBAL, permute=False)
    if not options.operands:
        return None
    shell = command.shell.fork()
    for folder in options.values("C"):
        shell.enter(folder or ".")
    subcommand, *args = options.operands
    if subcommand in _READING.split() or [subcommand, *args] == ["branch", "--show-current"]:
        _read(command, shell, subcommand, args)
    elif args[:1] not in (["--help"], ["-h"]) and args[-1:] != ["--help"]:
        from .git_changes import change

        for name, equals, value in (each.partition("=") for each in options.values("c")):
            shell.git_settings += ((name, value if equals else "true"),)
        for name, _, variable in (each.partition("=") for each in options.values("config-env")):
            shell.git_settings += ((name, shell.text_of(variable)),)
        for flag in _VARIABLES.keys() & options.given:
            shell.assign(_VARIABLES[flag], options.value(flag) or "1", export=True)
        run = GitRun(shell, shell.exported_text("GIT_DIR"), shell.exported_text("GIT_WORK_TREE"))
        if not change(run, subcommand, args):
            return _run_alias(command, run, shell, subcommand, args)
    return None


def _run_alias(command: Command, run: GitRun, shell: Shell, name: str, args: list[str]) -> Status:
    from ..expansion import expand_words
    from ..interpreter import run_script
    from ..parser import Parser
    from . import run_program
    from .git_repository import top_level

    text = "" if UNKNOWN in name else run.setting(f"alias.{name}")
    if not text:
        run.shell.opaque()
        return None
    command.prints = ""
    if text.startswith("!"):
        script = run.shell.inside(top_level(run.shell))
        script.variables["@"], script.options = args, frozenset()
        return run_script(script, text[1:] + (' "$@"' if args else ""))
    splitter = shell.fork()
    splitter.options = frozenset(["noglob"])
    words = expand_words(splitter, Parser(text).words())
    return run_program(shell, ["git", *words, *args])


def _read(command: Command, shell: Shell, subcommand: str, args: list[str]) -> None:
    shell.world.filtering = subcommand in ("diff", "grep", "ls-files", "check-ignore")
    shell.write(Options(args, "output= S= G= e= grep=").value("output"))
    if subcommand == "rev-parse" and args == ["--show-toplevel"]:
        from .git_repository import top_level

        command.prints = (top_level(shell) or UNKNOWN) + "\n"
    elif subcommand in ("diff", "grep", "ls-files"):
        command.prints = lambda: _listing(shell, subcommand, args)
    elif subcommand in ("branch", "merge-base", "rev-parse"):
        moves = [change.kind for change in shell.world.effects.refs]
        names_branch = any(arg in _NAMING_THE_BRANCH for arg in args)
        if not (effects.ENTER in moves if names_branch else moves):
            command.prints = lambda: "".join(shell.ask_git(subcommand, *args) or [UNKNOWN]) + "\n"


def _listing(shell: Shell, subcommand: str, args: list[str]) -> str:
    from .searches import git_listing

    return git_listing(shell, subcommand, args)


def is_true(text: str) -> bool:
    return text.lower() not in _FALSE


def _canonical(key: str) -> str:
    """Only the middle part of a key is case-sensitive."""
    parts = key.split(".")
    return ".".join([parts[0].lower(), *parts[1:-1], parts[-1].lower()])


def _from_environment(shell: Shell) -> list[tuple[str, str]]:
    names = sorted(name for name in shell.exported if name.startswith("GIT_CONFIG_KEY_"))
    return [(shell.text_of(name), shell.text_of(name.replace("KEY", "VALUE"))) for name in names]


def _from_real_folder(
    shell: Shell, cwd: str, paths: tuple[str, ...]
) -> tuple[str, tuple[str, ...]]:
    """Git cannot be asked in a folder that this line has yet to make, so it is asked above it."""
    if shell.disk.unsure:  # The new folder may be a repository or a worktree of its own.
        return cwd, paths
    below = ""
    while not shell.disk.real_kind(cwd):
        cwd, name = os.path.split(cwd)
        below = f"{name}/{below}"
    return cwd, tuple(path if path.startswith((":", "/")) else below + path for path in paths)

"""One run of git, and the few facts about its repository that decide what its words mean."""

from __future__ import annotations

import os

from .. import effects
from ..disk import FILE, FOLDER, read_file
from ..effects import ENTER, UNKNOWN, GitAction, RefChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell

_FALSE = ("false", "no", "off", "0", "")
# These need no working tree, and so follow `--git-dir` rather than `--work-tree`.
_ON_THE_REPOSITORY = (effects.COMMIT, effects.TAKE_STASH, effects.REMOVE_WORKTREE)
_INDEX_ONLY = (effects.STAGE, effects.UNSTAGE, effects.UNTRACK)
_MAY_MAKE_FILES = (
    *(effects.ABORT, effects.APPLY_STASH, effects.DISCARD),
    *(effects.STASH, effects.SWITCH, effects.TAKE_STASH),
)


class GitRun:
    """One run of git. `shell` stands in its working tree, and `repository` is where HEAD is."""

    __slots__ = ("repository", "shell")

    def __init__(self, shell: Shell, git_dir: str = "", work_tree: str = "") -> None:
        self.shell, self.repository = shell, shell.cwd
        if not (git_dir or work_tree):
            return
        top = _checkout_of(shell, git_dir) if git_dir else top_level(shell)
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
        return _current_branch(self.shell, self.repository)

    @property
    def has_other_index(self) -> bool:
        file = self.shell.exported_text("GIT_INDEX_FILE")
        return bool(file) and not f"/{file}".endswith("/.git/index")

    @property
    def is_plain(self) -> bool:
        """Whether `act` reports all that it does: its folders are known, and its index is usual."""
        return UNKNOWN not in self.shell.cwd + self.repository and not self.has_other_index

    def act(
        self, kind: str, paths: list[str] | None = None, target: str = "", **more: object
    ) -> None:
        """What cannot be known is passed on if it could cost work, and otherwise left out."""
        shell, named = self.shell, tuple(paths or ())
        cwd = self.repository if kind in _ON_THE_REPOSITORY and not named else shell.cwd
        shell.disk.unsure |= kind in _MAY_MAKE_FILES
        if UNKNOWN in "".join((cwd, target, *named)) or any(map(shell.is_doubtful, named)):
            shell.opaque()
            if kind not in effects.DESTRUCTIVE:
                named = tuple(
                    path for path in named if UNKNOWN not in path and not shell.is_doubtful(path)
                )
                if UNKNOWN in cwd or (paths and not named and kind != effects.COMMIT):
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
        if change.is_unread and change.is_destructive:
            shell.opaque()
        if change.is_destructive or not anywhere:
            shell.world.effects.refs.append(change)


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


def top_level(shell: Shell) -> str:
    """The root of the checkout that the shell stands in, or ""."""
    return shell.nearest(shell.cwd, ".git")


def _checkout_of(shell: Shell, git_dir: str) -> str:
    """The root of the checkout that a git directory belongs to."""
    path = shell.path(git_dir)
    if (pointer := read_file(f"{path}/gitdir").strip()) != UNKNOWN:
        return os.path.dirname(os.path.normpath(os.path.join(path, pointer)))
    return os.path.dirname(path) if path.endswith("/.git") else path


def _current_branch(shell: Shell, folder: str) -> str:
    from taskfence.git.checkout import checkout_at, head_of

    top = shell.nearest(folder, ".git")
    for change in reversed(shell.world.effects.refs):
        if change.kind == ENTER and shell.nearest(change.cwd, ".git") == top:
            return UNKNOWN if change.branch == "-" else change.branch
    return head_of(checkout).branch if top and (checkout := checkout_at(top)) else UNKNOWN


def is_path(shell: Shell, word: str) -> bool:
    """Whether git takes a word that could be either for a path rather than a revision."""
    if UNKNOWN in word or _is_ref(shell, word):
        return False
    return (
        word.startswith((":", ".")) or "*" in word or "?" in word or bool(tracked_kind(shell, word))
    )


def tracked_kind(shell: Shell, word: str) -> str:
    """What a path is in the working tree or, if it was deleted there, in the index."""
    path, top = shell.path(word, follow=False), top_level(shell)
    if (kind := shell.disk.kind(path)) or not top:
        return kind
    # Each path in the index follows two bytes that give its length (but not in the rare version 4).
    index, name = read_file(f"{_git_dir(top)}/index"), path.removeprefix(top + "/")
    for kind, ending in ((FILE, "\0"), (FOLDER, "/")):
        if any(before[-2:-1] == "\0" for before in index.split(name + ending)[:-1]):
            return kind
    return ""


def _is_ref(shell: Shell, word: str) -> bool:
    own = _git_dir(top_level(shell))
    common = os.path.join(own, read_file(f"{own}/commondir").strip().replace(UNKNOWN, "."))
    packed = read_file(f"{common}/packed-refs")
    refs = (f"refs/heads/{word}", f"refs/tags/{word}")
    return any(os.path.isfile(f"{common}/{ref}") or f" {ref}\n" in packed for ref in refs)


def _git_dir(top: str) -> str:
    pointer = read_file(f"{top}/.git")
    return os.path.join(top, pointer[7:].strip() if pointer.startswith("gitdir:") else ".git")

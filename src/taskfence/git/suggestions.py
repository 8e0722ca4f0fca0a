"""Commands for a hint, spelled so that they run in the folder where the reader stands."""

import os
from collections.abc import Sequence

from taskfence.core.layout import is_inside
from taskfence.core.text import BLANK, as_operand
from taskfence.git.checkout import Checkout, checkouts_around
from taskfence.system import storage
from taskfence.system.paths import resolved

Argv = tuple[str, ...]
MOST_ARGUMENTS = 30


class Suggestions:
    """About `checkout`, for a reader in the folder `here`. Paths are given from its root."""

    def __init__(self, checkout: Checkout, here: str) -> None:
        self._checkout = checkout
        self._here = resolved(here)
        standing_in = next(checkouts_around(self._here), checkout)
        self._is_near = standing_in.root == checkout.root and is_inside(self._here, checkout.root)

    def path(self, path: str) -> str:
        """An argument for any program."""
        if not self._is_near:
            return os.path.normpath(f"{self._checkout.root}/{path}")
        return as_operand(self._relative(path))

    def paths_or_their_folder(self, paths: Sequence[str]) -> list[str]:
        """The folder stands in for more paths than a command should name."""
        if len(paths) > MOST_ARGUMENTS:
            paths = [os.path.commonpath(paths) or "."]
        return list(map(self.path, paths))

    def git(self, *arguments: str) -> Argv:
        return ("git", *(() if self._is_near else ("-C", self._checkout.root)), *arguments)

    def add(self, paths: Sequence[str]) -> Argv:
        return self.git("add", *self._pathspecs(paths))

    def unstage(self, paths: Sequence[str]) -> Argv:
        return self.git("restore", "--staged", *self._pathspecs(paths))

    def restore(self, source: str, paths: Sequence[str]) -> Argv:
        flags = (f"--source={source}", "--staged", "--worktree")
        return self.git("restore", *flags, *self._pathspecs(paths))

    def stash(self, paths: Sequence[str]) -> Argv:
        return self.git("stash", "push", "--include-untracked", *self._pathspecs(paths))

    def commit(self, paths: Sequence[str], message: str = BLANK) -> Argv:
        return self.git("commit", "-m", message, *self._pathspecs(paths))

    def setting(self, key: str, value: str) -> Argv:
        return self.git("config", key, value)

    def _pathspecs(self, paths: Sequence[str]) -> Argv:
        # On a server or in CI, the reader could not open a file that is written here.
        is_remote = self._checkout.is_bare or os.environ.get("CI")
        if len(paths) > MOST_ARGUMENTS and not is_remote:
            content = b"".join(os.fsencode(f":(top,literal){path}\0") for path in paths)
            file = self._checkout.local(f"pathspecs/{storage.digest(content):x}")
            if storage.write(file, content):
                return "--pathspec-file-nul", f"--pathspec-from-file={file}"
        names = map(self._relative, paths) if self._is_near else paths
        return ("--", *(f":(literal){name}" if _is_magic(name) else name for name in names))

    def _relative(self, path: str) -> str:
        return os.path.relpath(f"{self._checkout.root}/{path}", self._here)


def _is_magic(pathspec: str) -> bool:
    return pathspec.startswith(":") or any(char in pathspec for char in "*?[\\")

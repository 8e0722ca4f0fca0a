"""Spelling paths in suggested commands, so that they run in the folder where the reader stands."""

import os
from collections.abc import Sequence

from taskfence.core.layout import is_inside
from taskfence.core.text import command
from taskfence.git.checkout import Checkout, checkouts_around
from taskfence.system import storage

_MOST_ARGUMENTS = 30


class Spelling:
    """Paths of `checkout`, for a reader in the folder `here`."""

    def __init__(self, checkout: Checkout, here: str) -> None:
        self._checkout = checkout
        self._here = os.path.realpath(here)
        standing_in = next(checkouts_around(self._here), checkout)
        self._is_near = standing_in.root == checkout.root and is_inside(self._here, checkout.root)

    def path(self, path: str) -> str:
        """An argument for taskfence."""
        if not self._is_near:
            return f"{self._checkout.root}/{path}"
        relative = self._relative(path)
        return f"./{relative}" if relative.startswith("-") else relative

    def git(self, arguments: str, paths: Sequence[str]) -> str:
        """A git command on exactly these paths."""
        place = () if self._is_near else ("-C", self._checkout.root)
        return f"{command('git', *place)} {arguments} {self._pathspecs(paths)}"

    def _pathspecs(self, paths: Sequence[str]) -> str:
        # On a server or in CI, the reader could not open a file that is written here.
        is_remote = self._checkout.is_bare or os.environ.get("CI")
        if len(paths) > _MOST_ARGUMENTS and not is_remote:
            content = b"".join(os.fsencode(f":(top,literal){path}\0") for path in paths)
            file = self._checkout.local(f"pathspecs/{storage.digest(content):x}")
            if storage.write(file, content):
                return command("--pathspec-file-nul", f"--pathspec-from-file={file}")
        names = map(self._relative, paths) if self._is_near else paths
        return command("--", *(f":(literal){name}" if _is_magic(name) else name for name in names))

    def _relative(self, path: str) -> str:
        return os.path.relpath(f"{self._checkout.root}/{path}", self._here)


def _is_magic(pathspec: str) -> bool:
    return pathspec.startswith(":") or any(char in pathspec for char in "*?[\\")

"""What `git clean` would remove, and how to spell a clean or a stash that spares some files."""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.core.value import Value
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.git.process import Git, literal_if_few
from taskfence.git.working_tree import dirty_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_WOULD_REMOVE = "Would remove "
_IGNORED = "!!"


class Clean(Value):
    """One `git clean`. It takes `untracked` files, `ignored` ones, or both."""

    pathspecs: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    untracked: bool = True
    ignored: bool = False
    folders: bool = False
    repositories: bool = False

    @property
    def arguments(self) -> tuple[str, ...]:
        which = ("x" if self.untracked else "X") * self.ignored
        flags = f"-f{'f' * self.repositories}{'d' * self.folders}{which}"
        patterns = (word for pattern in self.excluded for word in ("-e", pattern))
        return ("clean", flags, *patterns, *(("--", *self.pathspecs) if self.pathspecs else ()))

    def removes(self, folder: str, root: str, names: Sequence[str]) -> list[str]:
        """Those of `names`, given from the root, that would go if it ran in `folder`."""
        doomed = self.doomed(folder)
        return [name for name in names if any(is_inside(f"{root}/{name}", top) for top in doomed)]

    def doomed(self, folder: str) -> list[str]:
        """The absolute paths of the files and whole folders that would go."""
        verb, *rest = self.arguments
        git = Git(folder).with_env(LC_ALL="C")  # The answer is prose, which git translates.
        said = git.run("-c", "core.quotePath=true", verb, "--dry-run", *rest).text.split("\n")
        return [
            os.path.normpath(os.path.join(folder, _unquoted(line.removeprefix(_WOULD_REMOVE))))
            for line in said
            if line.startswith(_WOULD_REMOVE)
        ]

    def sparing(self, names: Sequence[str]) -> Clean:
        if self.untracked:
            return self.replace(excluded=(*self.excluded, *(f"/{name}" for name in names)))
        # `-X` takes whatever is ignored, so each name must stop being so, and its folders too.
        folders = [name[:at] for name in names for at, char in enumerate(name) if char == "/"]
        patterns = (f"!/{name}" for name in dict.fromkeys((*folders, *names)))
        return self.replace(excluded=(*self.excluded, *patterns))


def ignored_entries(git: Git, names: Sequence[str]) -> list[str]:
    """The ignored files and whole folders at, below or above these names. There may be more."""
    pathspecs = literal_if_few(names)
    found = dirty_paths(git, pathspecs, "--ignored=matching", "--ignore-submodules=all")
    return [path for path, code in found.items() if code == _IGNORED]


def submodules(checkout: Checkout) -> list[Checkout]:
    """Those that are checked out."""
    if not os.path.exists(listing := f"{checkout.root}/.gitmodules"):
        return []
    query = ("config", "-z", "--file", listing, "--get-regexp", r"^submodule\..*\.path$")
    names = (row.partition("\n")[2] for row in checkout.git.run(*query, ok=(0, 1)).fields)
    folders = {os.path.normpath(f"{checkout.root}/{name}") for name in names}
    below = (folder for folder in folders if folder.startswith(f"{checkout.root}/"))
    return list(filter(None, map(checkout_at, below)))


def _unquoted(name: str) -> str:
    """Git writes an unusual name as a string of C."""
    if not name.startswith('"'):
        return name
    return os.fsdecode(name[1:-1].encode().decode("unicode_escape").encode("latin-1"))


def stash_sparing(
    names: Sequence[str], pathspecs: Sequence[str], untracked: bool, ignored: bool
) -> tuple[str, ...]:
    """The arguments of a `git stash` that leaves `names`, given from the root, where they are."""
    flags = ("--all",) if ignored else ("--include-untracked",) if untracked else ()
    spared = (f":(top,exclude){name}" for name in names)
    return ("stash", "push", *flags, "--", *(pathspecs or (":/",)), *spared)

"""What `git clean` would remove, and how to spell a clean or a stash that spares some files."""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.core.value import Value
from taskfence.git.process import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_WOULD_REMOVE = "Would remove "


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
        verb, *rest = self.arguments
        git = Git(folder).with_env(LC_ALL="C")  # The answer is prose, which git translates.
        said = git.run("-c", "core.quotePath=false", verb, "--dry-run", *rest).text.split("\n")
        doomed = [
            os.path.normpath(os.path.join(folder, line.removeprefix(_WOULD_REMOVE)))
            for line in said
            if line.startswith(_WOULD_REMOVE)
        ]
        return [name for name in names if any(is_inside(f"{root}/{name}", top) for top in doomed)]

    def sparing(self, names: Sequence[str]) -> Clean:
        if self.untracked:
            return self.replace(excluded=(*self.excluded, *(f"/{name}" for name in names)))
        # `-X` takes whatever is ignored, so each name must stop being so, and its folders too.
        folders = [name[:at] for name in names for at, char in enumerate(name) if char == "/"]
        patterns = (f"!/{name}" for name in dict.fromkeys((*folders, *names)))
        return self.replace(excluded=(*self.excluded, *patterns))


def stash_sparing(
    names: Sequence[str], pathspecs: Sequence[str], untracked: bool, ignored: bool
) -> tuple[str, ...]:
    """The arguments of a `git stash` that leaves `names`, given from the root, where they are."""
    flags = ("--all",) if ignored else ("--include-untracked",) if untracked else ()
    spared = (f":(top,exclude){name}" for name in names)
    return ("stash", "push", *flags, "--", *(pathspecs or (":/",)), *spared)

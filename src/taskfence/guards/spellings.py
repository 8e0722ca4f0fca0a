"""Where case is ignored, a file with uncommitted work keeps the spelling that it was recorded in.

Its folder alone cannot give it one name: the file may have been deleted, be renamed by case, or be
about to be made.
"""

from __future__ import annotations

from taskfence.system.paths import Speller, folded, ignores_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.guards.checkouts import GuardedCheckout


def as_recorded(guarded: GuardedCheckout, paths: Iterable[str]) -> dict[str, str]:
    """The record's key for each of these absolute paths, however git or a call spells it."""
    root, speller = guarded.checkout.root, Speller()
    if not ignores_case(f"{root}/.git"):  # Unicode form may be ignored all the same.
        return {path: path if path.isascii() else speller.path(path) for path in paths}
    recorded = guarded.files.stamps_in(root) | guarded.files.stamps_of_work()
    keys = {folded(path): path for path in recorded}
    return {path: keys.get(folded(path)) or speller.path(path) for path in paths}


def uncommitted_as_recorded(guarded: GuardedCheckout, dirty: dict[str, str]) -> set[str]:
    """The record's keys for the files in git's listing of a checkout."""
    from taskfence.git.working_tree import uncommitted_files

    paths = uncommitted_files(guarded.checkout, dirty)
    if not ignores_case(f"{guarded.checkout.root}/.git") and all(map(str.isascii, paths)):
        return paths
    return set(as_recorded(guarded, paths).values())


def as_among(guarded: GuardedCheckout, path: str, files: Collection[str]) -> str:
    """A typed file or folder, as the first of `files` that is at or below it spells it."""
    if not ignores_case(f"{guarded.checkout.root}/.git"):
        return path
    depth, wanted = path.count("/") + 1, folded(path)
    tops = ("/".join(file.split("/")[:depth]) for file in files)
    return next((top for top in tops if folded(top) == wanted), path)

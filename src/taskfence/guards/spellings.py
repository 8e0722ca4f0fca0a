"""Where case is ignored, a file with uncommitted work keeps the spelling that it was recorded in.

Its folder alone cannot give it one name: the file may have been deleted, be renamed by case, or be
about to be made. A tracked file is first recorded as git's index spells it, since its lines are
read from HEAD and committed by that name.
"""

from __future__ import annotations

from taskfence.git.checkout import head_of
from taskfence.system.paths import Speller, folded, ignores_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout


def as_recorded(guarded: GuardedCheckout, paths: Iterable[str]) -> dict[str, str]:
    """The record's key for each of these absolute paths, however git or a call spells it."""
    root, speller = guarded.checkout.root, Speller()
    if not ignores_case(f"{root}/.git"):  # Unicode form may be ignored all the same.
        return {path: path if path.isascii() else speller.path(path) for path in paths}
    recorded = guarded.files.stamps_in(root) | guarded.files.stamps_of_work()
    keys = {folded(path): path for path in recorded}
    found = {path: keys.get(folded(path), "") for path in paths}
    tracked = _as_in_index(guarded, [path for path, key in found.items() if not key])
    return {path: key or tracked[path] or speller.path(path) for path, key in found.items()}


def uncommitted_as_recorded(guarded: GuardedCheckout, dirty: dict[str, str]) -> set[str]:
    """The record's keys for the files in git's listing of a checkout."""
    from taskfence.git.working_tree import uncommitted_files

    paths = uncommitted_files(guarded.checkout, dirty)
    if not ignores_case(f"{guarded.checkout.root}/.git") and all(map(str.isascii, paths)):
        return paths
    return set(as_recorded(guarded, paths).values())


def renamed_by_case(checkout: Checkout, names: Collection[str]) -> list[str]:
    """Those that HEAD or the index spells otherwise, where that is still one file."""
    from taskfence.git.working_tree import tracked_in_any_case

    if not ignores_case(f"{checkout.root}/.git"):
        return []
    spellings: dict[str, set[str]] = {}
    for each in tracked_in_any_case(checkout.git, names, head_of(checkout).commit):
        spellings.setdefault(folded(each), set()).add(each)
    return [name for name in names if spellings.get(folded(name), {name}) != {name}]


def as_among(guarded: GuardedCheckout, path: str, files: Collection[str]) -> str:
    """A typed file or folder, as the first of `files` that is at or below it spells it."""
    if not ignores_case(f"{guarded.checkout.root}/.git"):
        return path
    depth, wanted = path.count("/") + 1, folded(path)
    tops = ("/".join(file.split("/")[:depth]) for file in files)
    return next((top for top in tops if folded(top) == wanted), path)


def _as_in_index(guarded: GuardedCheckout, paths: Collection[str]) -> dict[str, str]:
    """Nothing for a file that is not tracked. Git is asked about each path once."""
    checkout, known = guarded.checkout, guarded.index_spellings
    if unasked := [path for path in paths if path not in known]:
        from taskfence.git.working_tree import tracked_in_any_case

        inside = (path for path in unasked if path.startswith(f"{checkout.root}/"))
        names = tracked_in_any_case(checkout.git, list(map(checkout.relative, inside)))
        tracked = {folded(path): path for path in (f"{checkout.root}/{name}" for name in names)}
        known |= {path: tracked.get(folded(path), "") for path in unasked}
    return known

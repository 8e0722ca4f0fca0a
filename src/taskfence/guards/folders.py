"""The files that a folder stands for, when it is removed or asked about."""

from __future__ import annotations

import os
import stat

from taskfence.core import layout
from taskfence.git.checkout import checkout_at, checkouts_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts

_MOST_FOLDERS = 5000

_Found = dict[str, bool]  # Whether each path is a folder.


def everything_below(checkouts: GuardedCheckouts, folder: str) -> list[str]:
    """The paths that removing `folder` would write, less those that git ignores.

    A git directory stands for all that is in it.
    """
    home = [each.checkout.common_dir for each in checkouts.known[:1]]
    guarded = checkouts.around(folder) or checkouts.holding(folder)
    if guarded and layout.is_inside(guarded.checkout.relative(folder), ".git"):
        is_whole = folder == guarded.checkout.common_dir
        return [] if is_whole and not _is_in_use(guarded.checkout, home) else [folder]
    found: _Found = {}
    if guarded:
        is_root = folder == guarded.checkout.root
        found = _whole_checkout(guarded, folder) if is_root else _files_below(guarded, folder)
    paths = list(found)
    # Git lists a repository inside a checkout as one path.
    for unlisted in [path for path in paths if found[path]] if guarded else [folder]:
        checkouts.open(() if os.path.islink(unlisted) else installed_below(unlisted))
    for checkout in [each.checkout for each in checkouts.repositories]:
        main, git_dir = checkout.main_root, checkout.common_dir
        if _is_in_use(checkout, home) and (_holds(folder, main) or _holds(folder, git_dir)):
            paths.append(git_dir)
        for root in (main, *(each.root for each in checkout.linked_worktrees())):
            if root != folder and _holds(folder, root) and (inner := checkouts.around(root)):
                paths += _whole_checkout(inner, root)
    return paths


def _holds(folder: str, path: str) -> bool:
    return layout.is_inside(path, folder.rstrip("/"))


def _is_in_use(checkout: Checkout, home: Collection[str]) -> bool:
    """A throw-away clone has the project's contracts too, but nobody ran `init` or stands there."""
    return checkout.common_dir in home or _is_a_project(checkout)


def _is_a_project(checkout: Checkout) -> bool:
    from taskfence.store.standing import is_a_project

    return is_a_project(checkout)


def installed_below(top: str) -> list[str]:
    """The checkouts of projects in a folder. It searches level by level, to a bound."""
    folders, found = [top], []
    for searched, folder in enumerate(folders):
        if searched == _MOST_FOLDERS:
            break
        if (checkout := checkout_at(folder)) and _is_a_project(checkout):
            found.append(folder)
            continue
        try:
            with os.scandir(folder) as entries:
                below = [each for each in entries if each.is_dir(follow_symlinks=False)]
        except OSError:
            continue  # What cannot be listed cannot be emptied either.
        folders += [each.path for each in below if each.name not in (".git", "node_modules")]
    return found


def _whole_checkout(guarded: GuardedCheckout, root: str) -> _Found:
    """Less the clients' settings, which guard nothing once their checkout has gone."""
    from taskfence.clients import policy_files

    settings = [f"{root}/{name}" for name in policy_files()]
    files = _files_below(guarded, root)
    return {p: files[p] for p in files if not any(layout.is_inside(p, top) for top in settings)}


def _files_below(guarded: GuardedCheckout, folder: str) -> _Found:
    checkout, name = guarded.checkout, guarded.checkout.relative(folder)
    found = _listed_by_git(checkout, folder)
    if (inner := next(checkouts_around(folder), checkout)).root != checkout.root and not inner.name:
        found |= _listed_by_git(inner, folder)  # Git knows nothing of a folder inside a submodule.
    policy = [each for each in guarded.board.policy_paths if each != ".git"]
    return found | _present(checkout, [each for each in policy if _holds(f"/{name}", f"/{each}")])


def _listed_by_git(repository: Checkout, folder: str) -> _Found:
    """With the files of the submodules in it, to any depth."""
    from taskfence.git.working_tree import files_below

    found = _present(repository, files_below(repository.git, repository.relative(folder)))
    for path in [path for path, is_folder in found.items() if is_folder]:
        if (inner := checkout_at(path)) and not inner.name:
            found |= _listed_by_git(inner, path)
    return found


def _present(repository: Checkout, names: Iterable[str]) -> _Found:
    found = {}
    for path in (f"{repository.root}/{name}" for name in names):
        try:
            found[path] = stat.S_ISDIR(os.lstat(path).st_mode)
        except OSError:
            continue
    return found

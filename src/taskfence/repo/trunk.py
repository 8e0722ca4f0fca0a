"""Advancing the local integration branch without harming the checkout that has it."""

import os

from taskfence.core.errors import Refused
from taskfence.core.shapes import anchors_above
from taskfence.core.text import command, listed, step
from taskfence.repo import lock_files, objects, storage, working_tree, worktrees
from taskfence.repo.checkout import Checkout
from taskfence.repo.git import GitError, nul_joined


class Moved(Exception):
    """The branch is no longer where the integration started from."""


class LocalTrunk:
    def __init__(self, checkout: Checkout, branch: str) -> None:
        self._git = checkout.git
        self._branch = branch
        self._ref = f"refs/heads/{branch}"
        self._holder = worktrees.holder_of(checkout, branch)
        self._locks = [f"{checkout.common_dir}/{self._ref}.lock"]
        if self._holder:
            self._locks += [
                f"{self._holder.git_dir}/{name}.lock" for name in ("index", "HEAD", "ORIG_HEAD")
            ]

    def advance(self, new: str) -> None:
        old = objects.commit_id(self._git, self._ref)
        if old and objects.is_ancestor(self._git, new, old):
            return
        if old and not objects.is_ancestor(self._git, old, new):
            raise Moved
        half_done = self.require_room(new)
        if self._holder:
            # Moving the ref alone would leave that checkout's index stale.
            git = self._holder.git
            if half_done:
                git.run(
                    "update-index",
                    "--add",
                    "--remove",
                    "-z",
                    "--stdin",
                    stdin=nul_joined(half_done),
                )
            result = git.attempt(
                "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", new
            )
        else:
            result = self._git.attempt(
                "update-ref", "-m", "taskfence integrate", self._ref, new, old
            )
        if result.code and objects.commit_id(self._git, self._ref) != old:
            raise Moved
        if result.code:
            raise GitError(["merge"], result.error)

    def require_room(self, new: str) -> list[str]:
        """Raises if uncommitted work is in the way. Returns the files that are already as `new` has
        them, as after a killed fast-forward."""
        lock_files.require_absent(self._locks)
        holder = self._holder
        if holder is None:
            return []
        if operation := working_tree.operation_in_progress(holder):
            raise self._collision(holder, f"a {operation} is in progress there", [])
        dirty = working_tree.dirty_paths(holder.git)
        before, after = (objects.list_tree(holder.git, commit, "-r") for commit in ("HEAD", new))
        touched = [
            path
            for path in objects.changed_paths(holder.git, "HEAD", new)
            if path in dirty or (path not in before and _is_file(f"{holder.root}/{path}"))
        ]
        staged_otherwise = set(working_tree.staged_paths(holder.git)) & set(
            working_tree.staged_paths(holder.git, new)
        )
        collisions = [
            path
            for path in touched
            if path in staged_otherwise or not _is_as(holder, path, after.get(path))
        ]
        collisions += _files_where_folders_go(holder, before, after)
        if collisions:
            raise self._collision(
                holder, f"uncommitted work there is in the way: {listed(collisions)}", collisions
            )
        return touched

    def _collision(self, holder: Checkout, cause: str, paths: list[str]) -> Refused:
        look = command("git", "-C", holder.root, "status")
        return Refused(
            f"{self._branch} is checked out in {holder.root}, and {cause}. Nothing was changed.\n"
            + step("Commit that or move it aside, then integrate again. To see it", look),
            "checkout_collision",
            status="state_conflict",
            paths=paths,
        )


def _is_file(path: str) -> bool:
    return os.path.islink(path) or os.path.isfile(path)


def _is_as(holder: Checkout, path: str, entry: objects.Entry | None) -> bool:
    file = f"{holder.root}/{path}"
    if entry is None or not _is_file(file):
        return entry is None and not _is_file(file)
    if os.path.islink(file):
        return objects.read_blobs(holder.git, [entry.id])[entry.id] == os.fsencode(
            os.readlink(file)
        )
    content = storage.read(file) or b""
    return (
        holder.git.run("hash-object", "--stdin", f"--path={path}", stdin=content).text == entry.id
    )


def _files_where_folders_go(
    holder: Checkout, before: dict[str, objects.Entry], after: dict[str, objects.Entry]
) -> list[str]:
    folders = {
        folder for path in after.keys() - before.keys() for folder in anchors_above(path)[1:-1]
    }
    return sorted(
        folder for folder in folders if folder not in before and _is_file(f"{holder.root}/{folder}")
    )

"""Fast-forwarding a branch, and the checkout that has it, in a way that survives a kill."""

import os
from collections.abc import Collection

from taskfence.core.hints import Hint
from taskfence.core.patterns.shapes import anchors_above
from taskfence.core.reasons import Reason
from taskfence.core.text import listed
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git import history, lock_files, objects, working_tree, worktrees
from taskfence.git.checkout import Checkout
from taskfence.git.process import GitError, Result, nul_joined
from taskfence.system import storage

# One worker, so that a kill tears at most one file. Each flag after `--ff-only` overrides a
# default or a setting that would lose or hide files.
_MERGE = ("-c", "checkout.workers=1", "merge", "--quiet", "--ff-only")
_HARMLESS = ("--no-overwrite-ignore", "--no-autostash", "--no-squash")
_UNSIGNED = ("--no-verify-signatures",)  # For a commit that we made a moment ago, unsigned.
# A write that is cut short ends on a multiple of this.
_BLOCK = 512
_FAILED = ".failed"
_MAKE_ROOM = "If the disk is full, make room. Then integrate again, which completes the checkout."


class Moved(Exception):
    """Something that the integration rests on has changed since it started."""


class LocalBranch:
    def __init__(self, checkout: Checkout, branch: str, known_tips: Collection[str]) -> None:
        """`known_tips` are where the caller saw the branch. Any other tip means that it moved."""
        self._known_tips = known_tips
        self._git = checkout.git
        self._branch = branch
        self._ref = f"refs/heads/{branch}"
        self._holder = holder = worktrees.holder_of(checkout, branch)
        self._locks = [f"{checkout.common_dir}/{self._ref}.lock"]
        if holder:
            names = ("index", "HEAD", "ORIG_HEAD")
            self._locks += [f"{holder.git_dir}/{name}.lock" for name in names]

    def advance(self, new: str, *, is_fetched: bool = False) -> None:
        old = objects.commit_id(self._git, self._ref)
        common = objects.merge_base(self._git, old, new) if old not in ("", new) else old
        if common == new:
            return
        if common != old:
            raise Moved
        half_done = self.require_room(new)
        if self._holder:
            # Moving the ref alone would leave that checkout's index stale.
            result = _fast_forward(self._holder, old, new, half_done, is_fetched)
        else:
            result = self._git.attempt("update-ref", "-m", "integrate", self._ref, new, old)
        if result.code == 0:
            return
        if objects.commit_id(self._git, self._ref) != old:
            raise Moved
        raise GitError(["merge" if self._holder else "update-ref"], result.error)

    def require_room(self, new: str) -> list[str]:
        """Raises if uncommitted work is in the way.

        Returns the files that are already as `new` has them, as after a killed fast-forward.
        """
        lock_files.require_absent(self._locks)
        holder = self._holder
        if holder is None:
            return []
        if operation := working_tree.operation_in_progress(holder):
            raise self._collision(holder, [], operation)
        _repair(holder)
        move = _CheckoutMove(holder, new)
        if not (paths := move.collisions()):
            return move.touched
        # A commit made there meanwhile looks like a collision, since the move would undo it.
        if objects.commit_id(self._git, self._ref) not in self._known_tips:
            raise Moved
        raise self._collision(holder, paths)

    def _collision(self, holder: Checkout, paths: list[str], operation: str = "") -> Refused:
        look = ("git", "-C", holder.root, "status")
        cause = (
            f"a {operation} is in progress there"
            if operation
            else f"uncommitted work there is in the way: {listed(paths)}"
        )
        text = f"{self._branch} is checked out in {holder.root}, and {cause}. Nothing was changed."
        return refused(
            Reason("checkout_collision", text, "state_conflict", {"paths": paths}),
            Hint("Commit that or move it aside, then integrate again. To see it", look),
        )


def _fast_forward(
    holder: Checkout, old: str, new: str, half_done: list[str], is_fetched: bool
) -> Result:
    """`half_done` are the files that are already as `new` has them."""
    git = holder.git
    if half_done:
        _stage(holder, half_done)
    intent = _intent_file(holder)
    if not storage.publish(intent, storage.seal((old, new))):
        raise TaskfenceError(f"cannot write {intent}.", _MAKE_ROOM)
    result = git.attempt(*_MERGE, *_HARMLESS, *(() if is_fetched else _UNSIGNED), new)
    if result.code > 0:
        os.replace(intent, intent + _FAILED)  # Works on a full disk, and its ctime says when.
    _repair(holder)
    # A hook can veto the ref's move after the files have changed, so try to change them back.
    # Not if some were `half_done`: those may be the user's own. The next run completes them.
    if result.code and not half_done and objects.commit_id(git, "HEAD") == old:
        git.attempt("read-tree", "-m", "-u", new, old)
    return result


def _repair(holder: Checkout) -> None:
    """After a fast-forward that failed or was killed, leaves each file whole: old or new."""
    for file in (_intent_file(holder), _intent_file(holder) + _FAILED):
        if not (intent := storage.unseal(storage.read(file))):
            continue
        old, new = intent
        if objects.commit_id(holder.git, "HEAD") == old and objects.commit_id(holder.git, new):
            move, failed_at = _CheckoutMove(holder, new), storage.changed_at(file)
            torn = move.cut_short(failed_at) if file.endswith(_FAILED) else move.torn_by_kill()
            move.put_back(torn)
        storage.remove(file)


def _stage(holder: Checkout, half_done: list[str]) -> None:
    # A file that replaced a folder would block the merge even if staged. Git will write it again.
    folders = {folder for path in half_done for folder in anchors_above(path)[1:-1]}
    for path in folders.intersection(half_done):
        storage.remove(f"{holder.root}/{path}")
    flags = ("--add", "--remove", "-z", "--stdin")
    holder.git.run("update-index", *flags, stdin=nul_joined(half_done))


def _intent_file(holder: Checkout) -> str:
    return holder.local(f"fast-forward/{storage.file_name(holder.root)}")


class _CheckoutMove:
    """What moving a checkout to the commit `new` would meet there."""

    def __init__(self, checkout: Checkout, new: str) -> None:
        self._root, self._git, self._new = checkout.root, checkout.git, new
        self._before = history.files_at(self._git, "HEAD")
        self._after = history.files_at(self._git, new)
        dirty = working_tree.dirty_paths(self._git)
        self._changed = objects.changed_paths(self._git, "HEAD", new)
        # Of the paths that the move changes: those that are dirty, or exist as ignored files.
        self.touched = [
            path
            for path in self._changed
            if path in dirty or (path not in self._before and self._is_file(path))
        ]

    def collisions(self) -> list[str]:
        return sorted({*self._edits(), *self._files_for_folders(), *self._folders_for_files()})

    def cut_short(self, failed_at: int) -> list[str]:
        """The files that git could not write, as on a full disk. It goes on after each."""
        return [
            path
            for path in self._edits()
            if storage.changed_at(f"{self._root}/{path}") <= failed_at and self._is_torn(path)
        ]

    def put_back(self, paths: list[str]) -> None:
        for path in paths:  # Remove all first, to free disk space for their old versions.
            storage.remove(f"{self._root}/{path}")
        if not (old := [path for path in paths if path in self._before]):
            return
        result = self._git.attempt("checkout-index", "-f", "-z", "--stdin", stdin=nul_joined(old))
        if result.code:
            # The next run restores a missing file, but would take a partial one for a user's edit.
            for path in old:
                storage.remove(f"{self._root}/{path}")
            cause = f"git could not write {listed(old)} in {self._root}: {result.error}"
            raise TaskfenceError(cause, _MAKE_ROOM)

    def torn_by_kill(self) -> list[str]:
        """The file that git was killed while writing. Any other is somebody's edit.

        Git writes in the order of the paths, and each file by removing it and making it anew.
        """
        edits, touched = set(self._edits()), set(self.touched)
        files = (path for path in self._changed if self._is_blob_after(path))
        path = next((path for path in files if path in edits or path not in touched), "")
        return [path] if path in edits and self._is_torn(path) else []

    def _is_torn(self, path: str) -> bool:
        """Missing, or whole blocks from the start of a version that git has."""
        file = f"{self._root}/{path}"
        if not os.path.lexists(file):
            return True
        written = None if os.path.islink(file) else storage.read(file)
        if written is None or len(written) % _BLOCK:
            return False
        # HEAD's version can be torn too, if an earlier repair was killed.
        versions = (
            self._git.run("cat-file", "--filters", f"{commit}:{path}").output
            for commit, files in ((self._new, self._after), ("HEAD", self._before))
            if path in files and files[path].kind == "blob"
        )
        return any(version.startswith(written) for version in versions)

    def _is_blob_after(self, path: str) -> bool:
        return path in self._after and self._after[path].kind == "blob"

    def _edits(self) -> list[str]:
        if not self.touched:
            return []
        staged = set(working_tree.staged_paths(self._git))
        staged_otherwise = staged.intersection(working_tree.staged_paths(self._git, self._new))
        present = self._blob_ids([path for path in self.touched if self._is_file(path)])
        wanted = {path: entry.id for path, entry in self._after.items()}
        return [
            path
            for path in self.touched
            if path in staged_otherwise or present.get(path) != wanted.get(path)
        ]

    def _files_for_folders(self) -> list[str]:
        """Untracked files that stand where a folder is to be."""
        added = self._after.keys() - self._before.keys()
        folders = {folder for path in added for folder in anchors_above(path)[1:-1]}
        return [path for path in folders if path not in self._before and self._is_file(path)]

    def _folders_for_files(self) -> list[str]:
        """Untracked files in a folder that stands where a file is to be."""
        folders = [
            path
            for path in self._after.keys() - self._before.keys()
            if self._is_blob_after(path) and os.path.isdir(f"{self._root}/{path}")
        ]
        if not folders:
            return []
        listing = self._git.run("--literal-pathspecs", "ls-files", "-z", "-o", "--", *folders)
        return [path for path in listing.fields if path not in self._after]

    def _blob_ids(self, paths: list[str]) -> dict[str, str]:
        links = [path for path in paths if os.path.islink(f"{self._root}/{path}")]
        files = [path for path in paths if path not in links]
        ids = self._git.run("hash-object", "--", *files).text.split() if files else []
        targets = {path: os.fsencode(os.readlink(f"{self._root}/{path}")) for path in links}
        return dict(zip(files, ids, strict=True)) | {
            path: objects.write_blob(self._git, target) for path, target in targets.items()
        }

    def _is_file(self, path: str) -> bool:
        file = f"{self._root}/{path}"
        return os.path.islink(file) or os.path.isfile(file)

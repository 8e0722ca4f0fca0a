"""Advancing the local integration branch without harming the checkout that has it."""

from taskfence.core.errors import Refused
from taskfence.core.text import command, listed, step
from taskfence.repo import lock_files, objects, working_tree, worktrees
from taskfence.repo.checkout import Checkout
from taskfence.repo.fast_forward import Update, fast_forward, settle_interrupted
from taskfence.repo.git import GitError


class Moved(Exception):
    """Something that the integration rests on has changed since it started."""


class LocalTrunk:
    def __init__(self, checkout: Checkout, branch: str) -> None:
        self._git = checkout.git
        self._branch = branch
        self._ref = f"refs/heads/{branch}"
        self._holder = holder = worktrees.holder_of(checkout, branch)
        self._locks = [f"{checkout.common_dir}/{self._ref}.lock"]
        if holder:
            names = ("index", "HEAD", "ORIG_HEAD")
            self._locks += [f"{holder.git_dir}/{name}.lock" for name in names]

    def advance(self, new: str) -> None:
        old = objects.commit_id(self._git, self._ref)
        if old and objects.is_ancestor(self._git, new, old):
            return
        if old and not objects.is_ancestor(self._git, old, new):
            raise Moved
        half_done = self.require_room(new)
        if self._holder:
            # Moving the ref alone would leave that checkout's index stale.
            result = fast_forward(self._holder, old, new, half_done)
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
            raise self._collision(holder, f"a {operation} is in progress there", [])
        settle_interrupted(holder)
        update = Update(holder, new)
        if paths := update.collisions():
            cause = f"uncommitted work there is in the way: {listed(paths)}"
            raise self._collision(holder, cause, paths)
        return update.touched

    def _collision(self, holder: Checkout, cause: str, paths: list[str]) -> Refused:
        look = command("git", "-C", holder.root, "status")
        return Refused(
            f"{self._branch} is checked out in {holder.root}, and {cause}. Nothing was changed.\n"
            + step("Commit that or move it aside, then integrate again. To see it", look),
            "checkout_collision",
            status="state_conflict",
            paths=paths,
        )

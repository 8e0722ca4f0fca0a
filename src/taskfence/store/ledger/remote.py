"""Sharing the ledger through a git remote, whose ref is then the truth."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from taskfence.core.hints import Hint, taskfence
from taskfence.errors import TaskfenceError
from taskfence.git import lock_files, objects, refs, remote
from taskfence.git.checkout import Checkout
from taskfence.git.process import GitError
from taskfence.store.sources import LEDGER_REF
from taskfence.system import storage

TIMEOUT = 20.0
LOCK_PATIENCE = 10.0
# Sending a branch may take as long as its content does.
_BRANCH_TIMEOUT = 300.0


class BranchDeclined(TaskfenceError):
    """The remote would not let a branch move with the ledger, as when that branch is protected."""


class Remote:
    def __init__(self, checkout: Checkout, name: str, integrator: str) -> None:
        self.name = name
        self.last_refusal = ""
        self._checkout = checkout
        # Our pre-push hook asks who pushes only when the integration branch moves, and from
        # here only the integrator's `integrate` moves it.
        self._git = checkout.git.with_env(TASKFENCE_OWNER=integrator)

    def tips(self, *wanted: str) -> dict[str, str]:
        with self._failures_explained():
            return remote.tips(self._git, self.name, wanted, TIMEOUT)

    def fetch(self, *wanted: str) -> dict[str, str]:
        """Where the remote has each ref, with its commits fetched. Moves no local branch."""
        tips = self.tips(*wanted)
        if news := [ref for ref, tip in tips.items() if not self._has(ref, tip)]:
            with self._failures_explained():
                remote.fetch_commits(self._git, self.name, news, TIMEOUT)
            for ref in news:
                if tracking := self.tracking_ref(ref):
                    lock_files.require_ref_unlocked(self._checkout, tracking)
                    refs.overwrite(self._git, tracking, tips[ref])
        return tips

    def seek(self, *commits: str) -> None:
        """Fetches those that this clone lacks, if it can: their branch may be long gone."""
        for commit in set(commits) - objects.present_commits(self._git, commits):
            with suppress(GitError):
                remote.fetch_commits(self._git, self.name, [commit], TIMEOUT)

    def tracking_ref(self, ref: str) -> str:
        branch = ref.removeprefix("refs/heads/")
        return f"refs/remotes/{self.name}/{branch}" if branch != ref else ""

    def swap_ledger(self, old: str, new: str, along: Sequence[remote.RefMove] = ()) -> bool:
        """Move the remote's ledger, and the refs `along` with it, or not at all.

        False means that somebody else moved one of them first.
        """
        moves = [remote.RefMove(LEDGER_REF, old, new), *along]
        timeout = _BRANCH_TIMEOUT if along else TIMEOUT
        deadline = time.monotonic() + LOCK_PATIENCE
        with self._failures_explained():
            while True:
                try:
                    # A project's own pre-push hook has a say in its branches, not in the ledger.
                    remote.push(self._git, self.name, moves, timeout, hooks=bool(along))
                    return True
                except remote.PushFailed as failure:
                    tips = self.tips(*(move.ref for move in moves))
                    if tips.get(LEDGER_REF) == new:
                        return True  # It landed, and only the answer was lost.
                    if any(tips.get(move.ref, "") != move.old for move in moves):
                        self.last_refusal = failure.reason
                        return False
                    if along and failure.was_declined:
                        cause = f"the remote {self.name} refused the push:\n{failure.reason}"
                        raise BranchDeclined(cause, "Nothing was changed.") from None
                    # A rival's lock soon moves the ref. Any other was left by a killed process.
                    if not failure.met_a_lock or time.monotonic() > deadline:
                        raise
                time.sleep(0.1)

    def push_branch(self, branch: str, tip: str) -> None:
        """Publish a task's branch. It may have been rebased, but drops nobody else's commits."""
        ref = f"refs/heads/{branch}"
        theirs = self.fetch(ref).get(ref, "")
        if theirs == tip:
            return
        if self.is_news(theirs, ref, tip):
            raise TaskfenceError(
                f"{self.name} has commits on {branch} that this clone's branch lacks.",
                Hint(
                    "Bring them in, then try again",
                    ["git", "pull", "--no-rebase", self.name, branch],
                ),
            )
        with self._failures_explained():
            remote.push(self._git, self.name, [remote.RefMove(ref, theirs, tip)], _BRANCH_TIMEOUT)

    def is_news(self, theirs: str, ref: str, tip: str) -> bool:
        """Whether the remote's tip has commits that `tip` lacks, and `ref` did not drop itself."""
        had_it = refs.earlier_values(self._git, ref)
        return theirs not in ("", *had_it) and not objects.is_ancestor(self._git, theirs, tip)

    def note_contact(self) -> None:
        storage.publish(self._checkout.local("synced"), storage.seal(time.time()))

    def _has(self, ref: str, tip: str) -> bool:
        return objects.commit_id(self._git, self.tracking_ref(ref) or tip) == tip

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            raise TaskfenceError(
                f"the remote {self.name}, which holds the ledger, failed or refused:\n"
                + error.reason,
                Hint(
                    "Hooks go on from the local copy. Check the remote, then try again",
                    taskfence("sync"),
                ),
            ) from None


def last_contact(checkout: Checkout) -> float | None:
    when: float | None = storage.unseal(storage.read(checkout.local("synced")))
    return when

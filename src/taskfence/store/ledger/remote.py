"""Sharing the ledger through a git remote, whose ref is then the truth."""

import time
from collections.abc import Sequence

from taskfence.core.text import step
from taskfence.errors import TaskfenceError
from taskfence.git import lock_files, objects
from taskfence.git.checkout import Checkout
from taskfence.git.process import GitError, Result
from taskfence.store.sources import LEDGER_REF
from taskfence.system import storage

TIMEOUT = 20.0
LOCK_PATIENCE = 10.0
# Sending a branch may take as long as its content does.
_BRANCH_TIMEOUT = 300.0


class Remote:
    def __init__(self, checkout: Checkout, name: str, integrator: str) -> None:
        self.name = name
        self.last_refusal = ""
        self._checkout = checkout
        # The only push from here that pre-push judges by its pusher is an integration.
        self._git = checkout.git.with_env(GIT_TERMINAL_PROMPT="0", TASKFENCE_OWNER=integrator)

    def tips(self, *refs: str) -> dict[str, str]:
        rows = self._ask("ls-remote", self.name, *refs).text.splitlines()
        listed = {ref: tip for tip, ref in (row.split("\t") for row in rows)}
        return {ref: listed[ref] for ref in refs if ref in listed}

    def fetch(self, *refs: str) -> dict[str, str]:
        """Where the remote has each ref, with its commits fetched. Moves no local branch."""
        tips = self.tips(*refs)
        if news := [ref for ref, tip in tips.items() if not self._has(ref, tip)]:
            flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            # An empty refmap keeps a user's wildcard refspec from moving the local ledger.
            self._ask("fetch", *flags, "--no-auto-maintenance", "--refmap=", self.name, *news)
            for ref in news:
                if tracking := self.tracking_ref(ref):
                    lock_files.require_absent([f"{self._checkout.common_dir}/{tracking}.lock"])
                    self._git.run("update-ref", tracking, tips[ref])
        return tips

    def tracking_ref(self, ref: str) -> str:
        branch = ref.removeprefix("refs/heads/")
        return f"refs/remotes/{self.name}/{branch}" if branch != ref else ""

    def swap_ledger(self, old: str, new: str, along: Sequence[tuple[str, str, str]] = ()) -> bool:
        """Move the remote's ledger, and each `(ref, old, new)` along with it or not at all.

        False means that somebody else moved one of them first.
        """
        moves = [(LEDGER_REF, old, new), *along]
        leases = [f"--force-with-lease={ref}:{was}" for ref, was, _ in moves]
        # A project's own pre-push hook has a say in its branches, and none in the ledger.
        flags = ["--atomic"] if along else ["--no-verify"]
        timeout = _BRANCH_TIMEOUT if along else TIMEOUT
        deadline = time.monotonic() + LOCK_PATIENCE
        while (result := self._push([*flags, *leases], moves, timeout)).code:
            tips = self.tips(*(ref for ref, _, _ in moves))
            if tips.get(LEDGER_REF) == new:
                break  # It landed, and only the answer was lost.
            if any(tips.get(ref, "") != was for ref, was, _ in moves):
                self.last_refusal = result.error
                return False
            # A rival's lock soon moves the ref. One that does not was left by a killed process.
            is_locked = "cannot lock ref" in result.error and "File exists" in result.error
            if not is_locked or time.monotonic() > deadline:
                raise self._failure(result.error)
            time.sleep(0.1)
        return True

    def push_branch(self, branch: str, tip: str) -> None:
        """Publish a task's branch. It may have been rebased, but drops nobody else's commits."""
        ref = f"refs/heads/{branch}"
        theirs = self.fetch(ref).get(ref, "")
        if theirs == tip:
            return
        had_it = self._git.attempt("rev-list", "--walk-reflogs", ref, "--").text.split()
        if theirs and theirs not in had_it and not objects.is_ancestor(self._git, theirs, tip):
            raise TaskfenceError(
                f"{self.name} has commits on {branch} that this clone's branch lacks.",
                step("Bring them in, then try again", f"git pull --no-rebase {self.name} {branch}"),
            )
        result = self._push(
            [f"--force-with-lease={ref}:{theirs}"], [(ref, theirs, tip)], _BRANCH_TIMEOUT
        )
        if result.code:
            raise self._failure(result.error)

    def note_contact(self) -> None:
        storage.publish(self._checkout.local("synced"), storage.seal(time.time()))

    def _push(
        self, flags: list[str], moves: Sequence[tuple[str, str, str]], timeout: float
    ) -> Result:
        refspecs = [f"{new}:{ref}" for ref, _, new in moves]
        usual = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        try:
            return self._git.attempt("push", *usual, *flags, self.name, *refspecs, timeout=timeout)
        except GitError as silence:
            raise self._failure(silence.reason) from None

    def _has(self, ref: str, tip: str) -> bool:
        return objects.commit_id(self._git, self.tracking_ref(ref) or tip) == tip

    def _ask(self, *args: str) -> Result:
        try:
            return self._git.run(*args, timeout=TIMEOUT)
        except GitError as error:
            raise self._failure(error.reason) from None

    def _failure(self, reason: str) -> TaskfenceError:
        return TaskfenceError(
            f"the remote {self.name}, which holds the ledger, failed or refused:\n{reason}",
            step(
                "Hooks go on from the local copy. Check the remote, then try again",
                "taskfence sync",
            ),
        )


def last_contact(checkout: Checkout) -> float | None:
    when: float | None = storage.unseal(storage.read(checkout.local("synced")))
    return when

"""Asking a remote where its refs are, fetching their commits, and moving them."""

from collections.abc import Sequence
from typing import NamedTuple

from taskfence.git.process import Git, GitError


class RefMove(NamedTuple):
    ref: str
    old: str  # The value that it must still have; nothing if it must be absent.
    new: str


def tips(git: Git, remote: str, refs: Sequence[str], timeout: float) -> dict[str, str]:
    rows = _unprompted(git).run("ls-remote", remote, *refs, timeout=timeout).text.splitlines()
    listed = {ref: tip for tip, ref in (row.split("\t") for row in rows)}
    return {ref: listed[ref] for ref in refs if ref in listed}


def fetch_commits(git: Git, remote: str, refs: Sequence[str], timeout: float) -> None:
    """Moves no ref here."""
    flags = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    # An empty refmap keeps a user's wildcard refspec from moving the local ledger.
    _unprompted(git).run(
        "fetch", *flags, "--no-auto-maintenance", "--refmap=", remote, *refs, timeout=timeout
    )


def push(
    git: Git, remote: str, moves: Sequence[RefMove], timeout: float, hooks: bool = True
) -> None:
    """Makes all the moves or none. A push that raises may have landed all the same."""
    flags = ["--quiet", "--no-follow-tags", "--recurse-submodules=no"]
    flags += [f"--force-with-lease={move.ref}:{move.old}" for move in moves]
    if len(moves) > 1:
        flags.append("--atomic")
    if not hooks:
        flags.append("--no-verify")
    refspecs = [f"{move.new}:{move.ref}" for move in moves]
    result = _unprompted(git).attempt("push", *flags, remote, *refspecs, timeout=timeout)
    if result.code:
        raise PushFailed(["push"], result.error)


class PushFailed(GitError):
    """Git answered, and said no. A push that timed out is a plain `GitError`."""

    @property
    def was_declined(self) -> bool:
        """Whether a hook or a rule of the server said no."""
        return "[remote rejected]" in self.reason and not self.met_a_lock

    @property
    def met_a_lock(self) -> bool:
        return "cannot lock ref" in self.reason and "File exists" in self.reason


def _unprompted(git: Git) -> Git:
    return git.with_env(GIT_TERMINAL_PROMPT="0")

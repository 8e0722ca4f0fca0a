"""Which commits were made in a checkout or a clone, and which stashes there are, by the reflogs."""

from __future__ import annotations

import os
from itertools import pairwise

from taskfence.core.value import Value
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Git

CLONE, CHECKOUT = ("--branches", "HEAD"), ("HEAD",)
# How the reflog describes a commit that was made here, and not merged, pulled or rebased.
_MADE_HERE = ("commit:", "commit (amend):", "commit (initial):", "am:", "cherry-pick:", "revert:")
_MERGED_HERE = ("commit (merge):", ": Merge made by ")


def end(checkout: Checkout) -> int:
    """A bookmark for `made_since`: the log's size, or with reftable its number of entries."""
    if _has_reftable(checkout):
        return len(_reftable_log(checkout))
    return max(storage.size_of(f"{checkout.git_dir}/logs/HEAD"), 0)


def made_since(checkout: Checkout, bookmark: int) -> list[str]:
    """The commits that were made in this checkout, oldest first."""
    return [new for _, new, message in _moves_since(checkout, bookmark) if _was_made_here(message)]


def resets_since(checkout: Checkout, bookmark: int) -> list[tuple[str, str]]:
    """For each, the commit that HEAD left, and the one that it went to."""
    moves = _moves_since(checkout, bookmark)
    return [(old, new) for old, new, said in moves if said.startswith("reset:") and old != new]


def stashes(checkout: Checkout) -> list[str]:
    """Their commits, newest first. Git is run only with reftable."""
    if _has_reftable(checkout):
        return checkout.git.run("stash", "list", "--format=%H").text.split()
    log = storage.read(f"{checkout.common_dir}/logs/refs/stash") or b""
    return [row.split()[1].decode() for row in reversed(log.split(b"\n")) if b" " in row]


class MadeCommit(Value):
    at: int
    branch: str  # Nothing for a detached HEAD.
    author: str
    subject: str


def made_in(
    git: Git, refs: Sequence[str], since: float, resolved_too: bool = False
) -> dict[str, MadeCommit]:
    """By id, the newest first, as far as the reflogs of a `CLONE` or a `CHECKOUT` remember.

    `resolved_too` adds those that a rebase made of what somebody had settled by hand.
    """
    walk = ("--walk-reflogs", "--no-show-signature", "--date=unix", f"--max-age={int(since)}")
    row = ("-z", "--format=%H%x00%gD%x00%gs%x00%an%x00%s")
    fields = git.run("log", *walk, *row, "--ignore-missing", *refs, "--").fields
    made: dict[str, MadeCommit] = {}
    for start in range(0, len(fields), 5):
        commit, entry, message, author, subject = fields[start : start + 5]
        ref, _, at = entry.removesuffix("}").rpartition("@{")
        is_wanted = _was_made_here(message) or (resolved_too and "(continue): " in message)
        if is_wanted and (ref != "HEAD" or commit not in made):
            branch = "" if ref == "HEAD" else ref.removeprefix("refs/heads/")
            made[commit] = MadeCommit(int(at), branch, author, subject)
    return made


def _moves_since(checkout: Checkout, bookmark: int) -> list[tuple[str, str, str]]:
    """Oldest first: the commit before, the commit after, and what git calls the move."""
    if _has_reftable(checkout):
        entries = (line.partition(" ")[::2] for line in ["", *_reftable_log(checkout)][bookmark:])
        return [(old, new, message) for (old, _), (new, message) in pairwise(entries)]
    added = max(end(checkout) - bookmark, 0)
    log = os.fsdecode(storage.read(f"{checkout.git_dir}/logs/HEAD", added) or b"")
    rows = [(line.split(" ", 2), line.partition("\t")[2]) for line in log.split("\n")]
    return [(ids[0], ids[1], message) for ids, message in rows if message and ids[1:]]


def _was_made_here(message: str) -> bool:
    return message.startswith(_MADE_HERE) or any(words in message for words in _MERGED_HERE)


def _has_reftable(checkout: Checkout) -> bool:
    return os.path.isdir(f"{checkout.common_dir}/reftable")


def _reftable_log(checkout: Checkout) -> list[str]:
    walk = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing")
    return checkout.git.run("log", *walk, "HEAD", "--").text.splitlines()[::-1]

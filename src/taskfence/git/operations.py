"""What git is in the middle of while a commit is made, read from the files that it leaves."""

from __future__ import annotations

import os

from taskfence.git import objects
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

_SQUASH_HEADER = "Squashed commit of the following:"
_STEPS_THAT_REPLAY_NOTHING = ("", "break", "b", "exec", "x")


def being_merged(checkout: Checkout) -> list[str]:
    """The commits whose merge has stopped."""
    return _read(checkout, "MERGE_HEAD").split()


def merge_heads(checkout: Checkout) -> list[str]:
    recorded = being_merged(checkout)
    # In pre-merge-commit there is no MERGE_HEAD yet.
    announced = (name for name in os.environ if name.startswith("GITHEAD_"))
    return recorded or [name.removeprefix("GITHEAD_") for name in announced]


def squashed_heads(checkout: Checkout) -> list[str]:
    """`merge --squash` leaves no MERGE_HEAD, only a message that lists the commits."""
    header, *lines = _read(checkout, "SQUASH_MSG").split("\n")
    commits = [line.split()[1] for line in lines if line.startswith("commit ")]
    if header != _SQUASH_HEADER or not commits:
        return []
    git = checkout.git
    if not (known := git.run("rev-list", "--no-walk", "--ignore-missing", *commits).text.split()):
        return []  # The message is of an earlier squash, whose commits are gone.
    return git.run("merge-base", "--independent", *known).text.split()


def is_replaying(checkout: Checkout, hook: str) -> bool:
    """Whether a rebase is making this commit by itself, with no stop at which to edit it."""
    if hook == "pre-applypatch":
        return _exists(checkout, "rebase-apply/rebasing")
    if hook != "prepare-commit-msg" or _rebase_step(checkout) in _STEPS_THAT_REPLAY_NOTHING:
        return False
    return not _exists(checkout, "rebase-merge/stopped-sha") or _exists(checkout, "MERGE_HEAD")


def replayed_paths(checkout: Checkout) -> set[str]:
    """The paths of the commit at whose conflict a rebase has stopped."""
    commit = _read(checkout, "rebase-merge/stopped-sha")
    is_applied = _rebase_step(checkout) in ("edit", "e") and _exists(checkout, "rebase-merge/amend")
    if not commit or is_applied:
        return set()
    flags = ("-r", "--root", "--no-commit-id", *objects.NAMES_ONLY)
    return set(checkout.git.run("diff-tree", *flags, commit, "--").fields)


def being_rebased(checkout: Checkout) -> str:
    """The ref of the branch whose rebase has stopped."""
    return _of_rebase(checkout, "head-name")


def is_rebasing_from(checkout: Checkout, commit: str) -> bool:
    return _of_rebase(checkout, "orig-head") == commit != ""


def autostash(checkout: Checkout) -> str:
    """The stash, in no list, that git will apply when a stopped rebase or merge has ended."""
    if _exists(checkout, "MERGE_HEAD") and not being_rebased(checkout):
        return objects.commit_id(checkout.git, "MERGE_AUTOSTASH")
    return _of_rebase(checkout, "autostash")


def way_to_continue(checkout: Checkout) -> tuple[str, ...]:
    """Git's arguments that make this commit, where `git commit PATH` cannot stand in for it."""
    if _exists(checkout, "rebase-apply/applying"):
        return "am", "--continue"
    if not _rebase_step(checkout) and objects.commit_id(checkout.git, "CHERRY_PICK_HEAD"):
        return "cherry-pick", "--continue"
    return ()


def _rebase_step(checkout: Checkout) -> str:
    latest = _read(checkout, "rebase-merge/done").rpartition("\n")[2]
    return latest.partition(" ")[0]


def _of_rebase(checkout: Checkout, name: str) -> str:
    """Each of a rebase's two backends has a folder of its own."""
    return _read(checkout, f"rebase-merge/{name}") or _read(checkout, f"rebase-apply/{name}")


def _read(checkout: Checkout, name: str) -> str:
    return storage.read_line(f"{checkout.git_dir}/{name}")


def _exists(checkout: Checkout, name: str) -> bool:
    return os.path.exists(f"{checkout.git_dir}/{name}")


def index_in_hook() -> str:
    """`commit -a` and `commit PATH` build their commit in another index than the usual one."""
    index_file = os.environ.get("GIT_INDEX_FILE", "")
    return index_file and os.path.abspath(index_file)

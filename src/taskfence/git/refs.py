"""Branches and other refs: listing them, and moving them by compare-and-swap."""

from __future__ import annotations

from taskfence.core.text import BLANK
from taskfence.errors import TaskfenceError
from taskfence.git.objects import branch_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.git.process import Git

HEADS = "refs/heads/"
REMOTES = "refs/remotes/"


def branches(git: Git, *kinds: str) -> list[str]:
    """The names of the branches below `HEADS`, `REMOTES` or both."""
    return list(map(branch_name, _listed(git, "%(refname)", *kinds)))


def branches_at(git: Git, commit: str, *kinds: str) -> list[str]:
    return branches(git, f"--points-at={commit}", *kinds)


def branches_containing(git: Git, commit: str, *kinds: str) -> list[str]:
    return branches(git, f"--contains={commit}", *kinds)


def branch_times(git: Git) -> dict[str, float]:
    """When each branch was last committed to. The newest copy, local or remote, counts."""
    rows = _listed(git, "%(refname) %(committerdate:unix)", "--sort=committerdate", HEADS, REMOTES)
    pairs = (row.partition(" ") for row in rows)
    return {branch_name(ref): float(when or 0) for ref, _, when in pairs}


def values(git: Git, *refs: str) -> dict[str, str]:
    """What each of the refs that exist points to."""
    listing = git.run("for-each-ref", "--format=%(refname) %(objectname)", *refs)
    found = dict(line.partition(" ")[::2] for line in listing.text.splitlines())
    for ref in refs:
        # Git skips a damaged ref with a warning. Absent and unreadable are not the same.
        if ref not in found and ref in listing.error:
            raise _damaged(git, ref, listing.error)
    return found


def symbolic_target(git: Git, ref: str) -> str:
    """The ref that a pointer such as HEAD names, or nothing if it is no pointer."""
    return git.run("symbolic-ref", "-q", ref, ok=(0, 1)).text


def full_name(git: Git, revision: str) -> str:
    """The ref that an existing revision names, or nothing if it is only a commit."""
    query = ("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options")
    name = git.run(*query, revision).text
    return name if name.startswith("refs/") else ""


def earlier_values(git: Git, ref: str) -> list[str]:
    """The commits in a ref's reflog; none if there is no such ref."""
    return git.run("rev-list", "--walk-reflogs", "--ignore-missing", ref, "--").text.split()


def move(git: Git, ref: str, old: str, new: str, why: str) -> None:
    """An empty `old` creates the ref, and an empty `new` deletes it."""
    change = ("--create-reflog", ref, new, old) if new else ("-d", ref, old)
    git.run("update-ref", "-m", why, *change)


def overwrite(git: Git, ref: str, new: str) -> None:
    git.run("update-ref", ref, new)


def set_branches(git: Git, tips: Mapping[str, str]) -> None:
    updates = "".join(f"update {HEADS}{name} {tip}\n" for name, tip in tips.items())
    git.run("update-ref", "--stdin", stdin=updates.encode())


def _listed(git: Git, row: str, *arguments: str) -> list[str]:
    return git.run("for-each-ref", f"--format={row}", *arguments).text.splitlines()


def _damaged(git: Git, ref: str, warning: str) -> TaskfenceError:
    from taskfence.core.hints import Hint

    log = git.run("rev-parse", "--path-format=absolute", "--git-path", f"logs/{ref}").text
    return TaskfenceError(
        f"{ref} is damaged: {warning}",
        Hint(
            f"Its earlier values are in {log}. Delete the ref's file, then put the last one back",
            ["git", "update-ref", ref, BLANK],
        ),
    )

"""Who made which commits, and what they change."""

from __future__ import annotations

from taskfence.git import objects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.git.process import Git


def paths_by_email(git: Git, tip: str, bases: Sequence[str]) -> dict[str, set[str]]:
    """What each author changed since `bases`, the newest author first."""
    # A merge's author answers for what git would not have done by itself.
    flags = ("--diff-merges=remerge", "--max-parents=2")
    touched: dict[str, set[str]] = {}
    for email, paths in objects.paths_by_commit(git, "%ae", *flags, tip, "--not", *bases, "--"):
        touched.setdefault(email, set()).update(paths)
    return touched


def is_shallow(git: Git) -> bool:
    return git.run("rev-parse", "--is-shallow-repository").text == "true"

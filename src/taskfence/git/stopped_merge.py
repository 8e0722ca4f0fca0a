"""What git left in a checkout when a merge stopped, as against what anybody has done there since.

Git's default strategy records its result, conflict markers and all, as the tree AUTO_MERGE. Where
there is no such record, all that is staged is taken for git's.
"""

from functools import cached_property

from taskfence.git.checkout import Checkout
from taskfence.git.objects import NAMES_ONLY
from taskfence.git.process import literal_if_few
from taskfence.system import storage

# Git writes these after the files. The last is rerere's, whose resolutions the record lacks.
_WRITTEN_LAST = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_RR")
_IGNORE_LABELS = "-I^(<{7,}|[|]{7,}|>{7,}) "  # `git checkout -m` gives the markers new ones.


class StoppedMerge:
    """`staged` is what an abort resets: the conflicts, and what is staged and not edited since."""

    def __init__(self, checkout: Checkout, staged: set[str], conflicted: set[str]) -> None:
        self._checkout, self.staged, self.conflicted = checkout, staged | conflicted, conflicted
        # `git am` leaves no message, and any record is then an earlier merge's or a stash's.
        query = ("diff-tree", "-r", *NAMES_ONLY, "HEAD", "AUTO_MERGE", "--")
        found = checkout.git.attempt(*query) if self._written_at("MERGE_MSG") else None
        self.is_recorded = bool(found and not found.code)
        self.changed = found.fields if found else []  # By the record, whatever has happened since.

    @cached_property
    def brought_in(self) -> set[str]:
        """The staged paths that the merge has changed."""
        if self.is_recorded:
            return self.conflicted | self.staged.intersection(self.changed)
        # `git am` stages nothing without a conflict.
        return self.staged if self.conflicted or self._written_at("MERGE_HEAD") else set()

    @cached_property
    def untouched(self) -> set[str]:
        """Those of `brought_in` whose files still hold just what git wrote."""
        paths, root = self.brought_in, self._checkout.root
        stopped = max(map(self._written_at, _WRITTEN_LAST))
        later = {path for path in paths if not 0 < storage.changed_at(f"{root}/{path}") <= stopped}
        if not (later and self.is_recorded):
            return paths
        # Unlike `diff`, this never locks the index. To count lines, it has to compare the content.
        query = ("diff-index", "--numstat", "-z", "--no-renames", _IGNORE_LABELS, "AUTO_MERGE")
        rows = self._checkout.git.attempt(*query, "--", *literal_if_few(later)).fields
        return paths - later.intersection(row.split("\t", 2)[2] for row in rows)

    def _written_at(self, name: str) -> int:
        return storage.changed_at(f"{self._checkout.git_dir}/{name}")

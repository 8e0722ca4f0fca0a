"""Who holds what, arranged so that a question costs the same at ten claims or ten thousand.

A board is a flat table of plain values, which `compiling` writes. It may be a dict, or a file
that is read one key at a time.
"""

from __future__ import annotations

from taskfence.core.layout import is_inside
from taskfence.core.patterns.shapes import anchors_above, path_key, shape_matches
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from taskfence.core.merge_rules import MergeRule


class Holding(Value):
    """The part of a task that the guards need."""

    task: str
    owner: str
    holds: bool
    is_delivered: bool
    paths: tuple[str, ...]
    experiment: str
    worktree: str
    assignee: str  # Whom a handover or the contract names to do it.
    former_owner: str
    how_lost: str  # By the former owner.


class Board:
    def __init__(self, look_up: Callable[[str], Any]) -> None:
        self._look_up = look_up
        self._by_folder: dict[tuple[str, str], list[Any]] = {}
        settings = look_up("settings")
        self.integrator: str = settings["integrator"]
        self.unowned_is_denied: bool = settings["unowned_is_denied"]
        self.fold_case: bool = settings["fold_case"]
        self.stale_after: float = settings["stale_after"]
        self.holds: bool = settings["holds"]
        self.hold_for: float = settings["hold_for"]
        self.keep_saves: float = settings["keep_saves"]
        self.worktrees: str = settings["worktrees"]
        self.ports: tuple[str, ...] = settings["ports"]
        self.has_claims: bool = settings["has_claims"]
        # By pattern, in the order of the file: the kind and the command.
        self.merge_rules: dict[str, tuple[str, str]] = settings["merge_rules"]
        self.policy_paths: tuple[str, ...] = settings["policy_paths"]
        self.problems: dict[str, str] = settings["problems"]  # By file.
        # No project is in force. One that is names its integrator, unless it cannot be read.
        self.runs_on_defaults = not (self.integrator or self.problems)

    def is_policy(self, path: str) -> bool:
        key, tops = path_key(path, self.fold_case), self.policy_paths
        return key.startswith(tops) and any(is_inside(key, top) for top in tops)

    def holding(self, task: str) -> Holding | None:
        fields = self._look_up(f"task:{task}")
        return Holding(*fields) if fields else None

    def tasks_of(self, owner: str) -> tuple[str, ...]:
        return self._look_up(f"owner:{owner}") or ()

    def holdings_of(self, owner: str) -> list[Holding]:
        return self._holdings(self.tasks_of(owner))

    def confining_tasks(self, owner: str) -> list[Holding]:
        """The owner's undelivered tasks, if each of them has a worktree on this machine."""
        return self._holdings(self._look_up(f"confined:{owner}") or ())

    def worktree_holder(self, worktree: str) -> Holding | None:
        task = self._look_up(f"worktree:{worktree}") if worktree else None
        return self.holding(task) if task else None

    def task_bound_to(self, worktree: str) -> str:
        """The task of this worktree, whether or not anybody holds that task."""
        return self._look_up(f"bound:{worktree}") or ""

    def is_superseded(self, worktree: str) -> bool:
        return bool(self._look_up(f"superseded:{worktree}"))

    def landed_base(self, worktree: str) -> str:
        """The commit that this worktree's task is stacked on, if its task is integrated."""
        return self._look_up(f"landed-base:{worktree}") or ""

    def branch_holder(self, branch: str) -> Holding | None:
        task = self._look_up(f"branch:{branch}")
        return self.holding(task) if task else None

    def claims_on(self, path: str) -> list[tuple[Holding, str]]:
        """Each task that holds `path`, with the pattern that says so."""
        patterns = dict(self._matching("claim", path))
        return [(holding, patterns[holding.task]) for holding in self._holdings(tuple(patterns))]

    def shared_pattern(self, path: str) -> str:
        return next((pattern for _, pattern in self._matching("shared", path)), "")

    def is_disposable(self, path: str) -> bool:
        return bool(self._matching("disposable", path))

    def merge_rule(self, path: str) -> MergeRule | None:
        """The last rule of `[merge]` that covers `path`. None covers a policy file."""
        matching = self._matching("merge", path) if self.merge_rules else ()
        if not matching or self.is_policy(path):
            return None
        from taskfence.core.merge_rules import MergeRule

        pattern = max((pattern for _, pattern in matching), key=list(self.merge_rules).index)
        return MergeRule(pattern, *self.merge_rules[pattern])

    def borrower(self, path: str) -> Holding | None:
        loans = self._matching("loan", path)
        return self.holding(loans[-1][0]) if loans else None

    def read_only_skill(self, holder: str) -> str:
        return self._look_up(f"read-only:{holder}") or ""

    def role_of(self, email: str) -> str:
        return self._look_up(f"email:{email.strip().lower()}") or ""

    def _holdings(self, tasks: tuple[str, ...]) -> list[Holding]:
        return [holding for task in tasks if (holding := self.holding(task))]

    def _matching(self, kind: str, path: str) -> list[tuple[str, str]]:
        key = path_key(path, self.fold_case)
        segments = key.split("/")
        own = self._look_up(f"{kind}:{key}") if key else None
        candidates = self._anchored_down_to(kind, key.rpartition("/")[0]) + list(own or ())
        return [
            (task, pattern)
            for landmark, shape, task, pattern in candidates
            if landmark in key and shape_matches(shape, segments)
        ]

    def _anchored_down_to(self, kind: str, folder: str) -> list[Any]:
        """Kept, since a command may write thousands of files in few folders."""
        if (kind, folder) not in self._by_folder:
            found = (self._look_up(f"{kind}:{anchor}") for anchor in anchors_above(folder))
            self._by_folder[kind, folder] = [each for some in found for each in some or ()]
        return self._by_folder[kind, folder]

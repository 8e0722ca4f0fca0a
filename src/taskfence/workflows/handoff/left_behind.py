"""What a task's last owner left for the next."""

from dataclasses import dataclass

from taskfence.core.records import Note
from taskfence.core.tasks import Task
from taskfence.core.text import listed, printable
from taskfence.repo import branches, working_tree
from taskfence.repo.state import State
from taskfence.repo.worktree_contents import own_tips, unmerged_work
from taskfence.workflows.worktree.repair import last_known_path


@dataclass(frozen=True)
class LeftBehind:
    worktree: str | None
    lost_worktree: str | None
    paused: str | None
    uncommitted: list[str]
    unmerged_commits: list[str]
    notes: list[Note]

    def lines(self) -> list[str]:
        facts = {
            "Worktree": self.worktree,
            "Worktree moved or deleted by hand": self.lost_worktree,
            "Paused": self.paused,
            "Uncommitted": listed(self.uncommitted, 20),
            "Unmerged commits": listed(self.unmerged_commits, 10),
        }
        return [
            *(f"{label}: {value}" for label, value in facts.items() if value),
            *(printable(f"Note from {note['by']}: {note['text']}") for note in self.notes),
        ]


def left_behind(state: State, task: Task) -> LeftBehind:
    worktree = state.worktree_of(task)
    tips = [branches.tip_of(state, task), *(own_tips(worktree.git) if worktree else [])]
    return LeftBehind(
        worktree=worktree.root if worktree else None,
        lost_worktree=None if worktree else last_known_path(state, task) or None,
        paused=(worktree and working_tree.operation_in_progress(worktree)) or None,
        uncommitted=branches.uncommitted_work(state, task),
        unmerged_commits=unmerged_work(state.git, state.trunk, tips) if state.trunk else [],
        notes=task.record.get("notes", []),
    )

"""When each claim last showed a sign of life: a ledger event, a commit or a heartbeat."""

import time
from functools import cached_property

from taskfence.core import layout
from taskfence.core.tasks import Task
from taskfence.repo import objects, presence, storage
from taskfence.repo.state import State


class Staleness:
    def __init__(self, state: State) -> None:
        self._state = state
        self._beats = presence.last_beats(state.checkout)
        self._now = time.time()

    def is_stale(self, task: Task) -> bool:
        return (
            task.state == "claimed"
            and self._now - self.last_seen(task) > self._state.project.stale_after
        )

    def last_seen(self, task: Task) -> float:
        """Zero for a claim that a contract made before `stale_after`, and that never stirred."""
        return max(
            task.record.get("at", 0),
            self._beats.get(storage.file_name(task.owner), 0),
            self._branch_times.get(task.branch, 0),
            self._contract_time(task),
        )

    def _contract_time(self, task: Task) -> float:
        path = self._state.contracts.paths.get(task.id)
        if not path:
            return 0
        if root := self._state.sources.working_root:
            return (storage.signature(f"{root}/{path}") or (0,))[0] / 1e9
        return self._recent_contracts.get(path, 0)

    @cached_property
    def _branch_times(self) -> dict[str, float]:
        query = (
            "for-each-ref",
            "--sort=committerdate",
            "--format=%(refname) %(committerdate:unix)",
        )
        rows = self._state.git.run(*query, "refs/heads", "refs/remotes").text.splitlines()
        return {
            objects.branch_name(ref): float(when or 0)
            for ref, _, when in (row.partition(" ") for row in rows)
        }

    @cached_property
    def _recent_contracts(self) -> dict[str, float]:
        since = max(int(self._now - self._state.project.stale_after) - 1, 0)
        revisions = (
            "--first-parent",
            f"--max-age={since}",
            self._state.trunk,
            "--",
            layout.TASKS_FOLDER,
        )
        times: dict[str, float] = {}
        for when, paths in objects.paths_by_commit(self._state.git, "%ct", *revisions):
            times = dict.fromkeys(paths, float(when)) | times
        return times

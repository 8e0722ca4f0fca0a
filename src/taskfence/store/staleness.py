"""When each claim last showed a sign of life: a ledger event, a commit or a heartbeat."""

import time
from functools import cached_property, partial

from taskfence.core import layout, lifecycle
from taskfence.core.tasks import Task
from taskfence.git import commits, refs
from taskfence.store import code_key
from taskfence.store.record.conversations import Conversations
from taskfence.store.state import State
from taskfence.system import storage


class Staleness:
    def __init__(self, state: State) -> None:
        self._state = state
        self._conversations = Conversations.of(state.checkout, state.project.stale_after)
        self._beats = self._conversations.last_beats()
        self._last_seen: dict[str, float] = {}
        self._silent_since = time.time() - state.project.stale_after

    def is_stale(self, task: Task) -> bool:
        if task.state != "claimed":
            return False
        state = self._state
        return self.last_seen(task) < self._silent_since or (
            task.record.get("clone") == state.sources.clone
            and self._last_beat(task) > 0  # This spares most tasks a query.
            and self._conversations.has_left(task.owner)
        )

    def may_take_over(self, task: Task, asker: lifecycle.Asker) -> bool:
        asker = asker._replace(finds_it_abandoned=self._is_abandoned(task))
        return lifecycle.may(task, "take_over", asker, self._state.project)

    def _is_abandoned(self, task: Task) -> bool:
        """Stale, and made in this clone. The heartbeats of another machine are never seen here."""
        state = self._state
        if "clone" in task.record:
            made_here = task.record["clone"] == state.sources.clone
        else:
            made_here = not state.project.remote
        return made_here and self.is_stale(task)

    def last_seen(self, task: Task) -> float:
        """Zero if its only sign of life is a contract committed longer ago than `stale_after`."""
        if task.id not in self._last_seen:
            self._last_seen[task.id] = max(
                task.record.get("at", 0),
                self._last_beat(task),
                self._branch_times.get(task.branch, 0),
                self._contract_time(task),
            )
        return self._last_seen[task.id]

    def _last_beat(self, task: Task) -> float:
        return self._beats.get(task.owner, 0)

    def _contract_time(self, task: Task) -> float:
        path = self._state.contracts.paths.get(task.id)
        if not path:
            return 0
        if root := self._state.sources.working_root:
            return storage.changed_at(f"{root}/{path}") / 1e9
        return self._recent_contracts.get(path, 0)

    @cached_property
    def _branch_times(self) -> dict[str, float]:
        return refs.branch_times(self._state.git)

    @cached_property
    def _recent_contracts(self) -> dict[str, float]:
        """Git is asked from the full hour on, so that its answer serves again until the next."""
        state, since = self._state, self._silent_since
        hour = since // 3600 * 3600
        ask_git = partial(commits.last_changes, state.git, state.trunk, layout.TASKS_FOLDER, hour)
        found = code_key.cached(state.checkout, "contract-times", (state.trunk, hour), ask_git)
        return {path: at for path, at in found.items() if at >= since}

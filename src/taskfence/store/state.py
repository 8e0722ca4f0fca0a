"""Contracts and ledger at one moment, read in full. Commands use this; hooks use the cache."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from taskfence.clients import policy_files
from taskfence.core import layout, notices
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.contracts import Project
from taskfence.core.hints import Hint, taskfence
from taskfence.core.patterns.shapes import path_key
from taskfence.core.patterns.syntax import Kind, Tree
from taskfence.core.records import Records
from taskfence.core.tasks import Task, resolve_tasks
from taskfence.core.text import composed, did_you_mean
from taskfence.errors import TaskfenceError, broken_contracts
from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.store import code_key, installation, standing
from taskfence.store.contracts import owner_history
from taskfence.store.contracts.reader import (
    ContractFile,
    ContractReader,
    files_in_tree,
    files_on_disk,
)
from taskfence.store.ledger import events
from taskfence.store.ledger.version import Ledger
from taskfence.store.sources import Sources
from taskfence.store.table import DamagedTable, stored_table

if TYPE_CHECKING:
    from taskfence.core.gates.isolation import Candidate, IsolationGate

_EVENTS_IN_THE_NEWS = 200


class State:
    def __init__(
        self,
        checkout: Checkout,
        sources: Sources | None = None,
        files: dict[str, ContractFile] | None = None,
    ) -> None:
        """`files` stands in for the contracts in force, to see what a change to them would do."""
        self.checkout = checkout
        self.git = checkout.git
        self.sources = sources = sources or Sources(checkout)
        if not sources.has_project:
            raise no_project(checkout)
        self.ledger = Ledger(checkout, sources.ledger)
        reader = ContractReader(checkout)
        records = self.records["tasks"]
        flag_made = [task for task, record in records.items() if "terms" in record]
        self._stand_ins = files
        if files is None and sources.contracts_tree:
            self.contracts = reader.read_tree(sources.contracts_tree, flag_made)
        else:
            self.contracts = reader.read(self.files, flag_made)
        overriding = (
            owner_history.overriding(self.contracts, records) if sources.contracts_tree else {}
        )
        lapsed = owner_history.lapsed(checkout, sources.trunk, reader, overriding)
        self.tasks = resolve_tasks(self.contracts.tasks, self.contracts.done, records, lapsed)
        self.reads_history = bool(overriding)

    @property
    def project(self) -> Project:
        return self.contracts.project

    @property
    def records(self) -> Records:
        return self.ledger.records

    @property
    def trunk(self) -> str:
        return self.sources.trunk

    @cached_property
    def files(self) -> dict[str, ContractFile]:
        if self._stand_ins is not None:
            return self._stand_ins
        if self.sources.runs_on_defaults:
            return {}
        if self.sources.contracts_tree:
            return files_in_tree(self.checkout, self.sources.contracts_tree)
        return files_on_disk(self.sources.working_root, self.sources.working_files())

    @cached_property
    def table(self) -> dict[str, Any]:
        return compile_board(
            self.project,
            self.tasks,
            self.records,
            clone=self.sources.clone,
            fold_case=self.sources.fold_case,
            client_settings=policy_files(),
            problems=self.contracts.problems,
        )

    def news(self) -> dict[str, Any]:
        """The latest events as notices, by addressee, so that no hook has to read the ledger."""
        owners, project = {task.id: task.owner for task in self.tasks.values()}, self.project
        table: dict[str, Any] = {}
        for event in events.latest(self.git, self.sources.ledger, _EVENTS_IN_THE_NEWS):
            for name, notice in notices.of_event(
                event, owners, project.integrator, project.decider
            ):
                if notices.still_holds(notice, name, self.tasks, self.records):
                    key = f"{event['at']} {notice.subject}"
                    table.setdefault(f"news:{name}", []).append((key, event["at"], vars(notice)))
        return table

    @cached_property
    def board(self) -> Board:
        """The hooks' own, if that was compiled from the same commits."""
        is_committed = self._stand_ins is None and self.sources.contracts_tree
        stored = stored_table(self.checkout) if is_committed else None
        if not stored or stored.header["inputs"] != self.sources.inputs(self.reads_history):
            return Board(self.table.get)

        def look_up(key: str) -> Any:
            try:
                return stored.get(key)
            except DamagedTable:
                return self.table.get(key)

        return Board(look_up)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.sources.fold_case, self._kind_of)

    @cached_property
    def trunk_kinds(self) -> dict[str, Kind]:
        """Every path at the integration tip, by its key. A submodule counts as a file."""
        trunk, fold_case = self.trunk, self.sources.fold_case

        def listing() -> dict[str, Kind]:
            kinds = objects.kinds_of_paths(self.git, trunk) if trunk else {}
            return {path_key(path, fold_case): kind for path, kind in kinds.items()}

        return code_key.cached(self.checkout, "trunk-paths", (trunk, fold_case), listing)

    def trunk_has(self, pattern: str) -> bool:
        if path_key(pattern.rstrip("/"), self.sources.fold_case) in self.trunk_kinds:
            return True
        return any(map(self.tree.compile(pattern).matches, self.trunk_kinds))

    def isolation_gate(self, only_for: "Candidate | None" = None) -> "IsolationGate":
        """A gate for one claim leaves out its own task, and those that are nowhere near it."""
        from taskfence.core.gates.isolation import IsolationGate
        from taskfence.core.patterns.overlap import near

        tasks = list(self.tasks.values())
        if only_for:
            is_near = near(only_for.exclusive_paths, self.sources.fold_case)
            others = (task for task in tasks if task.id != only_for.id)
            tasks = [task for task in others if any(map(is_near, task.terms.exclusive_paths))]
        return IsolationGate.over(self.project, tasks, self.tree)

    def sound(self) -> "State":
        """This state, provided that every contract could be read."""
        if problems := self.contracts.problems:
            raise broken_contracts(problems)
        return self

    def task(self, task_id: str) -> Task:
        if task := self.tasks.get(composed(task_id)):
            return task
        raise TaskfenceError(
            f"there is no task {task_id}.{did_you_mean(task_id, self.tasks)}",
            Hint(
                "A contract counts once it is on the integration branch. To see all tasks",
                taskfence("status"),
            ),
        )

    def require_trunk(self) -> str:
        if self.trunk:
            return self.trunk
        raise TaskfenceError(
            f"the integration branch {self.sources.branch} has no commit yet.",
            Hint(
                "Make the first one",
                ["git", "add", layout.FOLDER],
                ["git", "commit", "-m", "Add taskfence"],
            ),
        )

    def worktree_of(self, task: Task) -> Checkout | None:
        return self.checkout.worktree(task.worktree_name(self.sources.clone))

    def _kind_of(self, key: str) -> Kind | None:
        if kind := self.trunk_kinds.get(key):
            return kind
        path = os.path.join(self.checkout.root, key)
        return "folder" if os.path.isdir(path) else "file" if os.path.exists(path) else None


def needs_init(checkout: Checkout, what: str) -> TaskfenceError:
    """For a clone that runs on the defaults."""
    if supplies_a_project(checkout):
        return TaskfenceError(
            f"{what} needs this repository's contracts, which are not in force in this clone.",
            Hint(f"They can name commands to run. If you trust {layout.FOLDER}", taskfence("init")),
        )
    return TaskfenceError(
        f"{what} needs a project, and this repository has none.",
        Hint("To set one up", taskfence("init")),
    )


def supplies_a_project(checkout: Checkout) -> bool:
    return os.path.lexists(f"{checkout.root}/{layout.PROJECT_FILE}")


def no_project(checkout: Checkout) -> TaskfenceError:
    if standing.standing_of(checkout) == standing.LEFT_ALONE:
        return TaskfenceError(
            f"{checkout.root} is not guarded, since {standing.why_left_alone(checkout)}.",
            Hint("To guard it again", way_back_on(checkout))
            if installation.is_switched_off(checkout)
            else "Change to your project's folder.",
        )
    ways = [Hint("To set one up", taskfence("init"))]
    if not installation.is_global():
        everywhere = Hint("To guard every repository without one", taskfence("init", "--global"))
        ways = [everywhere, Hint("Or, to set one up here", taskfence("init"))]
    return TaskfenceError(f"{checkout.root} has no taskfence project.", *ways)


def way_back_on(checkout: Checkout) -> tuple[str, ...]:
    """The command that undoes `uninstall`. `init` would also set up a clone that never had it."""
    if standing.standing_of(checkout) == standing.CONTRACTS:
        return taskfence("init")
    return "rm", f"{checkout.common_dir}/{installation.OFF}"

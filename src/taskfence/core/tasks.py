"""A task as it stands: its contract and its ledger record, read together."""

from collections.abc import Container, Mapping

from taskfence.core.contracts import Project, Terms
from taskfence.core.records import FlagTerms, State, TaskRecord
from taskfence.core.text import BLANK
from taskfence.core.value import Value

BRANCH_PREFIX = "task/"
# How a commit's message names a task: in a trailer, or in the subject of its integration.
TASK_TRAILER = "Task"
INTEGRATION_SUBJECT = "Integrate task "


class Task(Value):
    id: str
    terms: Terms
    committed: bool
    owner: str
    state: State
    record: TaskRecord
    in_done: bool = False

    @property
    def holds(self) -> bool:
        """Whether the task's paths are its owner's right now."""
        return self.state in ("claimed", "delivered")

    @property
    def ended(self) -> bool:
        return self.state in ("integrated", "superseded")

    @property
    def branch(self) -> str:
        return self.record.get("branch") or BRANCH_PREFIX + self.id

    @property
    def stacked_on(self) -> str:
        stack = self.record.get("stack")
        return stack["task"] if stack else ""

    def worktree_name(self, clone: str) -> str:
        binding = self.record.get("worktrees", {}).get(clone)
        return binding["name"] if binding else ""


def resolve_tasks(
    contracts: Mapping[str, Terms],
    done: Mapping[str, Terms],
    records: Mapping[str, TaskRecord],
    lapsed: Container[str] = (),
) -> dict[str, Task]:
    """`lapsed` names tasks whose `owner` key has changed and changed back since their record."""
    tasks = {}
    for task_id in sorted({*contracts, *done, *records}):
        record = records.get(task_id, {})
        terms = contracts.get(task_id) or done.get(task_id) or flag_terms(record)
        if terms is None:
            continue  # The integrator deleted the contract, and the task with it.
        overridden = overrides_owner(record, terms) and task_id not in lapsed
        owner = record["owner"] if overridden else terms.owner
        in_done = task_id in done and task_id not in contracts
        state = "integrated" if in_done else _live_state(record, owner)
        committed = task_id in contracts or task_id in done
        tasks[task_id] = Task(task_id, terms, committed, owner, state, record, in_done)
    return tasks


def stack_below(tasks: Mapping[str, Task], task: Task) -> list[Task]:
    """The task that this one is stacked on, the one that that is stacked on, and so on."""
    below: dict[str, Task] = {}
    while task.stacked_on in tasks and task.stacked_on not in below:
        task = below[task.stacked_on] = tasks[task.stacked_on]
    return list(below.values())


def goes_after(tasks: Mapping[str, Task], task: Task) -> list[Task]:
    """The tasks whose commits its branch may be built on: its stack, and its prerequisites."""
    names = [*(each.id for each in stack_below(tasks, task)), *task.terms.depends_on]
    return [tasks[name] for name in dict.fromkeys(names) if name in tasks and name != task.id]


def as_flags(terms: Terms) -> FlagTerms:
    return FlagTerms(
        exclusive_paths=list(terms.exclusive_paths),
        acceptance=list(terms.acceptance),
        stop_conditions=list(terms.stop_conditions),
        experiment=terms.experiment,
    )


def flag_terms(record: TaskRecord) -> Terms | None:
    flags = record.get("terms")
    if flags is None:
        return None
    return Terms(
        exclusive_paths=tuple(flags["exclusive_paths"]),
        acceptance=tuple(flags["acceptance"]),
        stop_conditions=tuple(flags["stop_conditions"]),
        experiment=flags["experiment"],
    )


def overrides_owner(record: TaskRecord, terms: Terms) -> bool:
    """The ledger's word on the owner stands while the contract says what it said then."""
    return "owner" in record and record.get("contract_owner", "") == terms.owner


def _live_state(record: TaskRecord, owner: str) -> State:
    recorded = record.get("state", "open")
    if recorded in ("integrated", "superseded"):
        return recorded
    if not owner:
        return "open"
    return "delivered" if recorded == "delivered" and record.get("owner") == owner else "claimed"


def claim_words(project: Project, task_id: str, path: str) -> tuple[str, ...]:
    """The least that `claim` needs to make a task, with blanks for what has no default."""
    flags = {"acceptance": "--accept", "stop_conditions": "--stop"}
    lacking = [flag for key, flag in flags.items() if not project.defaults.get(key)]
    return ("claim", task_id, "--path", path, *(word for flag in lacking for word in (flag, BLANK)))

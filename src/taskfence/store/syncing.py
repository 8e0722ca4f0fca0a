"""Bringing this clone's ledger level with the remote's, without losing a claim in silence."""

from collections.abc import Sequence

from taskfence.core import lifecycle
from taskfence.core.gates.isolation import Candidate, IsolationGate
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reconciling import adopt_changes
from taskfence.core.tasks import BRANCH_PREFIX, Task, resolve_tasks
from taskfence.core.text import listed
from taskfence.core.value import Value
from taskfence.errors import TaskfenceError
from taskfence.git import objects, refs
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.events import Event
from taskfence.store.ledger.remote import Remote
from taskfence.store.ledger.version import Ledger
from taskfence.store.sources import LEDGER_REF
from taskfence.store.state import State

_RESTORE = taskfence("sync", "--restore")


class Synced(Value):
    """`lost` names the claims that yielded to earlier ones when two ledgers were joined.

    `may_be_deleted` is for a remote that has no ledger, though the project has had tasks.
    """

    how: str
    lost: Sequence[str] = ()
    may_be_deleted: bool = False

    @property
    def hints(self) -> list[Hint]:
        restore = Hint("If the remote had a ledger, run this in a clone that has seen it", _RESTORE)
        return [restore] if self.may_be_deleted else []

    @property
    def warning(self) -> str:
        if self.may_be_deleted:
            return "the remote has no ledger, though this project has had tasks."
        if self.lost:
            return (
                f"a claim on {listed(self.lost)} clashed with one that had reached the remote "
                "earlier, and has yielded to it. Branches and files are untouched."
            )
        return ""


def catch_up(state: State, remote: Remote, restore: bool = False) -> Synced | None:
    """Fetch the ledger and the integration branch. None means a race was lost: try again."""
    ours = state.ledger
    theirs = remote.fetch(LEDGER_REF, f"refs/heads/{state.sources.branch}").get(LEDGER_REF, "")
    may_be_deleted = not theirs and _has_had_tasks(state, remote)
    synced = Synced("current" if theirs else "empty", may_be_deleted=may_be_deleted)
    if theirs != ours.head:
        base = objects.merge_base(state.git, ours.head, theirs) if ours.head and theirs else ""
        if base == ours.head:
            Ledger(state.checkout, theirs)  # Never adopt a ledger that cannot be read.
            synced, head = Synced("fetched"), theirs
        elif ours.was_shared and not restore:
            raise _went_back(remote, "rewound or replaced" if theirs else "deleted")
        else:
            synced, head = _join(state, theirs, base)
            if not remote.swap_ledger(theirs, head):
                return None
        if not ledger_ref.swap(state.checkout, ours.head, head):
            return None
    remote.note_contact()
    return synced


def _has_had_tasks(state: State, remote: Remote) -> bool:
    """All that a clone with no ledger can see of one that was deleted."""
    pushed = remote.tracking_ref(refs.HEADS + BRANCH_PREFIX)
    return bool(state.contracts.done or refs.branches(state.git, pushed))


def _join(state: State, theirs: str, base: str) -> tuple[Synced, str]:
    """One ledger from both, with both as its parents, so that no event is lost.

    The side that was on the remote first is the senior, and wins a clash.
    """
    ours, restoring = state.ledger.head, state.ledger.was_shared
    senior, junior = (
        Ledger(state.checkout, head) for head in ((ours, theirs) if restoring else (theirs, ours))
    )
    common = Ledger(state.checkout, base)
    adopted = set(adopt_changes(senior.sections, junior.sections, common.sections))
    joined, wanted = _tasks(state, senior), _tasks(state, junior)
    standing = (task for task in joined.values() if task.id not in adopted)
    gate = IsolationGate.over(state.project, standing, state.tree)
    earlier = common.records["tasks"]
    lost = []
    for task in wanted.values():
        if not task.holds or not task.record.get("owner") or task.record == earlier.get(task.id):
            continue
        if task.id in adopted and any(gate.clashes(Candidate.of(task.id, task.owner, task.terms))):
            lifecycle.write_transition(senior.records["tasks"][task.id], task, "yield")
            lost.append(task.id)
        elif task.id not in joined or joined[task.id].owner != task.owner:
            lost.append(task.id)
    how = "restored" if restoring else "carried_over"
    event = Event(how, "", details={"lost": lost})
    return Synced(how, lost), senior.commit([event], shared=True, other_parent=junior.head)


def _tasks(state: State, ledger: Ledger) -> dict[str, Task]:
    return resolve_tasks(state.contracts.tasks, state.contracts.done, ledger.records["tasks"])


def _went_back(remote: Remote, how: str) -> TaskfenceError:
    return TaskfenceError(
        f"the ledger on {remote.name} was {how}: it lacks events that this clone has seen there. "
        "Claims still hold here.",
        Hint(
            "To restore it from this clone, keeping what is new there",
            _RESTORE,
        ),
    )

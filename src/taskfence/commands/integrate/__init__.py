"""`integrate`: deliveries go into the integration branch together, validated, or not at all.

The branch moves before the ledger says so. Its `done/` files end the claims by themselves, so a
run that is killed in between leaves nothing wrong, and the next run completes the record.
"""

import time
from contextlib import ExitStack

from taskfence.commands.integrate.assembly import Assembly
from taskfence.core import lifecycle
from taskfence.core.gates.handoff import INTEGRATED
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.core.reasons.deliveries import MustWait
from taskfence.core.records import Evidence, Integration, SentBack
from taskfence.core.tasks import Task
from taskfence.core.text import listed, paragraphs, printable
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git import objects
from taskfence.git.fast_forward import LocalBranch, Moved
from taskfence.git.remote import RefMove
from taskfence.git.tree_builder import tree_builder
from taskfence.guards.git.ranges import Branch
from taskfence.merging import trunk_hold
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.remote import BranchDeclined, Remote
from taskfence.store.state import State
from taskfence.store.transactions import Draft, latest, remote_of, transact
from taskfence.system import storage
from taskfence.tasks import branches, checks, proposals, record_changes, stacks
from taskfence.tasks.context import Context, decide_argv
from taskfence.tasks.deliveries import (
    branch_refusal,
    describe_superseded,
    ended_refusal,
    keep_output,
    loose_ends,
    require_nothing_later,
)
from taskfence.tasks.requests import requested_patches

_MOST_ATTEMPTS = 8
_ATTEMPTS_BEFORE_HOLDING = 2


def integrate(context: Context, task_ids: tuple[str, ...], to: str | None = None) -> Outcome:
    """With `to`, the result goes on that branch, and the integration branch stays."""
    context.require_integrator("integrate")
    ledger_ref.require_writable(context.checkout)
    lock = context.checkout.local("integrate.lock")
    with storage.Lock(lock, wait=False) as turn:
        if turn.busy:
            context.progress("Waiting for another integration in this clone to end.")
    with storage.Lock(lock), ExitStack() as hold:
        for attempt in range(_MOST_ATTEMPTS):
            if attempt == _ATTEMPTS_BEFORE_HOLDING:
                branch = context.guarded.cache.branch
                context.progress(f"Commits to {branch} in this clone now wait for this to end.")
                hold.enter_context(trunk_hold.holding(context.checkout, branch))
            try:
                integration = _Attempt(context, task_ids)
                return integration.run() if to is None else integration.propose(to)
            except BranchDeclined as error:
                purpose = "If the branch is protected, put the result on one for a pull request"
                hint = Hint(purpose, proposals.propose_argv(task_ids))
                raise TaskfenceError(error.cause, error.hint, hint) from None
            except Moved:
                context.progress("The branch or a delivery moved meanwhile; starting again.")
    raise TaskfenceError("the integration branch kept moving.", "Nothing was changed. Try again.")


class _Attempt:
    """One integration, built on the tip as it was when the attempt began."""

    def __init__(self, context: Context, task_ids: tuple[str, ...]) -> None:
        self._context = context
        self._state = state = latest(context.checkout)
        self._commit = state.require_trunk()
        self._remote = remote_of(state)
        self._tasks = stacks.in_order(state, list(map(state.task, task_ids)))
        self._to_merge = [task for task in self._tasks if not branches.trunk_contains(state, task)]
        self._evidence: Evidence | None = None

    @property
    def _adds_commits(self) -> bool:
        return self._commit != self._state.trunk

    def run(self) -> Outcome:
        assembly = self._build(lands=True)
        superseded = transact(self._state.checkout, self._land)
        self._catch_up_local_branch()
        hints = list(loose_ends(self._context, self._state, self._tasks))
        data = self._data(assembly) | {"superseded": superseded}
        return Outcome(INTEGRATED, self._summary(superseded), data, hints)

    def propose(self, branch: str) -> Outcome:
        state, ids = self._state, listed([task.id for task in self._tasks])
        proposals.require_free(state, self._tasks, branch)
        assembly = self._build(lands=False)
        data = self._data(assembly) | {"superseded": [], "branch": None}
        if not self._adds_commits:
            return Outcome(INTEGRATED, f"{state.sources.branch} has all of {ids} already.", data)
        hints = proposals.propose(self._context, state, self._tasks, branch, self._commit)
        text = paragraphs(
            f"Branch {branch} has {ids} at {self._commit[:12]}, for a pull request. "
            f"{state.sources.branch} has not moved.",
            self._validation(),
        )
        return Outcome("proposed", text, data | {"branch": branch}, hints)

    def _build(self, lands: bool) -> Assembly:
        if self._remote:
            self._remote.fetch(*(f"refs/heads/{task.branch}" for task in self._tasks))
        for task in self._tasks:
            if task not in self._to_merge:
                require_nothing_later(self._context, self._state, task)
        try:
            _require_ready(self._state, self._to_merge, self._context.here)
            assembly = self._assemble(lands)
            self._commit = assembly.commit
            if self._adds_commits and lands:
                self._local_trunk().require_room(self._commit)  # Before the slow validation.
            if self._adds_commits or not all(map(_is_recorded, self._tasks)):
                self._validate()
        except Refused as refusal:
            self._send_back(refusal)
            raise
        return assembly

    def _data(self, assembly: Assembly) -> dict[str, object]:
        return {
            "tasks": [task.id for task in self._tasks],
            "commit": self._commit,
            "evidence": self._evidence,
            "patches": assembly.applied,
        }

    def _assemble(self, lands: bool) -> Assembly:
        with tree_builder(self._state.git) as builder:
            assembly = Assembly(self._context, self._state, builder)
            for task in self._tasks:
                if task in self._to_merge:
                    assembly.add_delivery(task)
                else:
                    assembly.add_leftovers(task, end_contract=not lands)
        return assembly

    def _validate(self) -> None:
        state = self._state
        self._evidence = evidence = checks.validate(state, self._commit, self._context.progress)
        if (
            evidence
            and self._adds_commits
            and (failure := checks.first_failure(evidence["checks"]))
        ):
            again = [taskfence("deliver", task.id) for task in self._to_merge]
            raise refused(
                checks.ValidationFailed(evidence, failure, [task.id for task in self._tasks]),
                Hint("Its owner mends the work, then", *again) if again else None,
                Hint(f"To see whether {state.sources.branch} fails alone", taskfence("validate")),
            )

    def _send_back(self, refusal: Refused) -> None:
        """Records a refusal that owners must act on, so that their briefs show it."""
        tasks = [task for task in self._to_merge if _is_for_the_owner(refusal, task)]
        by, reason = self._context.name, refusal.reasons[0]
        text, output = refusal.reason.text, refusal.reason.output

        def decide(draft: Draft) -> None:
            for task in tasks:
                record = draft.state.records["tasks"].get(task.id, {})
                if record.get("package") != task.record["package"]:
                    continue  # It was delivered again.
                if "sent_back" not in record or record["sent_back"]["text"] != text:
                    record["sent_back"] = SentBack(by=by, reason=reason, text=text, at=time.time())
                    draft.record("send_back", by, task.id, reason=reason, text=text)
                    if moves := refusal.details.get("renumber"):
                        record["sent_back"]["renumber"] = moves
                if output:
                    keep_output(draft.state, task.id, record["sent_back"], output)

        try:
            if tasks:
                transact(self._state.checkout, decide)
        except TaskfenceError as error:
            self._context.progress(f"The ledger does not record this refusal: {error.cause}")

    def _land(self, draft: Draft) -> list[str]:
        """Moves the branch and records it. Returns the rivals that this supersedes."""
        state = draft.state
        if not objects.is_ancestor(state.git, self._commit, state.trunk):
            self._require_same_inputs(state)
            self._move_branch(draft)
        tasks = [state.task(task.id) for task in self._tasks]
        unrecorded = [task for task in tasks if not _is_recorded(task)]
        superseded = []
        for task in unrecorded:
            self._context.require(state, task, "integrate")
            superseded += record_changes.mark_integrated(draft, task, self._integration_of(task))
        answered = self._close_patch_requests(state)
        if unrecorded or answered:
            if self._evidence:
                checks.keep_evidence(state, self._evidence, newest=self._commit)
            ids = [task.id for task in tasks]
            details = {"tasks": ids, "commit": self._commit, "superseded": superseded}
            draft.record("integrate", self._context.name, ids[0], **details)
        return superseded

    def _require_same_inputs(self, now: State) -> None:
        """Validation takes time, so all that the result rests on is looked at once more."""
        if _inputs(now, self._tasks) != _inputs(self._state, self._tasks):
            raise Moved
        _require_ready(now, [now.task(task.id) for task in self._to_merge], self._context.here)

    def _move_branch(self, draft: Draft) -> None:
        if self._remote:
            self._local_trunk().require_room(self._commit)
            draft.pushes.append(self._push_of_trunk(self._remote))
        else:
            ledger_ref.require_unlocked(self._state.checkout)
            self._local_trunk().advance(self._commit)

    def _push_of_trunk(self, remote: Remote) -> RefMove:
        state, branch = self._state, self._state.sources.branch
        ref = f"refs/heads/{branch}"
        theirs = remote.fetch(ref).get(ref, "")
        if not theirs or objects.is_ancestor(state.git, theirs, self._commit):
            return RefMove(ref, theirs, self._commit)
        if State(state.checkout).trunk != state.trunk:
            raise Moved
        root, switch = branches.trunk_checkout(state)
        pull = ("git", "-C", root, "pull", "--no-rebase", "--no-edit", remote.name, branch)
        text = f"{branch} here and on {remote.name} have diverged."
        raise refused(
            Reason("trunk_diverged", text, "state_conflict"),
            Hint("Join them, then integrate again", *switch, pull),
        )

    def _integration_of(self, task: Task) -> Integration:
        package = task.record.get("package")
        base, work = (package["base"], package["tip"]) if package else ("", "")
        return Integration(how="integrate", work=work, base=base, commit=self._commit)

    def _close_patch_requests(self, now: State) -> list[str]:
        """A request that was made afresh during the validation is not answered by it."""
        requests = now.records["requests"]
        answered = [
            key
            for task in self._tasks
            for key, request in requested_patches(self._state, task).items()
            if requests.get(key) == request
        ]
        for key in answered:
            del requests[key]
        return answered

    def _catch_up_local_branch(self) -> None:
        """With a remote the integration has already happened there, whatever happens here."""
        try:
            self._local_trunk().advance(self._commit)
        except (Moved, Refused, TaskfenceError) as obstacle:
            branch = self._state.sources.branch
            self._context.progress(f"The local {branch} could not follow; pull it when you can.")
            for line in str(obstacle).splitlines():
                self._context.progress(line)

    def _local_trunk(self) -> LocalBranch:
        sources = self._state.sources
        return LocalBranch(self._state.checkout, sources.branch, sources.trunk_tips)

    def _validation(self) -> str:
        if self._evidence:
            return "Validation passed." if self._evidence["passed"] else "Validation fails."
        if self._adds_commits:
            return "Not validated: the project has no `validate` commands."
        return ""

    def _summary(self, superseded: list[str]) -> str:
        state = self._state
        how = "Integrated" if self._adds_commits else "Integrated already"
        ids = listed([task.id for task in self._tasks])
        return paragraphs(
            f"{how}: {ids}. {state.sources.branch} is at {self._commit[:12]}.",
            self._validation(),
            *describe_superseded(state, superseded),
        )


def _require_ready(state: State, tasks: list[Task], here: str) -> None:
    """Refuses unless these deliveries may be integrated together."""
    for task in tasks:
        if escalation := task.record.get("escalation"):
            answer = Hint(f"{state.project.decider} answers with", decide_argv(task.id))
            text = f"task {task.id} waits for a decision: {printable(escalation['text'])}"
            reason = MustWait("escalation_open", text, "human_decision_required", {"task": task.id})
            raise refused(reason, answer)
        group = task.terms.experiment
        rivals = [each.id for each in tasks if group and each.terms.experiment == group]
        if len(rivals) > 1:
            choose = Hint("Choose one, such as", taskfence("integrate", task.id))
            text = f"{listed(rivals)} are rivals in the experiment {group}."
            reason = MustWait("rival_experiments", text, "state_conflict", {"task": task.id})
            raise refused(reason, choose)
        if refusal := _rework_refusal(state, task, here):
            raise refused(refusal.reason.restated("needs_rework", task=task.id), *refusal.hints)
        if refusal := stacks.order_refusal(state, task, tasks):
            raise refusal


def _rework_refusal(state: State, task: Task, here: str) -> Refused | None:
    if task.ended:
        return ended_refusal(state, task)
    owner = task.owner or "Whoever claims it"
    deliver = Hint(f"{owner} delivers with", taskfence("deliver", task.id))
    if not lifecycle.is_possible(task, "integrate"):
        return refused(Reason("not_delivered", f"task {task.id} is not delivered."), deliver)
    delivered = branches.delivered_tip(state, task)
    if not delivered:
        text = (
            f"task {task.id} was delivered at a commit that this clone lacks. "
            "It must be pushed, or delivered again."
        )
        return refused(Reason("moved_since_delivery", text), deliver)
    if _has_moved(state, task, delivered):
        text = f"task {task.id} has moved since its delivery."
        return refused(Reason("moved_since_delivery", text), deliver)
    return branch_refusal(state, task, Branch(state, state.trunk, delivered), "integrate", here)


def _has_moved(state: State, task: Task, delivered: str) -> bool:
    if tip := branches.tip_of(state, task):
        return tip != delivered
    works_on_trunk = objects.is_ancestor(state.git, delivered, state.trunk)
    return works_on_trunk and bool(branches.own_changes(state, task, delivered, state.trunk))


def _is_for_the_owner(refusal: Refused, task: Task) -> bool:
    """Whether this task's delivery is at fault, and not the integrator's checkout or choice."""
    if isinstance(refusal.reason, checks.ValidationFailed):
        return True
    if isinstance(refusal.reason, MustWait):
        return False
    return task.state == "delivered" and refusal.details.get("task") == task.id


def _is_recorded(task: Task) -> bool:
    return task.record.get("state") == "integrated"


def _inputs(state: State, tasks: list[Task]) -> object:
    """All that an assembly is made from."""
    packages = [state.records["tasks"].get(task.id, {}).get("package") for task in tasks]
    patches = [requested_patches(state, task) for task in tasks]
    return state.trunk, packages, patches, state.records["loans"]

"""`integrate`: deliveries go into the integration branch together, validated, or not at all.

The branch moves before the ledger says so. Its `done/` files end the claims by themselves, so a
run that is killed in between leaves nothing wrong, and the next run completes the record.
"""

from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.handoff import INTEGRATED
from taskfence.core.records import Evidence, Integration
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.guards.ranges import Branch
from taskfence.repo import branches, ledger_ref, objects, storage
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, latest, remote_of, transact
from taskfence.repo.trunk import LocalTrunk, Moved
from taskfence.workflows import custody, validate
from taskfence.workflows.assembly import Assembly, assemble, requested_patches
from taskfence.workflows.context import Context, Outcome, paragraphs
from taskfence.workflows.deliver import out_of_bounds
from taskfence.workflows.ownership_changes import decide_command

_MOST_ATTEMPTS = 8


def integrate(context: Context, task_ids: tuple[str, ...]) -> Outcome:
    context.require_integrator("integrate")
    ledger_ref.require_writable(context.checkout)
    with storage.Lock(context.checkout.local("integrate.lock")):
        for _attempt in range(_MOST_ATTEMPTS):
            try:
                return _Attempt(context, tuple(dict.fromkeys(task_ids))).run()
            except Moved:
                context.progress(
                    "The integration branch moved meanwhile; starting again from its tip."
                )
    raise TaskfenceError("the integration branch kept moving.", "Nothing was changed. Try again.")


class _Attempt:
    def __init__(self, context: Context, task_ids: tuple[str, ...]) -> None:
        self._context = context
        self._state = state = latest(context.checkout)
        state.require_trunk()
        self._tasks = [state.task(task_id) for task_id in task_ids]
        self._new = [task for task in self._tasks if not _has_landed(state, task)]
        self._unrecorded = [
            task for task in self._tasks if task.record.get("state") != "integrated"
        ]
        self._remote = remote_of(state)

    def run(self) -> Outcome:
        state, progress = self._state, self._context.progress
        if self._remote and self._new:
            self._remote.fetch(*(f"refs/heads/{task.branch}" for task in self._new))
        _recheck(state, self._new)
        assembly, evidence = assemble(state, self._new, progress), None
        trunk = LocalTrunk(state.checkout, state.sources.branch)
        trunk.require_room(assembly.commit)
        if self._unrecorded:
            evidence = validate.gather_evidence(state, assembly.commit, progress)
        if evidence and self._new:
            validate.require_passed(
                evidence, "Nothing was changed. The owner mends it, and delivers again."
            )
        superseded = transact(state.checkout, lambda draft: self._land(draft, assembly, evidence))
        self._catch_up_local_branch(assembly.commit)
        return self._outcome(assembly, evidence, superseded)

    def _land(self, draft: Draft, assembly: Assembly, evidence: Evidence | None) -> list[str]:
        state = draft.state
        if not objects.is_ancestor(state.git, assembly.commit, state.trunk):
            self._move_branch(draft, assembly)
        superseded = []
        for earlier in self._unrecorded:
            task = state.task(earlier.id)
            package = task.record.get("package")
            base, work = (package["base"], package["tip"]) if package else ("", "")
            superseded += custody.mark_integrated(
                draft,
                task,
                Integration(how="integrate", work=work, base=base, commit=assembly.commit),
            )
            for key in requested_patches(state, task):
                del state.records["requests"][key]
        if evidence:
            state.records["evidence"][validate.SCOPE] = evidence
        if ids := [task.id for task in self._unrecorded]:
            draft.record(
                "integrate",
                self._context.name,
                ids[0],
                tasks=ids,
                commit=assembly.commit,
                superseded=superseded,
            )
        return superseded

    def _move_branch(self, draft: Draft, assembly: Assembly) -> None:
        """Validation takes time, so all that the result rests on is looked at once more."""
        state = draft.state
        tasks = [state.task(task.id) for task in self._new]
        patches = {
            key: each for task in tasks for key, each in requested_patches(state, task).items()
        }
        packages = [task.record.get("package") for task in tasks]
        if (
            state.trunk != self._state.trunk
            or patches != assembly.applied
            or packages != [task.record["package"] for task in self._new]
        ):
            raise Moved
        _recheck(state, tasks)
        trunk = LocalTrunk(state.checkout, state.sources.branch)
        if self._remote is None:
            trunk.advance(assembly.commit)
            return
        trunk.require_room(assembly.commit)
        ref = f"refs/heads/{state.sources.branch}"
        theirs = self._remote.fetch(ref).get(ref, "")
        if theirs and not objects.is_ancestor(state.git, theirs, assembly.commit):
            if State(state.checkout).trunk != state.trunk:
                raise Moved
            pull = command("git", "pull", "--no-rebase", self._remote.name, state.sources.branch)
            message = f"{state.sources.branch} here and on {self._remote.name} have diverged.\n"
            raise Refused(
                message + step("Join them, then integrate again", pull),
                "trunk_diverged",
                status="state_conflict",
            )
        draft.pushes.append((ref, theirs, assembly.commit))

    def _catch_up_local_branch(self, commit: str) -> None:
        """With a remote the integration has already happened there, whatever happens here."""
        state = self._state
        try:
            LocalTrunk(state.checkout, state.sources.branch).advance(commit)
        except (Moved, Refused, TaskfenceError):
            self._context.progress(
                f"The local {state.sources.branch} could not follow; pull it when you can."
            )

    def _outcome(
        self, assembly: Assembly, evidence: Evidence | None, superseded: list[str]
    ) -> Outcome:
        state, ids = self._state, [task.id for task in self._tasks]
        how = "Integrated" if self._new else "Integrated already"
        lines = [f"{how}: {listed(ids)}. {state.sources.branch} is at {assembly.commit[:12]}."]
        if self._new:
            lines.append(
                "Validation passed."
                if evidence
                else "Not validated: the project has no `validate` commands."
            )
        if superseded:
            lines.append(f"Superseded, with their worktrees kept: {listed(superseded)}.")
        if waiting := [
            each["path"]
            for key, each in state.records["requests"].items()
            if each["task"] in ids and key not in assembly.applied
        ]:
            lines.append(f"Still requested, with no patch to apply: {listed(waiting)}.")
        if tidy := [
            command("taskfence", "finish", task.id)
            for task in self._tasks
            if state.worktree_of(task)
        ]:
            lines.append(step("To remove what is no longer needed", *tidy))
        data = {
            "tasks": ids,
            "commit": assembly.commit,
            "evidence": evidence,
            "superseded": superseded,
        }
        return Outcome(
            INTEGRATED, paragraphs(*lines), data | {"patches": list(assembly.applied.values())}
        )


def _has_landed(state: State, task: Task) -> bool:
    return task.state == "integrated" and branches.trunk_contains(state, task)


def _recheck(state: State, tasks: list[Task]) -> None:
    groups = [task.terms.experiment for task in tasks if task.terms.experiment]
    for task in tasks:
        if escalation := task.record.get("escalation"):
            answer = step(f"{state.project.decider} answers with", decide_command(task.id))
            message = f"task {task.id} waits for a decision: {escalation['text']}\n{answer}"
            raise Refused(
                message, "escalation_open", status="human_decision_required", task=task.id
            )
        if groups.count(task.terms.experiment) > 1:
            choose = step("Choose one", command("taskfence", "integrate", task.id))
            message = f"these tasks are rivals in the experiment {task.terms.experiment}.\n{choose}"
            raise Refused(message, "rival_experiments", status="state_conflict", task=task.id)
        if refusal := _needs_rework(state, task):
            refusal.status = "needs_rework"
            refusal.details["task"] = task.id
            raise refusal


def _needs_rework(state: State, task: Task) -> Refused | None:
    again = step(
        f"{task.owner or 'Its owner'} delivers with", command("taskfence", "deliver", task.id)
    )
    if task.ended:
        look = step("To see its records", command("taskfence", "recover", task.id))
        return Refused(
            f"task {task.id} has ended, and its work is not on the branch.\n{look}", "task_ended"
        )
    if task.state != "delivered":
        return Refused(f"task {task.id} is not delivered.\n{again}", "not_delivered")
    delivered, tip = task.record["package"]["tip"], branches.tip_of(state, task)
    if not objects.commit_id(state.git, delivered) or tip not in ("", delivered):
        return Refused(
            f"task {task.id} has moved since its delivery.\n{again}", "moved_since_delivery"
        )
    return out_of_bounds(state, task, Branch(state, state.trunk, delivered), "integrate")

"""`claim`: taking a task, or making one from flags."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from taskfence.core.actor import name_for_claim
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.isolation import Candidate, Verdict
from taskfence.core.overlap import lies_within
from taskfence.core.records import FlagTerms, Former, Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, composed, duration, listed, step
from taskfence.guards.isolation_text import why_not_claimable
from taskfence.repo import objects, presence
from taskfence.repo.staleness import Staleness
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, transact
from taskfence.workflows import custody
from taskfence.workflows.context import Context, Outcome, paragraphs, require_live
from taskfence.workflows.flag_tasks import Flags, complete_claim_command, task_with_flags
from taskfence.workflows.install.worktree import equip
from taskfence.workflows.recover import require_prerequisites
from taskfence.workflows.requests import request_key


def claim(context: Context, task_id: str, flags: Flags) -> Outcome:
    def decide(draft: Draft) -> tuple[Claim, bool]:
        claim = Claim(context, draft.state, task_id, flags)
        claim.write(draft)
        return claim, _adopt_worktree(draft, claim.task, context)

    with naming_undone_on_failure(context):
        made, adopted = transact(context.checkout, decide)
    made.bind_conversation()
    notes = equip(context.checkout, context.checkout) if adopted else []
    task, verdict = made.task, made.verdict
    if adopted:
        notes.insert(0, f"This worktree, {context.checkout.root}, is now the task's.")
    elif worktree := made.state.worktree_of(task):
        notes.append(step("Its worktree is ready. To work there", command("cd", worktree.root)))
    else:
        notes.append(step("For a worktree of its own", command("taskfence", "start", task.id)))
    if task.committed and flags.set_terms:
        notes.insert(0, "Its committed contract decides, so the flags were not used.")
    if requested := task.terms.requested_shared_writes:
        notes.insert(
            0, f"{listed(requested)}: shared, so requested from {made.state.project.integrator}."
        )
    text = paragraphs(
        f"{made.owner} holds task {task.id}: {listed(task.terms.exclusive_paths)}", *notes
    )
    return Outcome(verdict.status, text, verdict.as_json() | {"task": task.id, "owner": made.owner})


class Claim:
    """A claim that the rules allow: making one raises `Refused` otherwise."""

    def __init__(self, context: Context, state: State, task_id: str, flags: Flags) -> None:
        self._context, self.state, self._flags = context, state, flags
        self.task = task_with_flags(context, state, composed(task_id), flags)
        self.owner = self._claimant()
        require_live(self.task)
        self._how_taken = self._right_to_take()
        self.verdict = self._isolation()
        if not self.task.committed and flags.paths:
            self._require_right_to_paths()
        require_prerequisites(state, self.task)

    def write(self, draft: Draft) -> None:
        task, known = self.task, self.state.tasks.get(self.task.id)
        if (
            known
            and known.terms == task.terms
            and task.record.get("owner") == task.owner == self.owner
            and task.record.get("clone") == draft.clone
        ):
            return
        record = custody.set_owner(draft, task, self.owner)
        if self._how_taken:
            record["former"] = self._how_taken
        if not task.committed:
            record["terms"] = FlagTerms(
                exclusive_paths=list(task.terms.exclusive_paths),
                acceptance=list(task.terms.acceptance),
                stop_conditions=list(task.terms.stop_conditions),
                experiment=task.terms.experiment,
            )
        for path in task.terms.requested_shared_writes:
            request = Request(
                path=path, by=self.owner, task=task.id, why="named in the contract", at=time.time()
            )
            draft.state.records["requests"].setdefault(request_key(request), request)
        details = {"from": task.owner, "how": self._how_taken["how"]} if self._how_taken else {}
        draft.record(
            "claim", self.owner, task.id, paths=list(task.terms.exclusive_paths), **details
        )

    def bind_conversation(self) -> None:
        """The tool hook has done this, unless it never saw the command."""
        actor = self._context.actor
        if actor.conversation and not actor.name:
            presence.bind(self.state.checkout, actor.conversation, self.owner)
        presence.beat(self.state.checkout, self.owner, actor.conversation)

    def _claimant(self) -> str:
        actor, board = self._context.actor, self.state.board
        if actor.name or not actor.conversation:
            return self._context.name
        holding = board.holding(self.task.id)
        assignee = holding.assignee if holding and not self._flags.take_over else ""
        taken = presence.is_taken(
            self.state.checkout, assignee, actor.conversation, board.stale_after
        )
        return name_for_claim(actor.conversation, assignee, taken)

    def _right_to_take(self) -> Former | None:
        task, state = self.task, self.state
        if not task.holds or task.owner == self.owner or not self.owner:
            return None
        if task.record.get("offered_to") == self.owner:
            return Former(owner=task.owner, how="handed over")
        stale = Staleness(state).is_stale(task)
        made_here = (
            task.record.get("clone", None if state.project.remote else state.sources.clone)
            == state.sources.clone
        )
        may_take = self._context.actor.is_integrator or (stale and made_here)
        if self._flags.take_over and may_take:
            return Former(owner=task.owner, how="taken over")
        if may_take:
            way = step(
                "To take it over, with its worktree and work",
                command("taskfence", "claim", task.id, "--take-over"),
            )
        else:
            why = (
                "was made on another machine"
                if stale
                else f"has not been silent for {duration(state.project.stale_after)}"
            )
            way = f"That claim {why}, so only the integrator can take it over.\n" + step(
                f"{task.owner} or {state.project.integrator} can offer it to you",
                command("taskfence", "handover", task.id, "--to", self.owner),
            )
        rival = Candidate.of(task.id, task.owner, task.terms)
        verdict = Verdict("blocked", reasons=["exclusive_path_already_claimed"], rival=rival)
        raise _blocked(
            verdict,
            f"task {task.id} belongs to {task.owner}{', and is stale' if stale else ''}.\n{way}",
        )

    def _isolation(self) -> Verdict:
        task = self.task
        verdict = self.state.isolation_gate(without=task.id).assess_claim(
            Candidate.of(task.id, self.owner, task.terms)
        )
        if not verdict.claimable:
            message = (
                f"cannot claim {task.id}. {why_not_claimable(verdict)}\n{self._way_out(verdict)}"
            )
            raise _blocked(verdict, message)
        return verdict

    def _way_out(self, verdict: Verdict) -> str:
        task = self.task
        if not self.owner:
            return step(
                "Say who you are (or set TASKFENCE_OWNER), then try again",
                "git config taskfence.owner NAME",
            )
        if verdict.path:
            whom = verdict.rival.owner if verdict.rival else self.state.project.integrator
            path = os.path.relpath(f"{self.state.checkout.root}/{verdict.path}", self._context.here)
            return step(
                f"Claim other paths, or ask {whom} for the change",
                command("taskfence", "request", path) + ' --why "..."',
            )
        if task.committed:
            return f"The integrator can add that to {self.state.contracts.paths[task.id]}."
        return step("A task needs all three. For example", complete_claim_command(task))

    def _require_right_to_paths(self) -> None:
        tree = self.state.tree
        wanted = [tree.compile(text) for text in self.task.terms.exclusive_paths]
        if lies_within(tree.compile("**"), wanted):
            self._context.require_integrator("claim the whole repository")
        elif self.state.project.unowned == "deny":
            self._context.require_integrator('claim paths from flags where unowned = "deny"')


@contextmanager
def naming_undone_on_failure(context: Context) -> Iterator[None]:
    """The tool hook names a conversation before its claim is decided. Failure takes that back."""
    try:
        yield
    except (Refused, TaskfenceError):
        call = context.call
        if call and call.newly_bound and len(call.commands) == 1:
            presence.bind(context.checkout, call.conversation, "")
            presence.leave(context.checkout, context.actor.name, call.conversation)
        raise


def _adopt_worktree(draft: Draft, task: Task, context: Context) -> bool:
    state, here = draft.state, context.checkout
    is_bound = any(
        other.worktree_name(state.sources.clone) == here.name for other in state.tasks.values()
    )
    if not here.name or is_bound or state.worktree_of(task):
        return False
    if objects.current_branch(here.git) == state.sources.branch:
        return False
    custody.bind_worktree(
        draft, task, here, objects.merge_base(here.git, "HEAD", state.require_trunk())
    )
    if draft.event is None:
        draft.record("adopt", context.name, task.id)
    return True


def _blocked(verdict: Verdict, message: str) -> Refused:
    return Refused(message, *verdict.reasons, **verdict.as_json())

"""`claim`: taking a task, or making one from flags."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.isolation import Candidate, Verdict
from taskfence.core.overlap import lies_within
from taskfence.core.records import FlagTerms, Former, Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, composed, duration, listed, step
from taskfence.guards.identity import claimant_name
from taskfence.guards.isolation_text import why_not_claimable
from taskfence.repo import objects, presence
from taskfence.repo.checkout import Checkout
from taskfence.repo.ledger.transactions import Draft, transact
from taskfence.repo.staleness import Staleness
from taskfence.repo.state import State
from taskfence.workflows import custody
from taskfence.workflows.context import Context, Outcome, paragraphs, require_live
from taskfence.workflows.handoff.agreement import require_prerequisites
from taskfence.workflows.install.worktree import equip
from taskfence.workflows.tasks.flag_tasks import Flags, complete_claim_command, task_with_flags
from taskfence.workflows.tasks.requests import request_key
from taskfence.workflows.worktree.repair import is_bound


def claim(context: Context, task_id: str, flags: Flags) -> Outcome:
    def decide(draft: Draft) -> tuple[Claim, bool]:
        allowed = Claim(context, draft.state, task_id, flags)
        allowed.write(draft)
        return allowed, _adopt_worktree(draft, allowed, context.checkout)

    with naming_undone_on_failure(context):
        made, adopted = transact(context.checkout, decide)
    made.bind_conversation()
    task, terms, here = made.task, made.task.terms, context.checkout
    lines = [f"{made.owner} holds task {task.id}: {listed(terms.exclusive_paths)}"]
    if requested := terms.requested_shared_writes:
        integrator = made.state.project.integrator
        lines.append(f"{listed(requested)}: shared, so requested from {integrator}.")
    if task.committed and flags.set_terms:
        lines.append("Its committed contract decides, so the flags were not used.")
    if worktree := here if adopted else made.state.worktree_of(task):
        where = step("Its worktree is ready. To work there", command("cd", worktree.root))
        lines.append(f"This worktree, {here.root}, is now the task's." if adopted else where)
        lines += equip(here, worktree)
    else:
        lines.append(step("For a worktree of its own", context.own_command("start", task.id)))
    data = {"task": task.id, "owner": made.owner, "worktree": worktree.root if worktree else None}
    return Outcome(made.verdict.status, paragraphs(*lines), made.verdict.as_json() | data)


class Claim:
    """A claim that the rules allow: making one raises `Refused` otherwise."""

    def __init__(self, context: Context, state: State, task_id: str, flags: Flags) -> None:
        self._context, self.state, self._flags = context, state, flags
        self.task = task_with_flags(context, state, composed(task_id), flags)
        self.owner = self._claimant()
        require_live(self.task)
        self._former = self._right_to_take()
        self.verdict = self._isolation()
        if not self.task.committed and flags.paths:
            self._require_right_to_paths()
        require_prerequisites(state, self.task)

    def write(self, draft: Draft) -> None:
        task, terms = self.task, self.task.terms
        if self._is_recorded(draft):
            return
        record = custody.set_owner(draft, task, self.owner)
        if self._former:
            record["former"] = self._former
        if not task.committed:
            record["terms"] = FlagTerms(
                exclusive_paths=list(terms.exclusive_paths),
                acceptance=list(terms.acceptance),
                stop_conditions=list(terms.stop_conditions),
                experiment=terms.experiment,
            )
        for path in terms.requested_shared_writes:
            request = Request(
                path=path, by=self.owner, task=task.id, why="named in the contract", at=time.time()
            )
            draft.state.records["requests"].setdefault(request_key(request), request)
        details = {"from": task.owner, "how": self._former["how"]} if self._former else {}
        draft.record("claim", self.owner, task.id, paths=list(terms.exclusive_paths), **details)

    def bind_conversation(self) -> None:
        """The tool hook has done this, unless it never saw the command."""
        actor = self._context.actor
        if actor.conversation and not actor.name:
            presence.bind(self.state.checkout, actor.conversation, self.owner)
        presence.beat(self.state.checkout, self.owner, actor.conversation)

    def _is_recorded(self, draft: Draft) -> bool:
        task, known = self.task, self.state.tasks.get(self.task.id)
        return (
            known is not None
            and known.terms == task.terms
            and task.record.get("owner") == task.owner == self.owner
            and task.record.get("clone") == draft.clone
        )

    def _claimant(self) -> str:
        actor, board = self._context.actor, self.state.board
        if actor.name or not actor.conversation:
            return self._context.name
        holding = board.holding(self.task.id)
        assignee = holding.assignee if holding and not self._flags.take_over else ""
        return claimant_name(self.state.checkout, board, actor, assignee)

    def _right_to_take(self) -> Former | None:
        """Who loses the task, and how."""
        task = self.task
        if not task.holds or task.owner == self.owner or not self.owner:
            return None
        if task.record.get("offered_to") == self.owner:
            return Former(owner=task.owner, how="handed over")
        staleness = Staleness(self.state)
        may_take = self._context.actor.is_integrator or staleness.is_abandoned(task)
        if may_take and self._flags.take_over:
            return Former(owner=task.owner, how="taken over")
        stale = staleness.is_stale(task)
        standing = f"task {task.id} belongs to {task.owner}{', and is stale' if stale else ''}."
        rival = Candidate.of(task.id, task.owner, task.terms)
        verdict = Verdict("blocked", reasons=["exclusive_path_already_claimed"], rival=rival)
        way = take_over_step(self._context, task) if may_take else self._handover_step(stale)
        raise _blocked(verdict, paragraphs(standing, way))

    def _handover_step(self, stale: bool) -> str:
        task, project = self.task, self.state.project
        if stale:
            why = "may be alive on another machine"
        elif task.state == "delivered":
            why = "is delivered"
        else:
            why = f"has not been silent for {duration(project.stale_after)}"
        offer = command("taskfence", "handover", task.id, "--to", self.owner)
        return paragraphs(
            f"That claim {why}, so only the integrator can take it over.",
            step(f"{task.owner} or {project.integrator} can offer it to you", offer),
        )

    def _isolation(self) -> Verdict:
        task = self.task
        gate = self.state.isolation_gate(without=task.id)
        verdict = gate.assess_claim(Candidate.of(task.id, self.owner, task.terms))
        if not verdict.claimable:
            why = f"cannot claim {task.id}. {why_not_claimable(verdict)}"
            raise _blocked(verdict, paragraphs(why, self._way_out(verdict)))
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
            ask = self._context.own_command("request", self._context.as_typed(verdict.path))
            return step(f"Claim other paths, or ask {whom} for the change", f'{ask} --why "..."')
        if task.committed:
            return f"The integrator can add that to {self.state.contracts.paths[task.id]}."
        return step(
            "A task needs all three. For example", complete_claim_command(self._context, task)
        )

    def _require_right_to_paths(self) -> None:
        tree = self.state.tree
        wanted = [tree.compile(text) for text in self.task.terms.exclusive_paths]
        if lies_within(tree.compile("**"), wanted):
            self._context.require_integrator("claim the whole repository")
        elif self.state.project.unowned == "deny":
            self._context.require_integrator('claim paths from flags where unowned = "deny"')


def take_over_step(context: Context, task: Task) -> str:
    take_over = context.own_command("claim", task.id, "--take-over")
    return step("To take it over, with its worktree and work", take_over)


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


def _adopt_worktree(draft: Draft, made: Claim, here: Checkout) -> bool:
    """A claim made in a linked worktree that is bound to nothing makes it the task's."""
    state, task = draft.state, made.task
    if not here.name or is_bound(state, here) or state.worktree_of(task):
        return False
    branch = objects.current_branch(here.git)
    others = (other.branch for other in state.tasks.values() if other.holds and other.id != task.id)
    if branch == state.sources.branch or branch in others:
        return False
    base = objects.merge_base(here.git, "HEAD", state.require_trunk())
    custody.bind_worktree(draft, task, here, base)
    if draft.event is None:
        draft.record("adopt", made.owner, task.id)
    return True


def _blocked(verdict: Verdict, message: str) -> Refused:
    return Refused(message, *verdict.reasons, **verdict.as_json())

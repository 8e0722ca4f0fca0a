"""Whether a task may be claimed, with the terms of its contract or of `claim`'s flags."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from taskfence.core import lifecycle
from taskfence.core.contracts import TASK_ID_RULE, Project, Terms, is_task_id, with_defaults
from taskfence.core.gates.isolation import Candidate, Verdict
from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import TASKS_FOLDER, is_inside
from taskfence.core.patterns import syntax
from taskfence.core.patterns.overlap import lies_within
from taskfence.core.patterns.shapes import path_key
from taskfence.core.reasons import tasks as why
from taskfence.core.records import Request, Stack
from taskfence.core.tasks import Task, as_flags, claim_words
from taskfence.core.text import BLANK, composed, did_you_mean, duration
from taskfence.core.value import Value
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.guards.identity import claimant_name
from taskfence.store.staleness import Staleness
from taskfence.store.state import State
from taskfence.store.transactions import Draft
from taskfence.system.paths import resolved
from taskfence.tasks import record_changes, stacks
from taskfence.tasks.context import Context
from taskfence.tasks.requests import request_key

T = TypeVar("T")


class Flags(Value):
    paths: tuple[str, ...] = ()
    acceptance: tuple[str, ...] = ()
    stop_conditions: tuple[str, ...] = ()
    experiment: str = ""
    take_over: bool = False
    stack: Stack | None = None

    @property
    def set_terms(self) -> bool:
        return bool(self.paths or self.acceptance or self.stop_conditions or self.experiment)


def existing_task(context: Context, state: State, task_id: str, *then: str) -> Task:
    """If there is none, the error says how to make it. `then` is the command to run after that."""
    if task := state.tasks.get(composed(task_id)):
        return task
    name = task_id if is_task_id(task_id) else BLANK
    steps = [claim_words(state.project, name, BLANK), *([(*then, name)] if then else [])]
    raise TaskfenceError(
        f"there is no task {task_id}.{did_you_mean(task_id, state.tasks)}",
        f"A contract in {TASKS_FOLDER} counts once it is committed to {state.sources.branch}.",
        Hint(
            "To make the task now, with the paths that it is to own",
            *(context.own_argv(*words) for words in steps),
        ),
    )


def _task_with_flags(context: Context, state: State, task_id: str, flags: Flags) -> Task:
    """The task as it would be after the claim. A committed contract supersedes flags."""
    if task_id not in state.tasks and flags.set_terms:
        _require_new_id(context, state, task_id)
        task = Task(task_id, Terms(), committed=False, owner="", state="open", record={})
    else:
        task = existing_task(context, state, task_id)
    if task.committed:
        return task
    paths = patterns_from(context, flags.paths)
    # Flags add to a task that is held. For one that was given up, they say what it is now.
    combine = _joined if task.holds else _replaced
    terms = Terms(
        exclusive_paths=combine(task.terms.exclusive_paths, paths),
        acceptance=combine(task.terms.acceptance, flags.acceptance),
        stop_conditions=combine(task.terms.stop_conditions, flags.stop_conditions),
        experiment=flags.experiment.strip() or task.terms.experiment,
    )
    return task.replace(terms=with_defaults(terms, state.project))


def _complete_claim_argv(context: Context, project: Project, task: Task) -> tuple[str, ...]:
    """The claim, with an example for each thing that it lacks and the project does not give."""
    words = ["claim", task.id]
    for flag, key, example in (
        ("--path", "exclusive_paths", f"src/{task.id}"),
        ("--accept", "acceptance", "manual: the change is reviewed"),
        ("--stop", "stop_conditions", "a file outside these paths must change"),
    ):
        values = getattr(task.terms, key) or (example,)
        if values != project.defaults.get(key):
            words += [word for value in values for word in (flag, value)]
    if task.terms.experiment:
        words += ["--experiment", task.terms.experiment]
    return context.own_argv(*words)


def _require_new_id(context: Context, state: State, task_id: str) -> None:
    if not is_task_id(task_id):
        raise TaskfenceError(f"{task_id!r} cannot be a task's id.", f"An id takes {TASK_ID_RULE}.")
    # Where letter case folds, the two would share a branch and a folder.
    if twin := next((known for known in state.tasks if known.lower() == task_id.lower()), None):
        raise TaskfenceError(
            f"{task_id} differs from task {twin} only in letter case.",
            Hint("Choose another id, or take that task", context.own_argv("claim", twin)),
        )


def patterns_from(context: Context, typed: Sequence[str]) -> list[str]:
    """What was given for `--path`, as patterns from the root."""
    return [_pattern(context, text) for text in typed if text.strip()]


def _pattern(context: Context, typed: str) -> str:
    if _is_path_on_disk(context, typed):
        from_root = os.path.relpath(_real(context.here, typed), context.checkout.root)
        typed = f"{from_root}/" if typed.endswith("/") else from_root
    try:
        return syntax.clean(typed)
    except syntax.PatternError as error:
        hint = "Patterns look like src/api or 'tests/**/*.py'."
        raise TaskfenceError(f"--path: {error}.", hint) from None


def _is_path_on_disk(context: Context, typed: str) -> bool:
    """A pattern starts at the root, unless it plainly names something from the current folder."""
    root, here = context.checkout.root, context.here
    if os.path.isabs(typed):
        return is_inside(_real(here, typed), root)
    first = typed.replace("\\", "/").strip().partition("/")[0]
    only_here = os.path.lexists(f"{here}/{first}") and not os.path.lexists(f"{root}/{first}")
    return here != root and (first in (".", "..") or only_here)


def _real(here: str, typed: str) -> str:
    """The folders above are resolved. A symlink that is itself claimed stays what it is."""
    folder, name = os.path.split(os.path.normpath(os.path.join(here, typed)))
    return os.path.join(resolved(folder), name)


def _replaced(old: tuple[str, ...], new: Sequence[str]) -> tuple[str, ...]:
    return _joined((), new) or old


def _joined(old: tuple[str, ...], new: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*old, *filter(None, map(str.strip, new))]))


class Claim:
    """A claim that the rules allow: making one raises `Refused` otherwise."""

    def __init__(self, context: Context, state: State, task_id: str, flags: Flags) -> None:
        self._context, self.state, self._flags = context, state, flags
        self.task = _task_with_flags(context, state, composed(task_id), flags)
        self.owner = self._claimant()
        self._action = self._way_to_take()
        self.verdict = self._isolation()
        if not self.task.committed and flags.paths:
            self._require_right_to_paths()
        if self.task.terms.depends_on:
            from taskfence.tasks.prerequisites import require_prerequisites

            require_prerequisites(state, stacks.as_stacked(self.task, flags.stack))

    def write(self, draft: Draft) -> bool:
        """Returns whether the ledger lacked this claim."""
        task, terms = self.task, self.task.terms
        if self._is_recorded(draft):
            return False
        record = record_changes.apply(draft, task, self._action, self.owner)
        if not task.committed:
            record["terms"] = as_flags(terms)
        for path in terms.requested_shared_writes:
            request = Request(
                path=path, by=self.owner, task=task.id, why="named in the contract", at=time.time()
            )
            draft.state.records["requests"].setdefault(request_key(request), request)
        changes_hands = self._action != "claim"
        details = {"from": task.owner, "how": record["former"]["how"]} if changes_hands else {}
        draft.record("claim", self.owner, task.id, paths=list(terms.exclusive_paths), **details)
        return True

    def take_effect_here(self) -> None:
        """Names the conversation, in case the tool hook never saw this command, and gives it the
        former owner's uncommitted work on the task, which that one cannot commit now."""
        actor, guarded = self._context.actor, self._context.guarded
        if actor.conversation and not actor.name:
            guarded.conversations.bind(actor.conversation, self.owner)
        guarded.conversations.beat(self.owner, actor.conversation)
        if self._action != "claim":
            from taskfence.guards.handing_over import pass_on

            files = self.covered(guarded.files.stamps_of_work())
            pass_on(guarded, files, self.task.owner, actor.conversation)

    def covered(self, files: Iterable[str]) -> list[str]:
        """Of these absolute paths, those in its worktree, and its paths where no task has one."""
        from taskfence.merging.sides import all_checkouts

        state, checkouts = self.state, all_checkouts(self._context.checkout)
        patterns = [state.tree.compile(text) for text in self.task.terms.exclusive_paths]
        tasks = {f"{each.root}/": state.board.task_bound_to(each.name) for each in checkouts}

        def is_covered(file: str) -> bool:
            root = max(filter(file.startswith, tasks), key=len, default="")
            if task := tasks.get(root):
                return task == self.task.id
            key = path_key(file.removeprefix(root), state.sources.fold_case)
            return any(each.matches(key) for each in patterns)

        return list(filter(is_covered, files))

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
        return claimant_name(self._context.guarded, actor, assignee)

    def _way_to_take(self) -> lifecycle.Action:
        task, asker = self.task, self._context.asker._replace(name=self.owner)
        if not lifecycle.is_possible(task, "claim"):
            raise self._context.refusal(why.TaskEnded(task.id, task.state))
        # A claimant with no name is the isolation gate's to refuse.
        if not self.owner or lifecycle.may(task, "claim", asker, self.state.project):
            return "claim"
        if lifecycle.may(task, "accept_offer", asker, self.state.project):
            return "accept_offer"
        may_take = Staleness(self.state).may_take_over(task, self._context.asker)
        if may_take and self._flags.take_over:
            return "take_over"
        raise self._held_by_other(may_take)

    def _held_by_other(self, may_take: bool) -> Refused:
        task, project = self.task, self.state.project
        rival = Candidate.of(task.id, task.owner, task.terms)
        verdict = Verdict("blocked", reasons=["exclusive_path_already_claimed"], rival=rival)
        is_stale = Staleness(self.state).is_stale(task)
        cause = f"task {task.id} belongs to {task.owner}{', and is stale' if is_stale else ''}."
        if may_take:
            return refused(why.NotIsolated(cause, verdict), take_over_hint(self._context, task))
        if is_stale:
            standing = "may be alive on another machine"
        elif task.state == "delivered":
            standing = "is delivered"
        else:
            standing = f"has not been silent for {duration(project.stale_after)}"
        text = f"{cause}\nThat claim {standing}, so only the integrator can take it over."
        offer = taskfence("handover", task.id, "--to", self.owner)
        return refused(
            why.NotIsolated(text, verdict),
            Hint(f"{task.owner} or {project.integrator} can offer it to you", offer),
        )

    def _isolation(self) -> Verdict:
        claim = Candidate.of(self.task.id, self.owner, self.task.terms)
        verdict = self.state.isolation_gate(only_for=claim).assess_claim(claim)
        if not verdict.claimable:
            raise self._not_isolated(verdict)
        return verdict

    def _not_isolated(self, verdict: Verdict) -> Refused:
        context, task = self._context, self.task
        text = f"cannot claim {task.id}. {why.why_not_claimable(verdict)}"
        if not self.owner:
            name = ("git", "config", "taskfence.owner", BLANK)
            hint = Hint("Say who you are (or set TASKFENCE_OWNER), then try again", name)
        elif verdict.path:
            whom = verdict.rival.owner if verdict.rival else self.state.project.integrator
            ask = context.own_argv("request", context.as_typed(verdict.path), "--why", BLANK)
            hint = Hint(f"Claim other paths, or ask {whom} for the change", ask)
        elif task.committed:
            text += f"\nThe integrator can add that to {self.state.contracts.paths[task.id]}."
            hint = None
        else:
            hint = Hint("For example", _complete_claim_argv(context, self.state.project, task))
        return refused(why.NotIsolated(text, verdict), hint)

    def _require_right_to_paths(self) -> None:
        tree = self.state.tree
        wanted = [tree.compile(text) for text in self.task.terms.exclusive_paths]
        if lies_within(tree.compile("**"), wanted):
            self._context.require_integrator("claim_everything")
        elif self.state.project.unowned == "deny":
            self._context.require_integrator("claim_unowned")


def take_over_hint(context: Context, task: Task) -> Hint:
    take_over = context.own_argv("claim", task.id, "--take-over")
    return Hint("To take it over, with its worktree and work", take_over)


def past_landed_tasks(context: Context, claim: Callable[[], T]) -> T:
    """Makes the claim. Tasks that stand in its way and have landed are closed first."""
    while True:
        try:
            return claim()
        except Refused as refusal:
            from taskfence.tasks.landings import close_those_in_the_way

            if not close_those_in_the_way(context, refusal.reason):
                raise


@contextmanager
def naming_undone_on_failure(context: Context) -> Iterator[None]:
    """The tool hook names a conversation before its claim is decided. Failure takes that back."""
    try:
        yield
    except (Refused, TaskfenceError):
        call = context.call
        if call and call.is_newly_bound and len(call.commands) == 1:
            context.guarded.conversations.bind(call.conversation, "")
            context.guarded.conversations.leave(context.actor.name, call.conversation)
        raise

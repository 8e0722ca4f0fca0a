"""`brief`: what an agent that starts cold must know, in at most 40 lines."""

from collections.abc import Sequence

from taskfence.core.actor import Actor
from taskfence.core.gates.isolation import Candidate
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.reasons.deliveries import MergeConflict, PatchDoesNotFit, PatchTouchesOtherPaths
from taskfence.core.tasks import Task, claim_words, stack_below
from taskfence.core.text import BLANK, command, listed, printable, quotation
from taskfence.errors import TaskfenceError
from taskfence.guards import identity
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.messages.outcome import Outcome
from taskfence.store.record.conversations import Conversations
from taskfence.store.state import State
from taskfence.tasks.checks import OUTPUT_MARK
from taskfence.tasks.context import decide_argv
from taskfence.tasks.deliveries import kept_output, merge_trunk_argv, renumbering
from taskfence.tasks.requests import open_requests
from taskfence.tasks.roster import RosterRow, roster

# Each part has a fixed share of the lines, so the whole never passes 40.
_MOST_TASKS = 2
_MOST_REQUESTS = 3
_MOST_WAITING = 4
_MOST_CONVERSATIONS = 12
_MOST_OUTPUT_LINES = 4
_LONGEST_LINE = 400

_Step = tuple[str, list[tuple[str, ...]]]  # A remark, and the commands to run next.

_SHARING = (
    "You may edit a file beside another's lines. To keep to your own lines, use `taskfence diff`, "
    "`taskfence commit -m TEXT`, `taskfence undo` and `taskfence try -- COMMAND` in place of git's "
    "diff, add and commit, restore, and stash."
)


def brief_for_conversation(folder: str, conversation: str) -> str:
    guarded = GuardedCheckouts().require(folder)
    try:
        outcome = brief(guarded, identity.agent_actor(guarded, conversation))
    except TaskfenceError as error:
        return f"taskfence: {error}"
    return with_hints(outcome.text, outcome.hints)


def brief(guarded: GuardedCheckout, actor: Actor) -> Outcome:
    state = State(guarded.checkout).sound()
    others = [each for each in roster(guarded) if each.author.conversation != actor.conversation]
    if all(task.ended for task in state.tasks.values()):
        return _without_tasks(state, actor, others)
    own, available = _own_tasks(state, actor), _available_tasks(state, actor)
    requests = _requests_to(state, actor)
    sent_back = next((task for task in own if "sent_back" in task.record), None)
    offers = _section("Tasks that you can claim", list(map(_offer, available)), _MOST_WAITING)
    remark, commands = _next_step(state, actor, own, available)
    where = "outside your task's" if state.project.unowned == "deny" else "to another task's"
    lines = [
        f"taskfence guards this repository: a write {where} paths is refused.",
        _who(state, actor),
        _labelled("Project", [state.project.objective]),
        *(line for task in own[:_MOST_TASKS] for line in _task_lines(state, task)),
        _labelled("Your other tasks", [task.id for task in own[_MOST_TASKS:]]),
        _labelled("No longer yours", _lost_tasks(state, actor)),
        *_rules(state, actor),
        _labelled("Other conversations", list(map(_other, others))),
        *_section("Requests to you", list(map(_asked, requests)), _MOST_REQUESTS),
        *(_why_sent_back(state, sent_back) if sent_back else offers),
        remark,
    ]
    request = taskfence("request", "PATH", "--why", BLANK)
    escalate = taskfence("escalate", "TASK", "--why", BLANK)
    hints = [
        Hint("For a change to a path that is not yours", request),
        *([Hint("When a stop condition is met", escalate)] if own else []),
        Hint("Next", *commands),
    ]
    text = "\n".join(_one_line(line) for line in lines if line)
    data = {
        "actor": _name(state, actor) or None,
        "tasks": [task.id for task in own],
        "open_tasks": [task.id for task in available],
        "requests": requests,
        "next": command(*commands[0]),
        "text": with_hints(text, hints),
    }
    return Outcome("ok", text, data, hints)


def _without_tasks(state: State, actor: Actor, others: list[RosterRow]) -> Outcome:
    """Nobody has planned anything here, so this says nothing of claims."""
    requests = _requests_to(state, actor)
    lines = [
        "taskfence keeps the conversations in this repository off each other's uncommitted work, "
        "and saves yours. A refusal says how to go on.",
        _labelled("You are", [actor.name] * (not actor.owns(state.project.integrator))),
        _labelled("Project", [state.project.objective]),
        *_rules(state, actor),
        *_section("Other conversations", list(map(_other, others)), _MOST_CONVERSATIONS),
        *_section("Requests to you", list(map(_asked, requests)), _MOST_REQUESTS),
        _SHARING if others else "",
    ]
    text = "\n".join(_one_line(line) for line in lines if line)
    data = {
        "actor": _name(state, actor) or None,
        "tasks": [],
        "open_tasks": [],
        "requests": requests,
        "next": command(*taskfence("status")),
        "text": text,
    }
    return Outcome("ok", text, data)


def _name(state: State, actor: Actor) -> str:
    return actor.name or (state.project.integrator if actor.is_integrator else "")


def _requests_to(state: State, actor: Actor) -> list[dict[str, object]]:
    names = {actor.name, state.project.integrator if actor.is_integrator else ""} - {""}
    return [request for request in open_requests(state) if request["to"] in names]


def _asked(request: dict[str, object]) -> str:
    return f"{request['path']}, from {request['by']}: {quotation(str(request['why']))}"


def _other(entry: RosterRow) -> str:
    files = f", with work in {listed(entry.paths)}" if entry.files else ""
    return f"{entry.author.label} ({entry.author.state}{files})"


def _own_tasks(state: State, actor: Actor) -> list[Task]:
    """The task of the worktree that the actor stands in comes first, then undelivered ones."""

    def rank(task: Task) -> tuple[bool, bool]:
        is_here = task.worktree_name(state.sources.clone) == state.checkout.name != ""
        return not is_here, task.state == "delivered"

    return sorted((state.tasks[name] for name in state.board.tasks_of(actor.name)), key=rank)


def _lost_tasks(state: State, actor: Actor) -> list[str]:
    return [
        f"{task.id} ({former['how']}; {task.owner} has it)"
        for task in state.tasks.values()
        if (former := task.record.get("former"))
        and actor.owns(former["owner"])
        and task.holds
        and not actor.owns(task.owner)
    ]


def _rules(state: State, actor: Actor) -> list[str]:
    project, skill = state.project, state.board.read_only_skill(actor.name)
    # A conversation with no plan to follow may write them, and would needlessly hold back.
    is_unplanned = actor.is_integrator and not actor.owns(project.integrator)
    shared = [pattern for pattern in project.shared if pattern not in project.merge]
    in_common = (
        _labelled("Any task may change, in its own worktree", list(project.merge)),
        _labelled(f"Shared, written only by {project.integrator}", shared),
    )
    return [
        "" if is_unplanned else ". ".join(filter(None, in_common)),
        _labelled("Forbidden", project.forbidden),
        _labelled("Read first", project.context),
        _labelled("You may write nothing while this read-only skill is selected", [skill]),
    ]


def _who(state: State, actor: Actor) -> str:
    integrator = state.project.integrator
    if actor.owns(integrator):
        return f"You are {integrator}, the integrator: contracts and shared artifacts are yours."
    if actor.is_integrator:
        return "Nobody holds a claim, so you may write anything. That ends with the first claim."
    if actor.name:
        return f"You are {actor.name}. The integrator is {integrator}."
    unowned = "nothing" if state.project.unowned == "deny" else "only paths that nobody owns"
    return f"You hold no task yet, and may write {unowned}. The integrator is {integrator}."


def _task_lines(state: State, task: Task) -> list[str]:
    terms, worktree = task.terms, state.worktree_of(task)
    lent = [path for path, loan in state.records["loans"].items() if loan["task"] == task.id]
    title = f"Your task {task.id} ({task.state})"
    return [
        f"{title}: {terms.objective}" if terms.objective else title,
        _labelled("  Paths", [*terms.exclusive_paths, *lent]),
        _labelled("  Work only in its worktree", [worktree.root] if worktree else []),
        _labelled("  Done when", terms.acceptance),
        _labelled("  Stop if", terms.stop_conditions),
        _labelled("  Last note", _notes(task)[-1:]),
    ]


def _why_sent_back(state: State, task: Task) -> list[str]:
    """The cause, and the end of what follows it, such as a check's output."""
    sent_back = task.record["sent_back"]
    cause, *more = sent_back["text"].split("\n")
    end = [*kept_output(state, task).splitlines(), *more][-_MOST_OUTPUT_LINES:]
    quoted = [OUTPUT_MARK + line.removeprefix(OUTPUT_MARK) for line in end]
    return [f"{sent_back['by']} sent back your delivery of {task.id}: {cause}", *quoted]


def _available_tasks(state: State, actor: Actor) -> list[Task]:
    offered = [
        task
        for task in state.tasks.values()
        if _is_on_offer(state, actor, task) and not _is_waiting(state, task)
    ]
    if all(task.holds for task in offered):
        return offered
    gate, claimant = state.isolation_gate(), actor.name or "a newcomer"
    return [
        task
        for task in offered
        if task.holds or gate.assess_claim(Candidate.of(task.id, claimant, task.terms)).claimable
    ]


def _is_on_offer(state: State, actor: Actor, task: Task) -> bool:
    if task.state != "claimed":
        return task.state == "open"
    holding = state.board.holding(task.id)
    assignee = holding.assignee if holding else ""
    if actor.name or not assignee:
        return actor.owns(assignee) and not actor.owns(task.owner)
    # A conversation with no name yet may step into a role that no other is filling.
    conversations = Conversations.of(state.checkout, state.project.stale_after)
    return actor.is_agent and not conversations.is_taken(assignee, actor.conversation)


def _is_waiting(state: State, task: Task) -> bool:
    """What it is stacked on is in its own branch."""
    awaited = set(task.terms.depends_on) - {each.id for each in stack_below(state.tasks, task)}
    return any(state.tasks[name].state != "integrated" for name in awaited)


def _offer(task: Task) -> str:
    offer = f"{task.id} ({listed(task.terms.exclusive_paths, 3)}) {task.terms.objective}".rstrip()
    return "; last note from ".join([offer, *_notes(task)[-1:]])


def _notes(task: Task) -> list[str]:
    return [f"{note['by']}: {quotation(note['text'])}" for note in task.record.get("notes", [])]


def _next_step(state: State, actor: Actor, own: list[Task], available: list[Task]) -> _Step:
    if state.board.read_only_skill(actor.name):
        return "End the skill once its job is done.", [taskfence("skill", "done")]
    escalated = [task.id for task in state.tasks.values() if "escalation" in task.record]
    if escalated and actor.owns(state.project.decider):
        return "", [decide_argv(escalated[0])]
    delivered = [task for task in state.tasks.values() if task.state == "delivered"]
    untried = [task for task in delivered if "sent_back" not in task.record]
    if untried and actor.is_integrator:
        return "", [taskfence("integrate", untried[0].id)]
    free = [task for task in own if task.id not in escalated]
    if sent_back := [task for task in free if "sent_back" in task.record]:
        return _step_after_sending_back(state, sent_back[0])
    if working := [task for task in free if task.state == "claimed"]:
        return _step_for(state, min(working, key=lambda task: _is_waiting(state, task)))
    if delivered and actor.is_integrator:
        owners = listed([f"{task.id} ({task.owner})" for task in delivered])
        return f"Sent back, and not yet delivered again: {owners}.", [taskfence("status")]
    if available:
        return "", [taskfence("claim", available[0].id)]
    if own:
        return "Your work waits for somebody else.", [taskfence("status")]
    words = claim_words(state.project, "TASK", "PATH")
    remark = "A claim names the command that checks the work, and when to stop and ask."
    return remark if BLANK in words else "", [taskfence(*words)]


def _step_after_sending_back(state: State, task: Task) -> _Step:
    deliver, sent_back = taskfence("deliver", task.id), task.record["sent_back"]
    if moves := sent_back.get("renumber"):
        remark = "Renumber, and mend any mention of the old number; then deliver again."
        return remark, renumbering(state, task, moves)
    match sent_back["reason"]:
        case MergeConflict.code:
            merge = merge_trunk_argv(state, task)
            return "Merge, settle the conflict and commit; then deliver again.", [merge, deliver]
        case PatchDoesNotFit.code | PatchTouchesOtherPaths.code:
            return "Request the patch afresh, or withdraw it; then deliver again.", [deliver]
    return "Mend that and commit; then deliver again.", [deliver]


def _step_for(state: State, task: Task) -> _Step:
    if _is_waiting(state, task):
        return f"Task {task.id} depends on unfinished work.", [taskfence("recover", task.id)]
    needs_worktree = task.terms.experiment or task.worktree_name(state.sources.clone)
    if needs_worktree and not state.worktree_of(task):
        return "", [taskfence("start", task.id)]
    return "Deliver once the work is committed.", [taskfence("deliver", task.id)]


def _labelled(label: str, values: Sequence[str]) -> str:
    present = [value for value in values if value]
    return f"{label}: {listed(present, 12)}" if present else ""


def _section(title: str, items: list[str], most: int) -> list[str]:
    more = [f"  and {len(items) - most} more: see `taskfence status`"] if len(items) > most else []
    return [f"{title}:", *(f"  {item}" for item in items[:most]), *more] if items else []


def _one_line(line: str) -> str:
    line = printable(line)
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."

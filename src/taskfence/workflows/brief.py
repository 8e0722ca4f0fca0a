"""`brief`: what an agent that starts cold must know, in at most 40 lines."""

from collections.abc import Sequence

from taskfence.core.actor import Actor
from taskfence.core.errors import TaskfenceError
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, printable
from taskfence.guards import identity
from taskfence.guards.scene import Scenes
from taskfence.repo import presence
from taskfence.repo.checkout import Checkout
from taskfence.repo.state import State
from taskfence.workflows.context import Outcome
from taskfence.workflows.ownership_changes import decide_command
from taskfence.workflows.requests import open_requests

# Each part has a fixed share of the lines, so the whole never passes 40.
_MOST_TASKS = 2
_MOST_REQUESTS = 3
_MOST_WAITING = 4
_LONGEST_LINE = 400


def brief_for_conversation(folder: str, conversation: str) -> str:
    scene = Scenes().require(folder)
    try:
        return brief(scene.checkout, identity.agent_actor(scene, conversation)).text
    except TaskfenceError as error:
        return f"taskfence: {error}"


def brief(checkout: Checkout, actor: Actor) -> Outcome:
    state = State(checkout).sound()
    project = state.project
    name = actor.name or (project.integrator if actor.is_integrator else "")
    own = [state.tasks[task] for task in state.board.tasks_of(actor.name)]
    own.sort(
        key=lambda task: (task.worktree_name(state.sources.clone) != checkout.name, task.state)
    )
    available = [task for task in state.tasks.values() if _is_available(state, actor, task)]
    requests = [
        each
        for each in open_requests(state)
        if each["to"] == name or (actor.is_integrator and each["to"] == project.integrator)
    ]
    next_command = _next_command(state, actor, own, available)
    lines = [
        "taskfence guards this repository: a write outside your task's paths is refused.",
        _who(state, actor),
        _labelled("Project", [project.objective]),
        *(line for task in own[:_MOST_TASKS] for line in _task_lines(state, task)),
        _labelled("Your other tasks", [task.id for task in own[_MOST_TASKS:]]),
        _labelled(f"Shared, written only by {project.integrator}", project.shared),
        _labelled("Forbidden", project.forbidden),
        _labelled("Read first", project.context),
        _labelled(
            "You may write nothing until `taskfence skill done`. Your skill",
            [state.board.read_only_skill(actor.name)],
        ),
        *_section(
            "Requests to you",
            [f"{each['path']}, from {each['by']}: {each['why']}" for each in requests],
            _MOST_REQUESTS,
        ),
        *_section("Tasks that you can claim", [_offer(task) for task in available], _MOST_WAITING),
        'For a change to a path that is not yours: taskfence request PATH --why "..."',
        'When a stop condition is met: taskfence escalate TASK --why "..."' if own else "",
        "Next:",
    ]
    text = "\n".join([*(_one_line(line) for line in lines if line), f"  {next_command}"])
    data = {
        "actor": name or None,
        "tasks": [task.id for task in own],
        "open_tasks": [task.id for task in available],
        "requests": requests,
        "next": next_command,
        "text": text,
    }
    return Outcome("ok", text, data)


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
    note = task.record.get("notes", [])[-1:]
    return [
        f"Your task {task.id} ({task.state}){': ' + terms.objective if terms.objective else ''}",
        _labelled("  Paths", [*terms.exclusive_paths, *lent]),
        _labelled("  Work only in its worktree", [worktree.root] if worktree else []),
        _labelled("  Done when", terms.acceptance),
        _labelled("  Stop if", terms.stop_conditions),
        _labelled("  Last note", [f"{each['by']}: {each['text']}" for each in note]),
    ]


def _is_available(state: State, actor: Actor, task: Task) -> bool:
    if task.state == "claimed":
        holding = state.board.holding(task.id)
        assignee = holding.assignee if holding else ""
        if actor.name or not assignee:
            return actor.owns(assignee) and not actor.owns(task.owner)
        # A conversation with no name yet may step into a role that no other is filling.
        if not actor.is_agent or presence.is_taken(
            state.checkout, assignee, actor.conversation, state.project.stale_after
        ):
            return False
    elif task.state != "open":
        return False
    return all(state.tasks[name].state == "integrated" for name in task.terms.depends_on)


def _offer(task: Task) -> str:
    return f"{task.id} ({listed(task.terms.exclusive_paths, 3)}) {task.terms.objective}".rstrip()


def _next_command(state: State, actor: Actor, own: list[Task], available: list[Task]) -> str:
    tasks = state.tasks.values()
    if actor.owns(state.project.decider) and (
        stuck := [task for task in tasks if "escalation" in task.record]
    ):
        return decide_command(stuck[0].id)
    if actor.is_integrator and (ready := [task.id for task in tasks if task.state == "delivered"]):
        return command("taskfence", "integrate", ready[0])
    if working := [task for task in own if task.state == "claimed"]:
        if working[0].terms.experiment and not state.worktree_of(working[0]):
            return command("taskfence", "start", working[0].id)
        return command("taskfence", "deliver", working[0].id) + "  # once the work is committed"
    if available:
        return command("taskfence", "claim", available[0].id)
    if own:
        return "taskfence status"
    return 'taskfence claim TASK --path PATH --accept "CHECK COMMAND" --stop "WHEN TO STOP AND ASK"'


def _labelled(label: str, values: Sequence[str]) -> str:
    present = [value for value in values if value]
    return f"{label}: {listed(present, 12)}" if present else ""


def _section(title: str, items: list[str], most: int) -> list[str]:
    more = [f"  and {len(items) - most} more: see `taskfence status`"] if len(items) > most else []
    return [f"{title}:", *(f"  {item}" for item in items[:most]), *more] if items else []


def _one_line(line: str) -> str:
    line = printable(line)
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."

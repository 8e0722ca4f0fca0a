"""Shell commands aimed at taskfence itself: claims that name a conversation, and ways around it."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.core.actor import named
from taskfence.core.errors import Refused
from taskfence.core.text import command, composed, owner_name, printable, step
from taskfence.guards import identity
from taskfence.guards.agent.tool_writes import NOTHING_RAN
from taskfence.guards.writes import judge_files
from taskfence.repo import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.visit import Visit
    from taskfence.guards.scene import Scene
    from taskfence.shell.effects import Effects

_FOR_PEOPLE = ("grant", "uninstall")
# The command line's options that take no value. A test holds this list to the real commands.
SWITCHES = (
    *("--all", "--draft", "--end", "--external", "--help", "--json", "--keep", "--restore"),
    *("--show", "--take-over", "--tree", "--version", "--watch", "--withdraw"),
)


class _Invocation:
    """Taskfence's arguments, read without click."""

    def __init__(self, argv: tuple[str, ...]) -> None:
        self.words: list[str] = []
        self.options: dict[str, str] = {}
        remaining = iter(argv)
        for word in remaining:
            name, equals, value = ("--help" if word == "-h" else word).partition("=")
            if word == "--":
                self.words += remaining
            elif not name.startswith("--"):
                self.words.append(word)
            elif equals or name in SWITCHES:
                self.options[name] = value
            else:
                self.options[name] = next(remaining, "")
        self.verb, task = (*self.words, "", "")[:2]
        self.task = composed(task)


def guard_own_commands(visit: Visit, effects: Effects) -> None:
    """Raises `Refused`. Adds to `effects` what `taskfence run` would do."""
    for call in effects.calls:
        invocation = _Invocation(call.argv)
        scene = visit.scenes.around(call.cwd)
        if scene is None or "--help" in invocation.options:
            continue
        if invocation.verb in _FOR_PEOPLE:
            raise _bypass(visit, scene, f"`taskfence {invocation.verb}`")
        if "--as" in invocation.options:
            _refuse_posing(visit, scene, "--as", invocation.options["--as"])
        if _needs_a_name(visit, scene, invocation):
            _name_claimant(visit, scene, invocation)
        if invocation.verb == "run":
            _follow_run(visit, scene, invocation, effects)
    for bypass in effects.bypasses:
        if scene := visit.scenes.around(bypass.cwd):
            _refuse_posing(visit, scene, bypass.what, bypass.name)


def _needs_a_name(visit: Visit, scene: Scene, invocation: _Invocation) -> bool:
    """A conversation gets a name of its own when it first takes something on."""
    conversation = visit.call.conversation
    if not conversation or scene.checkout.common_dir in visit.new_names:
        return False
    is_subagent = conversation != identity.session_of(conversation)
    if presence.binding(scene.checkout, conversation) if is_subagent else visit.name(scene):
        return False
    if invocation.verb == "start":  # The integrator's only prepares the task.
        return is_subagent or not visit.actor(scene).is_integrator
    return invocation.verb == "claim" or invocation.words[:2] == ["skill", "select"]


def _name_claimant(visit: Visit, scene: Scene, invocation: _Invocation) -> None:
    checkout, actor = scene.checkout, visit.actor(scene)
    holding = None if invocation.verb == "skill" else scene.board.holding(invocation.task)
    assignee = holding.assignee if holding and "--take-over" not in invocation.options else ""
    if holding and actor.owns(holding.owner) and not assignee:
        return  # Its parent's task, which it may already work on.
    name = identity.claimant_name(checkout, scene.board, actor, assignee)
    visit.new_names[checkout.common_dir] = name


def _follow_run(visit: Visit, scene: Scene, invocation: _Invocation, effects: Effects) -> None:
    holding = scene.board.holding(invocation.task)
    worktree = scene.checkout.worktree(holding.worktree) if holding else None
    if not holding or not worktree or not (site := visit.scenes.of(worktree)):
        return
    inner = visit.effects_of(command(*invocation.words[2:]), worktree.root)
    if visit.actor(scene).owns(holding.owner):
        effects.writes += inner.writes
        effects.git += inner.git
        effects.opaque += inner.opaque
        return
    # `run` checks who may start it. In the worktree it then acts as the task's owner.
    inside = [write for write in inner.writes if layout.is_inside(write.path, worktree.root)]
    effects.writes += [write for write in inner.writes if write not in inside]
    paths = [worktree.relative(write.path) for write in inside]
    if violations := judge_files(site, named(scene.board, holding.owner), paths, moves=True):
        raise visit.denial(site, violations).of_write("change", NOTHING_RAN)


def _refuse_posing(visit: Visit, scene: Scene, what: str, name: str) -> None:
    """An agent may spell out its own name, and no other."""
    actor, name = visit.actor(scene), owner_name(name)
    if actor.owns(name) or (actor.is_integrator and name == scene.board.integrator):
        return
    raise _bypass(visit, scene, f"{what} ({name})" if name and name.isprintable() else what)


def _bypass(visit: Visit, scene: Scene, what: str) -> Refused:
    name = visit.actor(scene).name
    standing = f"You are {name}" if name else "This conversation is named when it claims a task"
    policy = os.path.relpath(f"{scene.checkout.root}/{layout.FOLDER}", visit.call.cwd)
    request = command("taskfence", "request", policy) + ' --why "..."'
    lines = (
        f"refused to run this command: {printable(what)} would get around the guard, which only "
        "a person may do.",
        f"{standing}. Run the command without it.",
        step(f"If a rule is in your way, ask {scene.board.integrator}", request),
        "[guard_bypass]",
    )
    return Refused("\n".join(lines), "guard_bypass")

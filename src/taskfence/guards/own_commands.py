"""Shell commands aimed at taskfence itself: claims that name a conversation, and ways around it."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.core.actor import name_for_claim
from taskfence.core.errors import Refused
from taskfence.core.text import command, composed, owner_name, printable, step
from taskfence.guards import identity
from taskfence.repo import presence
from taskfence.shell.analysis import analyze

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.scene import Scene
    from taskfence.guards.visit import Visit
    from taskfence.shell.effects import Effects

_FOR_PEOPLE = ("grant", "uninstall")
# The command line's options that take no value. A test holds this list to the real commands.
SWITCHES = (
    *("--all", "--draft", "--end", "--external", "--help", "--json", "--restore", "--take-over"),
    *("--tree", "--version", "--watch", "--withdraw", "--keep"),
)


class _Invocation:
    def __init__(self, argv: tuple[str, ...]) -> None:
        self.words: list[str] = []
        self.options: dict[str, str] = {}
        self.after_dashes: tuple[str, ...] = ()
        remaining = iter(argv)
        for word in remaining:
            name, equals, value = word.partition("=")
            if word == "--":
                self.after_dashes = tuple(remaining)
            elif not word.startswith("--"):
                self.words.append(word)
            elif equals or word in SWITCHES:
                self.options[name] = value
            else:
                self.options[name] = next(remaining, "")
        self.verb, self.task = (*self.words, "", "")[:2]


def guard_own_commands(visit: Visit, effects: Effects) -> None:
    """Raises `Refused`. Adds to `effects` what `taskfence run` would write."""
    for call in effects.calls:
        invocation = _Invocation(call.argv)
        if (scene := visit.scenes.around(call.cwd)) and "--help" not in invocation.options:
            if invocation.verb in _FOR_PEOPLE:
                raise _bypass(visit, scene, f"`taskfence {invocation.verb}`")
            if "--as" in invocation.options:
                _refuse_posing(visit, scene, "--as", invocation.options["--as"])
            _name_claimant(visit, scene, invocation)
            if invocation.verb == "run":
                _follow_run(scene, invocation, effects)
    for bypass in effects.bypasses:
        if scene := visit.scenes.around(bypass.cwd):
            _refuse_posing(visit, scene, bypass.what, bypass.name)


def _name_claimant(visit: Visit, scene: Scene, invocation: _Invocation) -> None:
    """A conversation gets a name of its own when it first takes something on."""
    checkout, conversation = scene.checkout, visit.call.conversation
    actor = visit.actor(scene)
    is_subagent = conversation != identity.session_of(conversation)
    takes_task = invocation.verb == "claim" or (
        invocation.verb == "start" and (is_subagent or not actor.is_integrator)
    )
    takes_skill = invocation.words[:2] == ["skill", "select"]
    has_own_name = presence.binding(checkout, conversation) if is_subagent else actor.name
    if not (takes_task or takes_skill) or not conversation or has_own_name:
        return
    if checkout.common_dir in visit.new_names:
        return
    holding = scene.board.holding(composed(invocation.task)) if takes_task else None
    assignee = holding.assignee if holding and "--take-over" not in invocation.options else ""
    if holding and actor.owns(holding.owner) and not assignee:
        return  # Its parent's task, which it may already work on.
    taken = not actor.owns(assignee) and presence.is_taken(
        checkout, assignee, conversation, scene.board.stale_after
    )
    visit.rename(scene, name_for_claim(conversation, assignee, taken))


def _follow_run(scene: Scene, invocation: _Invocation, effects: Effects) -> None:
    holding = scene.board.holding(composed(invocation.task))
    words = invocation.after_dashes or invocation.words[2:]
    if holding and (worktree := scene.checkout.worktree(holding.worktree)):
        inner = analyze(command(*words), worktree.root, os.environ)
        # Inside the worktree it acts as the task's owner, and `run` checks who may start it.
        effects.writes += [
            write
            for write in inner.writes
            if not layout.is_inside(write.path, worktree.root)
            or layout.is_policy(write.path[len(worktree.root) + 1 :])
        ]


def _refuse_posing(visit: Visit, scene: Scene, what: str, name: str) -> None:
    """An agent may spell out its own name, and no other."""
    actor, name = visit.actor(scene), owner_name(name)
    if not actor.owns(name) and not (actor.is_integrator and name == scene.board.integrator):
        raise _bypass(visit, scene, f"{what} ({name})" if name.isprintable() and name else what)


def _bypass(visit: Visit, scene: Scene, what: str) -> Refused:
    actor = visit.actor(scene)
    standing = (
        f"You are {actor.name}"
        if actor.name
        else "This conversation is named when it claims a task"
    )
    policy = os.path.relpath(f"{scene.checkout.root}/{layout.FOLDER}", visit.call.cwd)
    ask = f"If a rule is in your way, ask {scene.board.integrator}"
    return Refused(
        f"refused to run this command: {printable(what)} would get around the guard, which only "
        f"a person may do.\n{standing}. Run the command without it.\n"
        + step(ask, command("taskfence", "request", policy) + ' --why "..."')
        + "\n[guard_bypass]",
        "guard_bypass",
    )

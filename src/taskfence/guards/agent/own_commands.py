"""Shell commands aimed at taskfence itself: claims that name a conversation, and ways around it."""

from __future__ import annotations

import os

from taskfence.clients import CLIENTS
from taskfence.core import layout, safeguards
from taskfence.core.actor import named, takes_on_work
from taskfence.core.authorship import session_of
from taskfence.core.text import BLANK, command, composed, owner_name
from taskfence.errors import Refused
from taskfence.guards import identity
from taskfence.guards.agent.tool_writes import refuse_writes, stay_integrator
from taskfence.guards.callers import WORK_COMMANDS
from taskfence.shell.effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects

_CHANGING_FILES = ("finish", "integrate", "start")
# The command line's options that take no value. A test holds this list to the real commands.
SWITCHES = (
    *("--all", "--draft", "--end", "--external", "--help", "--json", "--keep", "--restore"),
    *("--confine", "--show", "--take-over", "--tree", "--version", "--watch", "--withdraw"),
    *("--local", "--no-local", "--purge", "--yes", "--dry-run", "--turn", "--stat", "--none"),
    "--global",
)


class _Invocation:
    """Taskfence's arguments, read without click."""

    def __init__(self, argv: tuple[str, ...]) -> None:
        self.words: list[str] = []
        self.options: dict[str, list[str]] = {}
        remaining = iter(argv)
        for word in remaining:
            name, equals, value = ("--help" if word == "-h" else word).partition("=")
            if word == "--":
                self.words += remaining
            elif not name.startswith("--"):
                self.words.append(word)
            else:
                is_whole = equals or name in SWITCHES
                self.options.setdefault(name, []).append(value if is_whole else next(remaining, ""))
        self.verb, task = (*self.words, "", "")[:2]
        self.task = composed(task)


def guard_own_commands(hook: HookCall, effects: Effects) -> None:
    """Raises `Refused`. Adds to `effects` what `taskfence run` would do."""
    for call in effects.calls:
        invocation = _Invocation(call.argv)
        guarded = hook.checkouts.around(call.cwd)
        if guarded is None or "--help" in invocation.options:
            continue
        if invocation.verb in safeguards.COMMANDS_FOR_PEOPLE:
            raise _bypass(hook, guarded, f"`taskfence {invocation.verb}`")
        if "--as" in invocation.options:
            _refuse_posing(hook, guarded, "--as", invocation.options["--as"][-1])
        if _needs_a_name(hook, guarded, invocation):
            _name_claimant(hook, guarded, invocation)
        if invocation.verb == "take":
            _suppose_taken(hook, invocation, call.cwd)
        if invocation.verb in WORK_COMMANDS and hook.call.conversation:
            from taskfence.guards.agent import work_commands

            hook.follow(guarded)
            work_commands.take_turn(hook, guarded, call.argv)
            if invocation.verb == "undo":
                paths = invocation.words[1:]
                work_commands.prepare_undo(hook, guarded, call.cwd, paths, invocation.options)
        is_all = invocation.words == ["restore"] and "--dry-run" not in invocation.options
        if is_all and (loss_ids := invocation.options.get("--lost")) and not hook.waits:
            from taskfence.guards.agent.work_commands import judge_taking_back

            judge_taking_back(hook, guarded, call.cwd, loss_ids)
        hook.waits |= invocation.verb == "wait"
        if invocation.verb in _CHANGING_FILES:
            hook.changes_files_in.append(call.cwd)
        # Where it can write in the git directory, it records its own writes and makes no others.
        if invocation.verb == "restore" and CLIENTS[hook.call.client].git_dir_option:
            effects.opaque.append(call.cwd)
        if invocation.verb == "run":
            _follow_run(hook, guarded, invocation, effects)
    for bypass in dict.fromkeys(effects.bypasses):
        if not (guarded := hook.checkouts.around(bypass.cwd)):
            continue
        if not safeguards.may_skip_hooks(guarded.board, bypass.what, bypass.on_judged_commit):
            _refuse_posing(hook, guarded, bypass.what, bypass.name)


def _needs_a_name(hook: HookCall, guarded: GuardedCheckout, invocation: _Invocation) -> bool:
    """A conversation gets a name of its own when it first takes something on."""
    conversation = hook.call.conversation
    if not conversation or guarded.checkout.common_dir in hook.new_names:
        return False
    is_subagent = conversation != session_of(conversation)
    if guarded.conversations.binding(conversation) if is_subagent else hook.name(guarded):
        return False
    return takes_on_work(invocation.words, is_subagent, lambda: hook.actor(guarded).is_integrator)


def _name_claimant(hook: HookCall, guarded: GuardedCheckout, invocation: _Invocation) -> None:
    checkout, actor = guarded.checkout, hook.actor(guarded)
    holding = None if invocation.verb == "skill" else guarded.board.holding(invocation.task)
    assignee = holding.assignee if holding and "--take-over" not in invocation.options else ""
    if holding and actor.owns(holding.owner) and not assignee:
        return  # Its parent's task, which it may already work on.
    name = identity.claimant_name(guarded, actor, assignee)
    if session_of(actor.conversation) != actor.conversation and invocation.verb != "skill":
        stay_integrator(hook, guarded)  # Its parent keeps the rights to integrate this work.
    hook.new_names[checkout.common_dir] = name


def _suppose_taken(hook: HookCall, invocation: _Invocation, cwd: str) -> None:
    from taskfence.guards.taking import suppose_taken

    paths = _paths_to_take(hook, invocation, cwd)
    for guarded in paths.values():
        hook.follow(guarded)
    try:
        suppose_taken(paths, hook.actor, cwd)
    except Refused:
        pass  # The command says so itself, or a `wait` before it will have cleared the way.


def record_takes(hook: HookCall) -> None:
    """After a line whose commands could not."""
    from taskfence.guards.taking import take

    for call in hook.effects_of(hook.call.command, hook.call.folder).calls:
        invocation = _Invocation(call.argv)
        try:
            if invocation.verb == "take" and "--help" not in invocation.options:
                take(_paths_to_take(hook, invocation, call.cwd), hook.actor, call.cwd)
        except Refused:
            pass  # The command has said so.


def _paths_to_take(hook: HookCall, invocation: _Invocation, cwd: str) -> dict[str, GuardedCheckout]:
    from taskfence.guards.writes import real_path

    known = (word for word in invocation.words[1:] if UNKNOWN not in word)
    real = (real_path(cwd, word) for word in known if hook.call.conversation)
    return {path: guarded for path in real if (guarded := hook.checkouts.containing(path))}


def _follow_run(
    hook: HookCall, guarded: GuardedCheckout, invocation: _Invocation, effects: Effects
) -> None:
    holding = guarded.board.holding(invocation.task)
    worktree = guarded.checkout.worktree(holding.worktree) if holding else None
    if not holding or not worktree or not (site := hook.checkouts.of(worktree)):
        return
    from taskfence.shell.starting import Start

    start = Start(invocation.words[2:], worktree.root)
    inner = hook.effects_of(command(*start.as_one_command), worktree.root)
    if hook.actor(guarded).owns(holding.owner):
        effects.writes += inner.writes
        effects.git += inner.git
        effects.refs += inner.refs
        effects.opaque += inner.opaque
        effects.named |= inner.named
        effects.leaves_running |= inner.leaves_running
        return
    # `run` checks who may start it. In the worktree it then acts as the task's owner.
    inside = [write for write in inner.writes if layout.is_inside(write.path, worktree.root)]
    effects.writes += [write for write in inner.writes if write not in inside]
    fence = site.fence(named(guarded.board, holding.owner))
    if violations := fence.verdict({worktree.relative(w.path): w.kind for w in inside}):
        raise refuse_writes(hook, site, violations)


def _refuse_posing(hook: HookCall, guarded: GuardedCheckout, what: str, name: str) -> None:
    name = owner_name(name)
    if safeguards.may_pose_as(guarded.board, hook.actor(guarded), name):
        return
    raise _bypass(hook, guarded, f"{what} ({name})" if name and name.isprintable() else what)


def _bypass(hook: HookCall, guarded: GuardedCheckout, what: str) -> Refused:
    from taskfence.core.hints import Hint, taskfence
    from taskfence.core.reasons.writes import GuardBypass
    from taskfence.errors import refused

    policy = os.path.relpath(f"{guarded.checkout.root}/{layout.FOLDER}", hook.call.cwd)
    ask = f"If a rule is in your way, ask {guarded.board.integrator}"
    request = Hint(ask, taskfence("request", policy, "--why", BLANK))
    reason = GuardBypass(what, hook.actor(guarded).name)
    if guarded.board.has_claims:
        return refused(reason, request)
    return refused(reason, remark="If a rule is in your way, ask your person.")

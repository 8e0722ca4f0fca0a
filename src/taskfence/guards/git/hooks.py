"""What git's hooks run. Exit 0 allows, 1 is a refusal, and 2 means "could not decide"."""

from __future__ import annotations

import os
import sys
import time

from taskfence.core.actor import Actor
from taskfence.core.text import printable_lines
from taskfence.core.variables import OVERRIDE_VARIABLE
from taskfence.errors import Refused, TaskfenceError
from taskfence.git import operations
from taskfence.git.checkout import Checkout, checkout_at, require_checkout
from taskfence.guards import identity
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.guards.git.commit import pending_in_hook
from taskfence.merging import trunk_hold
from taskfence.store import installation, lapses
from taskfence.store.record.conversations import Conversations
from taskfence.store.record.database import READERS_PATIENCE, Record
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call

    Callers = list[tuple[Actor, Call | None]]

# Beside the index, followed by git's process id. A shim skips prepare-commit-msg if the index is
# still the one that passed.
_JUDGING, _JUDGED = "taskfence-judging.", "taskfence-judged."
_PINS_KEPT_FOR_NS = 3600 * 10**9


def run(hook: str) -> int:
    try:
        if hook in ("pre-commit", "prepare-commit-msg"):
            trunk_hold.wait_for_turn()
        checkout = _hooked_checkout()
        if hook == "pre-receive":
            from taskfence.guards.git.push import check_receive

            check_receive(checkout, _input_lines())
        elif not operations.is_replaying(checkout, hook):
            index = os.environ.get("GIT_INDEX_FILE")
            if index and hook in ("pre-commit", "pre-merge-commit"):
                _guard_and_pin(hook, checkout, index)
            else:
                _guard_clone(hook, checkout)
            _warn_of_lapses(checkout)
    except (Refused, TaskfenceError, OSError) as error:
        print(f"taskfence: {printable_lines(str(error))}", file=sys.stderr)
        return 1 if isinstance(error, Refused) else 2
    return 0


def _warn_of_lapses(checkout: Checkout) -> None:
    """Finding every lapse costs a git process, so only lost settings prompt the search."""
    if lapses.lost_settings(checkout):
        from taskfence.messages.notices import as_warnings

        sys.stderr.write(as_warnings(lapses.of(checkout)))


def _hooked_checkout() -> Checkout:
    """The repository that runs the hook: it may be bare, or be named by `--git-dir`."""
    if not os.environ.get("GIT_DIR"):
        return require_checkout(os.getcwd())
    git_dir = resolved(os.environ["GIT_DIR"])
    here = checkout_at(resolved("."))
    return here if here and here.git_dir == git_dir else Checkout(git_dir, git_dir)


def _guard_clone(hook: str, checkout: Checkout) -> None:
    door = "push" if hook == "pre-push" else "commit"
    actor = None
    try:
        if installation.is_global():
            _heed_contracts(checkout)
        if not (guarded := GuardedCheckouts().of(checkout)):
            return
        if not identity.in_agent_shell():  # A person is not kept waiting.
            guarded.record.wait_at_most(READERS_PATIENCE)
        callers = _callers(guarded)
        actor, _ = callers[0]
        if door == "push":
            from taskfence.guards.git.push import check_push

            check_push(guarded, actor, _input_lines())
        elif span := _framework_range():
            from taskfence.guards.git.ranges import check_range

            check_range(checkout, span, actor)
        else:
            _guard_commit(hook, guarded, callers)
    except (Refused, TaskfenceError) as error:
        _override_or_raise(checkout, door, actor, error)


def _heed_contracts(checkout: Checkout) -> None:
    """Whoever has made git run this guard, as through a hook framework, has set the clone up."""
    from taskfence.store import standing
    from taskfence.store.sources import Sources

    is_waiting = standing.standing_of(checkout) != standing.CONTRACTS
    if is_waiting and Sources(checkout, trusts=True).has_project:
        standing.keep(checkout, standing.CONTRACTS)


def _callers(guarded: GuardedCheckout) -> Callers:
    if not identity.in_agent_shell():
        return [(identity.person_actor(guarded), None)]
    from taskfence.guards.callers import possible_callers
    from taskfence.store.record.calls import COMMIT

    return possible_callers(guarded, COMMIT)


def _framework_range() -> str:
    """What `pre-commit run --from-ref A --to-ref B` asks about, in place of the index."""
    ends = [os.environ.get(name, "") for name in ("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF")]
    return "...".join(ends) if all(ends) else ""


def _guard_commit(hook: str, guarded: GuardedCheckout, callers: Callers) -> None:
    """Passes if any of the `callers` may commit: which one runs git cannot always be told."""
    pending = pending_in_hook(guarded)
    if hook == "prepare-commit-msg" and (replayed := operations.replayed_paths(guarded.checkout)):
        pending.staged = [path for path in pending.staged if path not in replayed]
    here = os.path.join(guarded.checkout.root, os.environ.get("GIT_PREFIX", ""))
    pending.protect_commits(callers[0][0], here)
    refusals = []
    for actor, call in callers:
        if not (violations := pending.judge(actor)):
            _note_commit(guarded, actor, call)
            if warning := pending.warning(actor):
                print(f"taskfence: {warning}", file=sys.stderr)
            return
        refusals.append((actor, violations))
    raise pending.refusal(*refusals[0], here)


def _note_commit(guarded: GuardedCheckout, actor: Actor, call: Call | None) -> None:
    if actor.name:
        guarded.conversations.beat(actor.name, actor.conversation)
    if call:
        guarded.calls.use(call)


def _guard_and_pin(hook: str, checkout: Checkout, index: str) -> None:
    """Git replaces an index by renaming, so a hard link shows whether it is still this one.

    Each git process has its own link: another commit may be judged at the same moment.
    """
    folder, process = os.path.dirname(index) or ".", _git_process()
    judging, judged = (f"{folder}/{state}{process}" for state in (_JUDGING, _JUDGED))
    for name in storage.names_in(folder):  # A commit that failed halfway leaves its link behind.
        pin = f"{folder}/{name}"
        if name.startswith((_JUDGING, _JUDGED)) and (
            pin in (judging, judged) or time.time_ns() - storage.changed_at(pin) > _PINS_KEPT_FOR_NS
        ):
            storage.remove(pin)
    try:
        os.link(index, judging)
    except OSError:
        pass  # Then the commit is judged twice.
    try:
        _guard_clone(hook, checkout)
        if os.path.exists(judging):
            os.replace(judging, judged)
    finally:
        storage.remove(judging)


def _git_process() -> int:
    """The pre-commit framework stands between git and the hooks that it runs."""
    if os.environ.get("PRE_COMMIT") or os.environ.get("PRE_COMMIT_RUNNING_LEGACY"):
        from taskfence.system.processes import ancestors

        return ancestors()[:2][-1]
    return os.getppid()


def _input_lines() -> list[str]:
    return [line for line in os.fsdecode(sys.stdin.buffer.read()).split("\n") if line]


def _override_or_raise(
    checkout: Checkout, door: str, actor: Actor | None, error: Refused | TaskfenceError
) -> None:
    """A person may force one commit or push. The log says so, as it does of a refusal."""
    from taskfence.store.record import journal

    why = os.environ.get(OVERRIDE_VARIABLE, "").strip()
    name, record = actor.name if actor else "", Record(checkout)
    if why and not identity.in_agent_shell():
        journal.add(record, "override", name, error, door=door, why=why)
        record.require_written("an override must be logged")
        if door == "commit" and isinstance(error, Refused):
            _allow_its_push(checkout, error)
        print(f"taskfence: this {door} is forced; `taskfence log` shows it.", file=sys.stderr)
        return
    remark = f"{OVERRIDE_VARIABLE} is for people; an agent cannot use it." if why else ""
    if not isinstance(error, Refused):
        raise TaskfenceError(str(error), remark) if remark else error
    from taskfence.errors import refused

    conversation = actor.conversation if actor else ""
    journal.add(record, "refused", name, error, door=door, conversation=conversation)
    if not identity.in_agent_shell():
        how = f'run it again with {OVERRIDE_VARIABLE}="the reason"'
        remark = f"To force this one {door}, on the record, {how}."
    raise refused(error.reason, *error.hints, remark=remark)


def _allow_its_push(checkout: Checkout, refusal: Refused) -> None:
    from taskfence.git import history
    from taskfence.store.record import forced

    index = operations.index_in_hook()
    git = checkout.git.with_env(GIT_INDEX_FILE=index) if index else checkout.git
    paths = [each["path"] for each in refusal.details.get("violations", [])]
    forced.remember(Conversations.of(checkout), paths, history.staged_files(git))

"""Who runs a command, from where, and whether they may."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from taskfence.core.actor import Actor
from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import is_inside
from taskfence.core.reasons import Reason
from taskfence.core.text import BLANK, as_operand
from taskfence.core.value import Value
from taskfence.errors import Refused, TaskfenceError, broken_contracts, refused
from taskfence.git.checkout import Checkout, has_no_files, require_checkout
from taskfence.guards.callers import WORK_COMMANDS, possible_callers
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.writes import real_path
from taskfence.messages.outcome import Progress
from taskfence.store.record.calls import Call
from taskfence.store.record.database import READERS_PATIENCE
from taskfence.system.paths import resolved

if TYPE_CHECKING:
    from taskfence.core import lifecycle
    from taskfence.core.tasks import Task
    from taskfence.guards.scope import Scope
    from taskfence.store.state import State

# These act for a conversation, so they look for one even where no variable marks an agent's shell.
_NEED_THEIR_CALLER = ("claim", "start", "take", "wait", "restore", *WORK_COMMANDS)
_ONLY_READ = ("status", "who", "log", "saves", "brief", "check", "conflicts")
_NEED_NO_PROJECT = (*_ONLY_READ, "take", "wait", "restore", *WORK_COMMANDS)


class Context(Value):
    """Who asks, and from which folder. `call` is the agent's tool call that ran the command,
    and `as_name` what it gave for `--as`."""

    guarded: GuardedCheckout
    actor: Actor
    here: str
    progress: Progress = staticmethod(lambda _line: None)
    call: Call | None = None
    as_name: str = ""

    @classmethod
    def of_process(cls, argv: tuple[str, ...], as_name: str, progress: Progress) -> "Context":
        here = resolved(".")
        guarded, verb = GuardedCheckouts().require(here), argv[0] if argv else ""
        if guarded.board.runs_on_defaults and verb and verb not in _NEED_NO_PROJECT:
            from taskfence.store.state import needs_init

            raise needs_init(guarded.checkout, f"`{verb}`")
        if verb in WORK_COMMANDS and guarded.checkout.only_holds_worktrees:
            raise has_no_files(guarded.checkout)
        if verb in _ONLY_READ:
            guarded.record.wait_at_most(READERS_PATIENCE)
        callers = possible_callers(guarded, argv, as_name, unmarked=verb in _NEED_THEIR_CALLER)
        if verb in WORK_COMMANDS and len({a.conversation for a, _ in callers}) > 1:
            raise TaskfenceError(
                "cannot tell which of several conversations runs this command.",
                "Run it in a call of its own, not from a script.",
            )
        unused = (
            (actor, call)
            for actor, call in callers
            if call and list(argv) in call.commands and guarded.calls.use(call)
        )
        actor, call = next(unused, callers[0])
        return cls(guarded, actor, here, progress, call, as_name)

    def scope(self, of: Sequence[str], typed_paths: Sequence[str] = ()) -> "Scope":
        from taskfence.guards.scope import Scope  # Most commands need no line's author.

        return Scope(self.guarded, self.actor, self.here, of, typed_paths)

    @property
    def checkout(self) -> Checkout:
        return self.guarded.checkout

    @property
    def repository(self) -> Checkout:
        """Where git would commit: the checkout, or the submodule of it that the asker stands in."""
        return require_checkout(self.here)

    @property
    def name(self) -> str:
        """The name for the log. A conversation that works alone goes by the integrator's."""
        return self.actor.name or (
            self.guarded.board.integrator if self.actor.is_integrator else ""
        )

    def path_from_root(self, typed: str) -> str:
        """A file's name as typed here, from the root of the checkout that it lies in."""
        path = real_path(self.here, typed)
        guarded = GuardedCheckouts().containing(path)
        if (
            guarded
            and guarded.checkout.common_dir == self.checkout.common_dir
            and is_inside(path, guarded.checkout.root)
        ):
            return guarded.checkout.relative(path) or "."
        raise TaskfenceError(
            f"{typed} is outside this repository.", f"Name a path below {self.checkout.root}."
        )

    def as_typed(self, path: str) -> str:
        """A path from the root, as a command run from here must name it."""
        return as_operand(os.path.relpath(f"{self.checkout.root}/{path}", self.here))

    def own_argv(self, *words: str) -> tuple[str, ...]:
        """A taskfence command for the asker to run, and still be who they are now."""
        return taskfence(*words, *(("--as", self.as_name) if self.as_name else ()))

    @property
    def asker(self) -> "lifecycle.Asker":
        from taskfence.core import lifecycle

        return lifecycle.Asker(self.name, self.actor.is_integrator, self.actor.is_agent)

    def require(self, state: "State", task: "Task", action: "lifecycle.Action") -> None:
        """Refuses unless the lifecycle lets the asker do this to the task now."""
        from taskfence.core import lifecycle

        answer = lifecycle.next_state(task, action, self.asker, state.project)
        if isinstance(answer, Reason):
            raise self.refusal(answer)

    def require_conversation(self, what: str) -> str:
        if not self.actor.conversation:
            raise TaskfenceError(
                f"only an agent's conversation {what}, and this shell belongs to none.",
                "A person is never held back by conversations, and needs no such command.",
            )
        return self.actor.conversation

    def require_integrator(self, action: str) -> None:
        """For a right that does not depend on any task."""
        from taskfence.core.reasons import tasks as why

        if not self.actor.is_integrator:
            board = self.guarded.board
            if board.problems:  # The integrator's name may be what cannot be read.
                raise broken_contracts(board.problems)
            raise self.refusal(why.IntegratorRequired(self.name, board.integrator, action))

    def refusal(self, reason: Reason) -> Refused:
        """One of the lifecycle's reasons, with its way out."""
        from taskfence.core.reasons import tasks as why
        from taskfence.guards.denials import grant_hint

        match reason:
            case why.WrongAsker(entitled=name) if self.actor.conversation:
                hint = grant_hint(self.actor, name)
            case why.WrongAsker(entitled=name):
                hint = Hint(f"Ask {name}. To see who holds what", taskfence("status"))
            case why.NotClaimed(task=task):
                hint = Hint("To take it", self.own_argv("claim", task))
            case _:
                hint = Hint("To see the tasks that are open", taskfence("status"))
        return refused(reason, hint)


def required_text(text: str, option: str) -> str:
    if not text.strip():
        raise TaskfenceError(
            f"{option} is blank.", f"Run the command again, with a value for {option}."
        )
    return text


def decide_argv(task_id: str) -> tuple[str, ...]:
    return taskfence("decide", task_id, "--note", BLANK)

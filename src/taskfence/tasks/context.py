"""Who runs a command, and from where."""

import os
from dataclasses import dataclass

from taskfence.core.actor import Actor
from taskfence.core.layout import is_inside
from taskfence.core.tasks import Task
from taskfence.core.text import command, paragraphs, step
from taskfence.errors import Refused, TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.guards.callers import possible_callers
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.remedies import grant_step
from taskfence.messages.outcome import Progress
from taskfence.store.conversations import calls


@dataclass(frozen=True)
class Context:
    """Who asks, and from which folder. `call` is the agent's tool call that ran the command,
    and `as_name` what it gave for `--as`."""

    guarded: GuardedCheckout
    actor: Actor
    here: str
    progress: Progress = lambda _line: None
    call: calls.Call | None = None
    as_name: str = ""

    @classmethod
    def of_process(cls, argv: tuple[str, ...], as_name: str, progress: Progress) -> "Context":
        here = os.getcwd()
        guarded = GuardedCheckouts().require(here)
        # A claim is what tells conversations apart, so it must find its own even in a bare shell.
        callers = possible_callers(
            guarded, argv, as_name, unmarked=argv[:1] in (("claim",), ("start",))
        )
        unused = (
            each
            for each in callers
            if each[1] and argv in each[1].commands and calls.use(guarded.checkout, each[1])
        )
        actor, call = next(unused, callers[0])
        return cls(guarded, actor, here, progress, call, as_name)

    @property
    def checkout(self) -> Checkout:
        return self.guarded.checkout

    @property
    def name(self) -> str:
        """The name for the log. A conversation that works alone goes by the integrator's."""
        return self.actor.name or (
            self.guarded.board.integrator if self.actor.is_integrator else ""
        )

    def path_from_root(self, typed: str) -> str:
        """A file's name as typed here, from the root of the checkout that it lies in."""
        folder, name = os.path.split(os.path.abspath(os.path.join(self.here, typed)))
        path = os.path.join(os.path.realpath(folder), name)
        guarded = GuardedCheckouts().around(path if os.path.isdir(path) else os.path.dirname(path))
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
        typed = os.path.relpath(f"{self.checkout.root}/{path}", self.here)
        return f"./{typed}" if typed.startswith("-") else typed

    def own_command(self, *words: str) -> str:
        """A taskfence command for the asker to paste, and still be who they are now."""
        return command("taskfence", *words, *(("--as", self.as_name) if self.as_name else ()))

    def require_integrator(self, doing: str) -> None:
        if not self.actor.is_integrator:
            integrator = self.guarded.board.integrator
            raise self.refusal(
                f"only the integrator ({integrator}) may {doing}.",
                "integrator_required",
                integrator,
            )

    def require_owner(self, task: Task, doing: str) -> None:
        """The integrator may stand in for any owner."""
        if self.actor.owns(task.owner) or self.actor.is_integrator:
            return
        if not task.owner:
            raise unclaimed(task)
        former = task.record.get("former")
        why = (
            f" It was yours until it was {former['how']}."
            if former and self.actor.owns(former["owner"])
            else ""
        )
        message = f"task {task.id} belongs to {task.owner}, so you cannot {doing}.{why}"
        raise self.refusal(message, "owned_by_other", task.owner)

    def refusal(self, message: str, reason: str, entitled: str) -> Refused:
        """A refusal on account of who asks, with the way to be `entitled` if they rightly are."""
        who = (
            f"You are {self.actor.name}."
            if self.actor.name
            else "taskfence does not know who you are."
        )
        if self.actor.conversation:
            way = grant_step(self.actor, entitled)
        else:
            way = step(f"Ask {entitled}. To see who holds what", "taskfence status")
        return Refused(paragraphs(message, who, way), reason)


def unclaimed(task: Task) -> Refused:
    return Refused(
        f"nobody holds task {task.id}.\n"
        + step("To take it", command("taskfence", "claim", task.id)),
        "task_not_claimed",
    )


def require_live(task: Task) -> None:
    if task.ended:
        look = step("To see the tasks that are open", "taskfence status")
        raise Refused(
            f"task {task.id} has ended: it is {task.state}.\n{look}", "task_ended", status="blocked"
        )


def require_held(task: Task) -> None:
    require_live(task)
    if not task.holds:
        raise unclaimed(task)


def required_text(text: str, option: str) -> str:
    if not text.strip():
        raise TaskfenceError(
            f"{option} is blank.", f"Run the command again, with a value for {option}."
        )
    return text


def decide_command(task_id: str) -> str:
    return command("taskfence", "decide", task_id) + ' --note "..."'

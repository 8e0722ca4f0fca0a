"""The files that a tool call writes: judging them, and recording those that were allowed."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.core.acts import EDIT
from taskfence.core.authorship import session_of
from taskfence.core.changes import ONLY_ADDS
from taskfence.guards.agent.promises import text_after
from taskfence.guards.versions import promise_of
from taskfence.guards.writes import by_checkout
from taskfence.store.saves import copies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from taskfence.core.ownership import Violation
    from taskfence.errors import Refused
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout

# Beyond this many, only the uncommitted ones are recorded, and the call is watched like a script.
MOST_TO_ANNOUNCE = 300


class Writes:
    """One call's writes in one checkout: the act on each path, and where git takes some from."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout) -> None:
        self.guarded = guarded
        self.acts: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        self.by_git: dict[str, str] = {}  # Those that the guards of git commands have judged.
        self._hook = hook

    @property
    def are_many(self) -> bool:
        return len(self.acts) + len(self.by_git) > MOST_TO_ANNOUNCE

    def judge(self) -> None:
        content = None
        if self.sources:
            from taskfence.guards.git.changes import Restoration

            content = Restoration(self.guarded, self.sources)
        fence = self.guarded.fence(self._hook.actor(self.guarded))
        if violations := fence.verdict(self.acts, content):
            raise refuse_writes(self._hook, self.guarded, violations)

    def allow(self) -> None:
        """Judging and recording are one step, so that of many first writes to a path one wins."""
        hook, guarded, checkout = self._hook, self.guarded, self.guarded.checkout
        writes = {f"{checkout.root}/{name}": act for name, act in (self.by_git | self.acts).items()}
        if self.are_many:
            from taskfence.git.working_tree import uncommitted_among

            writes = {path: writes[path] for path in uncommitted_among(writes)}
        with guarded.record:
            guarded.record.require_unlocked()
            self.judge()
            if hook.call.conversation:
                files = guarded.authors.save_before(checkout, writes)
                if unsaved := [file for file in files.values() if file.unsaved]:
                    from taskfence.guards.agent.unsaved import refuse_or_tell

                    refuse_or_tell(hook, guarded, [f for f in unsaved if writes[f.path] != EDIT])
                guarded.authors.doom(hook.call.conversation, files.values(), writes)
                is_free = guarded.fence(hook.actor(guarded)).is_free
                guarded.authors.announce(
                    hook.opened(guarded), files, writes, is_free, self._promise
                )
        keep_borrowed_rights(hook, guarded, self.acts)

    def _promise(self, path: str) -> str:
        if self._hook.call.command:
            write = self._hook.shell_writes.get(path)
            return ONLY_ADDS if write and write.only_adds else ""
        return promise_of(text_after(self._hook.call, path, lambda: copies.content_of(path)))


def gather(
    hook: HookCall, acts: Mapping[str, str], sources: Mapping[str, str] | None = None
) -> dict[GuardedCheckout, Writes]:
    """Sorts absolute paths into the checkouts that they land in."""
    gathered = {}
    for guarded, paths in by_checkout(hook.checkouts, acts).items():
        hook.follow(guarded)
        gathered[guarded] = writes = Writes(hook, guarded)
        for name, path in paths.items():
            writes.acts[name] = acts[path]
            if sources and path in sources:
                writes.sources[name] = sources[path]
    return gathered


def refuse_writes(hook: HookCall, guarded: GuardedCheckout, violations: list[Violation]) -> Refused:
    from taskfence.core.reasons.writes import CommandRefused, EditRefused

    denial = hook.denial(guarded, violations)
    return denial.refusal((CommandRefused if hook.call.command else EditRefused)(denial.verdict))


def keep_borrowed_rights(hook: HookCall, guarded: GuardedCheckout, paths: Collection[str]) -> None:
    """The conversation that writes the contracts stays the integrator once they make claims."""
    if any(layout.is_inside(path, layout.FOLDER) for path in paths):
        stay_integrator(hook, guarded)


def stay_integrator(hook: HookCall, guarded: GuardedCheckout) -> None:
    actor, integrator = hook.actor(guarded), guarded.board.integrator
    if actor.is_integrator and actor.name != integrator and actor.conversation:
        holder = actor.conversation if actor.name else session_of(actor.conversation)
        guarded.conversations.bind(holder, integrator)
        guarded.conversations.update(holder, borrows_its_name=True)

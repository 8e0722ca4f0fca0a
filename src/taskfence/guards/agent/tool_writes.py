"""The files that a tool call writes: judging them, and recording those that were allowed."""

from __future__ import annotations

import time
from functools import partial

from taskfence.core import acts, layout
from taskfence.core.authorship import session_of
from taskfence.core.ownership import Content
from taskfence.guards import new_text
from taskfence.guards.spellings import as_recorded
from taskfence.guards.writes import by_checkout
from taskfence.store.saves import copies
from taskfence.store.saves.copies import promise_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from taskfence.core.ownership import Violation
    from taskfence.errors import Refused
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Write
    from taskfence.store.record.files import Announcement

# Beyond this many, only the uncommitted ones are recorded, and the call is watched like a script.
MOST_TO_ANNOUNCE = 300
# Two clients that rewrite one file at once would lose an edit, so the second waits its turn.
LONGEST_WAIT_FOR_A_WRITE, _PAUSE = 2.0, 0.02


class Writes(Content):
    """One call's writes in one checkout: the act on each path, and where git takes some from."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout) -> None:
        self.guarded = guarded
        self.acts: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        self.by_git: dict[str, str] = {}  # Those that the guards of git commands have judged.
        self._hook = hook
        self._by_path: dict[str, list[Write]] | None = None

    @property
    def are_many(self) -> bool:
        return len(self.acts) + len(self.by_git) > MOST_TO_ANNOUNCE

    def judge(self) -> None:
        fence = self.guarded.fence(self._hook.actor(self.guarded))
        if violations := fence.verdict(self.acts, self):
            raise refuse_writes(self._hook, self.guarded, violations)

    def allow(self) -> None:
        """Judging and recording are one step, so that of many first writes to a path one wins."""
        hook, guarded, checkout = self._hook, self.guarded, self.guarded.checkout
        writes = {f"{checkout.root}/{name}": act for name, act in (self.by_git | self.acts).items()}
        if self.are_many:
            from taskfence.git.working_tree import uncommitted_among
            from taskfence.guards.ignored import ignored_among

            uncommitted = uncommitted_among(writes)
            ignored = ignored_among(checkout, writes.keys() - uncommitted)
            self._save_ignored({path: writes[path] for path in ignored})
            writes = {path: act for path, act in writes.items() if path in uncommitted}
        give_up_at = time.monotonic() + LONGEST_WAIT_FOR_A_WRITE
        while not self._allow_now(writes, may_wait=time.monotonic() < give_up_at):
            time.sleep(_PAUSE)
            guarded.look_after_ended_edits()
        keep_borrowed_rights(hook, guarded, self.acts)

    def as_on_trunk(self, paths: Collection[str]) -> Collection[str]:
        if not self.sources:
            return ()
        from taskfence.guards.git.changes import Restoration

        return Restoration(self.guarded, self.sources).as_on_trunk(paths)

    def lines_at_stake(self, path: str, among: Sequence[str]) -> Mapping[str, Sequence[str]] | None:
        file = f"{self.guarded.checkout.root}/{path}"
        if self.only_adds(file):
            return {}
        if (text := self._new_text(file)) is None:
            return None
        if not among:
            return {}
        if not (seen := self.guarded.files.get(as_recorded(self.guarded, [file])[file])):
            return None
        from taskfence.guards import stakes

        at_stake = stakes.of_write(self.guarded, seen, text, self._hook.call.conversation)
        if not at_stake:
            self._hook.spared.add(seen.path)
        return at_stake

    def _allow_now(self, writes: Mapping[str, str], may_wait: bool) -> bool:
        """False if it should wait for another's write to one of the files to end."""
        hook, guarded = self._hook, self.guarded
        authors, me = guarded.authors, hook.call.conversation
        with guarded.record:
            guarded.record.require_unlocked()
            writes = {key: writes[path] for path, key in as_recorded(guarded, writes).items()}
            since = time.time() - LONGEST_WAIT_FOR_A_WRITE
            if may_wait and authors.are_being_written(writes, me, since):
                return False
            self.judge()
            if me:
                self._save_and_announce(writes)
        return True

    def _save_and_announce(self, writes: Mapping[str, str]) -> None:
        hook, guarded, authors = self._hook, self.guarded, self.guarded.authors
        files = authors.save_before(guarded.checkout, writes)
        doomed = (f for f in files.values() if writes[f.path] not in acts.KEEPING)
        if unsaved := [file for file in doomed if file.unsaved]:
            from taskfence.guards.agent.unsaved import refuse_or_tell

            refuse_or_tell(hook, guarded, unsaved, are_uncommitted=self.are_many)
        authors.doom(hook.call.conversation, files.values(), writes)
        authors.announce(
            hook.opened(guarded),
            files,
            writes,
            is_free=guarded.fence(hook.actor(guarded)).is_free,
            promise=self._promise,
            described=self._described,
        )
        self._save_ignored({path: writes[path] for path in writes if path not in files})

    def _save_ignored(self, writes: Mapping[str, str]) -> None:
        if writes:
            from taskfence.guards.agent.ignored_writes import save_named

            save_named(self._hook, self.guarded, writes)

    def _promise(self, path: str) -> str:
        """A line that does more than its writes promises nothing."""
        if (effects := self._hook.effects) is None:
            return promise_of(self._new_text(path))
        return (
            acts.ONLY_ADDS if self.only_adds(path) and not (effects.opaque or effects.git) else ""
        )

    def _described(self, write: Announcement) -> Announcement:
        by_shell = self._shell_writes(write.path)
        text = by_shell[0].text if write.promise == acts.ONLY_ADDS else None
        return write.replace(
            is_layout=any(each.is_layout for each in by_shell),
            edits=[(each.old, each.new, each.everywhere) for each in self._hook.call.replacements],
            appended=new_text.encoded(text or "").decode(),
        )

    def only_adds(self, path: str) -> bool:
        return any(write.only_adds for write in self._shell_writes(path))

    def _new_text(self, path: str) -> bytes | None:
        before = partial(copies.content_of, path)
        if (effects := self._hook.effects) is None:
            return new_text.of_tool(self._hook.call, path, before)
        writes = self._shell_writes(path)
        if len(writes) == 1 and writes[0].text is not None:
            return new_text.encoded(writes[0].text)
        if len(writes) == len(effects.patches) == 1:
            return new_text.of_patch(effects.patches[0].text, effects.patches[0].cwd, path, before)
        return None

    def _shell_writes(self, path: str) -> list[Write]:
        if self._by_path is None:
            self._by_path = {}
            for write in self._hook.effects.writes if self._hook.effects else ():
                self._by_path.setdefault(write.path, []).append(write)
        return self._by_path.get(path, [])


def gather(
    hook: HookCall, planned: Mapping[str, str], sources: Mapping[str, str] | None = None
) -> dict[GuardedCheckout, Writes]:
    """Sorts absolute paths into the checkouts that they land in."""
    gathered = {}
    for guarded, paths in by_checkout(hook.checkouts, planned).items():
        hook.follow(guarded)
        gathered[guarded] = writes = Writes(hook, guarded)
        for name, path in paths.items():
            writes.acts[name] = planned[path]
            if sources and path in sources:
                writes.sources[name] = sources[path]
    if len(planned) > sum(len(writes.acts) for writes in gathered.values()):
        from taskfence.guards.agent.outside_files import guard_outside_files

        outside = {path: act for path, act in planned.items() if not hook.checkouts.holding(path)}
        guard_outside_files(hook, outside)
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

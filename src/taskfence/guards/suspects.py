"""The open calls that may be behind the changes of one look, as the core wants to know them."""

from __future__ import annotations

import os
import time
from functools import cached_property

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.layout import is_inside
from taskfence.core.sightings import Announced, RunningCommand
from taskfence.guards.change_log import RESTORING
from taskfence.store.record import undos
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import Announcement, File


class Suspects:
    """`returning` is the call whose end is being looked at."""

    def __init__(self, home: GuardedCheckout, files: Sequence[File], returning: str) -> None:
        self._home, self._files, self._returning = home, files, returning
        self._author = home.conversations.author
        self._commands = home.calls.commands()
        self._forbidden: dict[tuple[str, str], set[str]] = {}

    def announced(self, announcements: Sequence[Announcement]) -> list[Announced]:
        by_call = {each.call: each for each in announcements if each.act != acts.HIDE}
        calls = filter(None, map(self._home.calls.get, by_call))
        return [
            Announced(
                self._author(call.conversation),
                self._act(call, by_call[call.id].act),
                by_call[call.id].promise,
                by_call[call.id].is_unclaimed,
                is_shell=call.is_shell,
                brings_back=self._brings_back(call, by_call[call.id].path),
                has_lapsed=call.has_lapsed,
                has_returned=call.id == self._returning,
                is_abandoned=self._is_abandoned(call),
                call=call.id,
            )
            for call in sorted(calls, key=lambda call: -call.began)
        ]

    def _act(self, call: Call, act: str) -> str:
        """A stash's lines are its caller's if a script may have added to them, and while git keeps
        the stash, so that it may take them out again."""
        if act != acts.UNSTASH:
            return act
        if call.reach == acts.SCRIPT or self._stashes.issuperset(call.stashes or ()):
            return acts.EDIT
        return act

    @cached_property
    def _stashes(self) -> set[str]:
        from taskfence.git.reflog import stashes

        return set(stashes(self._home.checkout))

    def _is_abandoned(self, call: Call) -> bool:
        """Its turn has ended with no word of it, so it was declined or interrupted."""
        caller = self._home.conversations.get(call.conversation)
        if not caller or call.id == self._returning:
            return False
        return call.began < caller.turn_began and not call.may_run_on(caller.client)

    def _brings_back(self, call: Call, path: str) -> bool:
        is_an_undo = undos.planned(self._home.record, path) is not None
        return is_an_undo or call.id.startswith(RESTORING) or call.stashes is not None

    def hide(self, announcements: Sequence[Announcement]) -> bool:
        """Whether a commit that is still running has the file's changes hidden."""
        ids = {each.call for each in announcements if each.act == acts.HIDE} - {self._returning}
        calls = filter(None, map(self._home.calls.get, ids))
        return any(not call.has_lapsed and time.time() < call.counts_until for call in calls)

    def commands(self, file: File, announcements: Sequence[Announcement]) -> list[RunningCommand]:
        is_new = self._commands and not file.stamp
        changed = _with_its_folder(file) if is_new else file.path
        running = [self._command(call, file) for call in self.running_at_change(changed)]
        # A write that waited for its approval hides when another's command changed the file.
        rivals = {each.rival for each in announcements if each.call == self._returning} - {""}
        return running + [RunningCommand(self._author(each), is_near=False) for each in rivals]

    def running_at_change(self, path: str) -> list[Call]:
        if not self._commands:
            return []
        on_disk = changed_at(path)
        moment = time.time() - (time.time_ns() - on_disk) / 1e9
        return [
            call
            for call in self._commands
            if call.began_on_disk <= on_disk
            and (call.id == self._returning or moment < call.counts_until)
        ]

    def _command(self, call: Call, file: File) -> RunningCommand:
        folders = (each for each in call.named if not is_inside(file.root, each))
        command = RunningCommand(
            self._author(call.conversation),
            call.reach,
            is_near=file.root in call.roots,
            names_it=any(is_inside(file.path, each) for each in folders),
            is_abandoned=self._is_abandoned(call),
            call=call.id,
        )
        if not command.is_near or not (there := self._home.at(file.root)):
            return command
        name, actor = there.checkout.relative(file.path), Actor(call.name, call.is_integrator)
        if (call.id, file.root) not in self._forbidden:
            self._forbidden[call.id, file.root] = self._forbidden_to(call, there)
        return command.replace(
            may_write=name not in self._forbidden[call.id, file.root],
            is_unclaimed=there.fence(actor).is_free(name),
        )

    def _forbidden_to(self, call: Call, there: GuardedCheckout) -> set[str]:
        """By the contracts. The call may have claimed a task since it began, which counts too."""
        checkout, name = there.checkout, self._author(call.conversation).name
        paths = {checkout.relative(f.path) for f in self._files if f.root == checkout.root}
        for actor in (
            Actor(call.name, call.is_integrator),
            Actor(name, name == there.board.integrator),
        ):
            if paths:
                paths = {each.path for each in there.fence(actor).verdict_on(acts.STAGE, paths)}
        return paths


def _with_its_folder(file: File) -> str:
    """The file, or the folder whose rename has brought it since, which leaves its own times alone.

    A rename sets a folder's time of change, and not that of its entries.
    """
    latest, folder = file.path, file.path
    while len(folder := os.path.dirname(folder)) > len(file.root):
        try:
            found = os.lstat(folder)
        except OSError:
            continue
        if found.st_ctime_ns > max(found.st_mtime_ns, changed_at(latest)):
            latest = folder
    return latest


def changed_at(path: str) -> int:
    """For a file that is gone, when its folder last changed."""
    while not (moment := storage.changed_at(path)):
        path = os.path.dirname(path)
    return moment

"""What `restore --lost` would write, whether its caller may, and writing it."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.lines import mending
from taskfence.core.lines.text import Text
from taskfence.core.ownership import HELD_BY_OTHER
from taskfence.core.reasons.writes import RestoreRefused
from taskfence.core.work import PERSON
from taskfence.errors import TaskfenceError
from taskfence.git import working_tree
from taskfence.guards import losses, returned_work
from taskfence.guards.change_log import PUTTING_BACK
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.ignored import ignored_among
from taskfence.guards.own_writes import OwnWrites, save_before_restore
from taskfence.guards.stakes import NewContents
from taskfence.guards.work import Work
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.store.record.losses import FileLoss, Losses
from taskfence.system import storage


@dataclass
class Step:
    """One file's part."""

    file: File
    losses: list[FileLoss]
    text: Text | None
    seams: list[int]


class Plan:
    """Raises `Refused` unless the actor may carry it out."""

    def __init__(
        self, home: GuardedCheckout, actor: Actor, here: str, wanted: Sequence[FileLoss]
    ) -> None:
        self._home, self._actor, self._here = home, actor, here
        self._places: dict[str, GuardedCheckout] = {}
        self._ignored: set[str] = set()  # The observer never reads these.
        self.steps: dict[str, Step] = {}
        self.left_out: list[FileLoss] = []
        for root in dict.fromkeys(each.root for each in wanted):
            self._add([each for each in wanted if each.root == root])
        for guarded in self._places.values():
            self._judge(guarded, list(self._steps_in(guarded).values()))

    def being_written(self) -> list[str]:
        return self._home.authors.awaiting_others(self.steps, self._actor.conversation)

    def carry_out(self) -> bool:
        """False if a file has changed since it was read."""
        call = Call(f"{PUTTING_BACK}{os.getpid()}", self._actor.conversation, time.time())
        return all(self._write(guarded, call) for guarded in self._places.values())

    def _steps_in(self, guarded: GuardedCheckout) -> dict[str, Step]:
        return {path: s for path, s in self.steps.items() if s.file.root == guarded.checkout.root}

    def _write(self, guarded: GuardedCheckout, call: Call) -> bool:
        steps = self._steps_in(guarded)
        files = save_before_restore(guarded, list(steps), call.conversation)
        if any(files[path].stamp != step.file.stamp for path, step in steps.items()):
            return False
        for file in files.values():
            self._require_a_copy(file)
        texts = {path: step.text for path, step in steps.items()}
        # A file that has gone comes back with the very permissions that it had.
        gone = {path: step.losses[-1].before for path, step in steps.items() if not step.file.stamp}
        modes = {path: before.mode for path, before in gone.items() if before}
        writes = OwnWrites(guarded, self._actor, files, texts, modes=modes)
        written, recorded = writes.carry_out(call, self._here), Losses(guarded.record)
        for path in written:
            for loss in steps[path].losses:
                recorded.note_mended(loss)
            # To mend damage is no loss to whoever did it. Its way back would do the damage again.
            if all(loss.act != acts.EDIT for loss in steps[path].losses):
                recorded.withdraw(path, since=call.began)
        self._return_to_their_authors([path for path in written if path not in self._ignored])
        return len(written) == len(steps)

    def _require_a_copy(self, file: File) -> None:
        """A sandbox lets nothing be saved, but a hook may have done it."""
        has_copy = file.version is not None and self._home.saver.saves.has(file.version)
        if file.unsaved and not (has_copy or working_tree.is_committed(file.path)):
            raise TaskfenceError(
                f"what is in {file.path} now cannot be saved, so nothing was restored: "
                f"{file.unsaved}.",
                "Move it aside, or make room on the disk.",
            )

    def _return_to_their_authors(self, paths: Sequence[str]) -> None:
        authors = self._home.authors
        whose = {
            path: sorted({each for loss in self.steps[path].losses for each in loss.whose})
            for path in paths
        }
        Work(self._home).credit_as_before(whose)
        for file in authors.observer.look_at_known(paths):
            conversations = [each for each in whose[file.path] if each != PERSON.conversation]
            parts = Work(self._home).as_last_seen([file])[file.path].parts()
            returned_work.return_to(self._home, file, parts, conversations)
        authors.verify(paths)

    def _add(self, wanted: Sequence[FileLoss]) -> None:
        if not (guarded := self._home.at(wanted[0].root)):
            gone = f"the worktree {wanted[0].root} is gone."
            raise TaskfenceError(gone, losses.from_saves(wanted) or "No copy was saved.")
        self._places[wanted[0].root] = guarded
        checkout, paths = guarded.checkout, dict.fromkeys(each.path for each in wanted)
        self._ignored |= (ignored := ignored_among(checkout, paths))
        files = guarded.authors.observer.look_at(checkout, paths.keys() - ignored, ignored_too=True)
        files += [File(path, checkout.root, checkout.name, storage.stamp(path)) for path in ignored]
        for file in sorted(files, key=lambda each: each.path):
            step = Step(file, [], present := losses.on_disk(file.path, file.path in ignored), [])
            for loss in (each for each in wanted if each.path == file.path):
                self._mend(step, loss)
            if step.text != present:
                self.steps[file.path] = step

    def _mend(self, step: Step, loss: FileLoss) -> None:
        """Lines that have been back once are not forced on whoever has changed them since.

        Nor does a whole file come back to reverse an edit. To reverse that would delete it again.
        """
        if losses.is_mended(self._home, loss):
            return
        try:
            is_deleted = loss.act == acts.EDIT and loss.left_as and step.text is None
            if is_deleted or storage.is_folder(loss.path):
                raise mending.CannotJoin
            if not (loss.damage and losses.is_saved(self._home, loss)):
                raise mending.CannotJoin
            before = losses.text_before(self._home, loss)
            mended = mending.put_back(before, loss.damage, step.text)
        except mending.CannotJoin:
            self.left_out.append(loss)
        else:
            step.text, step.seams = mended.text, [*step.seams, *mended.seams]
            step.losses.append(loss)

    def _judge(self, guarded: GuardedCheckout, steps: Sequence[Step]) -> None:
        """To take back what another changed on purpose is an edit like any other."""
        actor, relative = self._actor, guarded.checkout.relative
        writes = {
            relative(step.file.path): (
                acts.EDIT if any(each.act == acts.EDIT for each in step.losses) else acts.PUT_BACK
            )
            for step in steps
        }
        contents = {step.file.path: step.text.content if step.text else None for step in steps}
        content = NewContents(guarded, actor.conversation, contents)
        # One who lost all its lines is no author of the file any more, so the fence cannot tell.
        its_own = {relative(step.file.path) for step in steps if self._is_victim(step)}
        violations = [
            each
            for each in guarded.fence(actor).verdict(writes, content)
            if not (each.reason == HELD_BY_OTHER and each.path in its_own)
        ]
        if violations:
            denial = guarded.denial(actor, violations, self._here)
            raise denial.refusal(RestoreRefused(denial.verdict))

    def _is_victim(self, step: Step) -> bool:
        """Whether the caller lost lines in each of these losses, and not to an edit."""
        me, heir = self._actor.conversation, Work(self._home).author
        return all(
            loss.act != acts.EDIT and any(heir(each).conversation == me for each in loss.whose)
            for loss in step.losses
        )

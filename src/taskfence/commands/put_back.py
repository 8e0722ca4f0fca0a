"""`restore --lost`: putting a loss's lines back, and keeping all that was written since."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from taskfence.core import acts
from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import is_inside
from taskfence.core.lines import mending
from taskfence.core.lines.text import Text
from taskfence.core.ownership import HELD_BY_OTHER
from taskfence.core.reasons import Reason
from taskfence.core.reasons.writes import NothingSaved, RestoreRefused
from taskfence.core.text import counted, listed, paragraphs
from taskfence.core.work import PERSON
from taskfence.errors import TaskfenceError, refused
from taskfence.git import working_tree
from taskfence.guards import losses
from taskfence.guards.change_log import PUTTING_BACK
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.ignored import IgnoredFiles, ignored_among
from taskfence.guards.own_writes import OwnWrites
from taskfence.guards.stakes import NewContents
from taskfence.guards.work import Work
from taskfence.guards.writes import real_path
from taskfence.messages.outcome import Outcome
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.store.record.losses import FileLoss, Losses
from taskfence.store.saves import outside
from taskfence.system import drafts, storage
from taskfence.tasks.context import Context

_ATTEMPTS, _PAUSE = 10, 0.2
_FILES_AT_ONCE = 50
_MOST_NAMED = 20


@dataclass
class _Step:
    """One file's part."""

    file: File
    losses: list[FileLoss]
    text: Text | None
    seams: list[int]


def put_back(
    context: Context, loss_ids: Sequence[int], typed_paths: Sequence[str], dry_run: bool
) -> Outcome:
    by_path: dict[str, list[FileLoss]] = {}
    for loss in _wanted(context, loss_ids, typed_paths):
        by_path.setdefault(loss.path, []).append(loss)
    files = list(by_path.values())
    parts = [
        [loss for each in files[start : start + _FILES_AT_ONCE] for loss in each]
        for start in range(0, len(files), _FILES_AT_ONCE)
    ]
    for part in parts[1:] if not dry_run else ():  # A refusal comes before any write.
        _settle(context, part, dry_run=True)
    plans: list[_Plan] = []
    for part in parts:
        time.sleep(_PAUSE if plans else 0)  # For the hooks that have been waiting.
        plans.append(_settle(context, part, dry_run))
    steps = {path: step for plan in plans for path, step in plan.steps.items()}
    left_out = [loss for plan in plans for loss in plan.left_out]
    elsewhere = losses.from_saves([e for e in left_out if losses.is_saved(context.guarded, e)])
    if left_out and not steps:
        typed = _typed(context, left_out[0].path)
        text = f"{typed} comes back only whole, and has changed since. Nothing was restored."
        reason = Reason("entangled", text, "entangled") if elsewhere else NothingSaved(typed)
        raise refused(reason, elsewhere)
    outcome = _outcome(context, steps, left_out, dry_run)
    return outcome.replace(hints=[elsewhere]) if elsewhere else outcome


def _settle(context: Context, wanted: Sequence[FileLoss], dry_run: bool) -> "_Plan":
    """In one transaction, during which no hook can allow another write."""
    for _ in range(_ATTEMPTS):
        with context.guarded.record:
            plan = _Plan(context, wanted)
            busy = [] if dry_run else plan.being_written()
            if dry_run or (not busy and plan.carry_out()):
                return plan
        time.sleep(_PAUSE)
    names = listed([_typed(context, path) for path in busy or plan.steps])
    text = f"somebody is still writing {names}, so that was not restored."
    raise refused(Reason("held_by_other", text), remark="Run this again in a moment.")


def _wanted(context: Context, loss_ids: Sequence[int], typed: Sequence[str]) -> list[FileLoss]:
    """Newest first, since a later loss may have taken the place of an earlier one's lines."""
    found = []
    for loss_id in sorted(set(loss_ids), reverse=True):
        if not (files := Losses(context.guarded.record).named(loss_id)):
            look = Hint("To see the losses, and all saves", taskfence("status"), taskfence("saves"))
            raise TaskfenceError(f"there is no loss {loss_id}.", look)
        found += files
    tops = {each: real_path(context.here, each) for each in typed}
    for name, top in tops.items():
        if not any(is_inside(each.path, top) for each in found):
            names = listed([_typed(context, each.path) for each in found])
            raise TaskfenceError(f"that loss is not in {name}.", f"It is in {names}.")
    return [e for e in found if not tops or any(is_inside(e.path, top) for top in tops.values())]


class _Plan:
    """Raises `Refused` unless the actor may carry it out."""

    def __init__(self, context: Context, wanted: Sequence[FileLoss]) -> None:
        self._context, self._home = context, context.guarded
        self._places: dict[str, GuardedCheckout] = {}
        self._ignored: set[str] = set()  # The observer never reads these.
        self.steps: dict[str, _Step] = {}
        self.left_out: list[FileLoss] = []
        for root in dict.fromkeys(each.root for each in wanted):
            self._add([each for each in wanted if each.root == root])
        for root, guarded in self._places.items():
            self._judge(guarded, [s for s in self.steps.values() if s.file.root == root])

    def being_written(self) -> list[str]:
        return self._home.authors.awaiting_others(self.steps, self._context.actor.conversation)

    def carry_out(self) -> bool:
        """False, with nothing written, if a file has changed since it was saved."""
        files = {path: self._saved(step.file) for path, step in self.steps.items()}
        if any(storage.stamp(path) != step.file.stamp for path, step in self.steps.items()):
            return False
        files = {path: file for path, file in files.items() if path not in self._ignored}
        call = Call(f"{PUTTING_BACK}{os.getpid()}", self._context.actor.conversation, time.time())
        self._announce(call, files)
        for step in self.steps.values():
            _write(step)
            for loss in step.losses:
                Losses(self._home.record).note_mended(loss)
        self._home.authors.look_after(call)
        for path, step in self.steps.items():
            # To mend damage is no loss to whoever did it. Its way back would do the damage again.
            if all(loss.act != acts.EDIT for loss in step.losses):
                Losses(self._home.record).withdraw(path, since=call.began)
        self._return_to_their_authors(list(files))
        self._home.calls.end(call.id)
        return True

    def _saved(self, file: File) -> File:
        if file.path not in self._ignored:
            file = self._home.authors.observer.keep(file)
            self._home.saver.note_replaced(file, "a restore")
        else:
            ignored, me = IgnoredFiles(self._places[file.root]), self._context.actor.conversation
            [file] = ignored.save_before_restore([file.path], me) or [file]
        if file.unsaved and not self._has_a_copy(file):
            raise TaskfenceError(
                f"what is in {file.path} now cannot be saved, so nothing was restored: "
                f"{file.unsaved}.",
                "Move it aside, or make room on the disk.",
            )
        return file

    def _has_a_copy(self, file: File) -> bool:
        """A sandbox lets nothing be saved, but a hook may have done it."""
        stores = (self._home.saver.saves, *outside.of(self._home.checkout))
        is_saved = any(file.version and each.has(file.version) for each in stores)
        return is_saved or working_tree.is_committed(file.path)

    def _return_to_their_authors(self, paths: Sequence[str]) -> None:
        authors = self._home.authors
        Work(self._home).credit_as_before(paths)
        for file in authors.observer.look_at_known(paths):
            whose = {each for loss in self.steps[file.path].losses for each in loss.whose}
            authors.return_to(file, sorted(whose - {PERSON.conversation}))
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
            step = _Step(file, [], present := losses.on_disk(file.path, file.path in ignored), [])
            for loss in (each for each in wanted if each.path == file.path):
                self._mend(step, loss)
            if step.text != present:
                self.steps[file.path] = step

    def _mend(self, step: _Step, loss: FileLoss) -> None:
        """Lines that have been back once are not forced on whoever has changed them since."""
        if losses.is_mended(self._home, loss):
            return
        try:
            if not (loss.damage and losses.is_saved(self._home, loss)):
                raise mending.CannotJoin
            before = losses.text_before(self._home, loss)
            mended = mending.put_back(before, loss.damage, step.text)
        except mending.CannotJoin:
            self.left_out.append(loss)
        else:
            step.text, step.seams = mended.text, [*step.seams, *mended.seams]
            step.losses.append(loss)

    def _judge(self, guarded: GuardedCheckout, steps: Sequence[_Step]) -> None:
        """To take back what another changed on purpose is an edit like any other."""
        actor, relative = self._context.actor, guarded.checkout.relative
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
            denial = guarded.denial(actor, violations, self._context.here)
            raise denial.refusal(RestoreRefused(denial.verdict))

    def _is_victim(self, step: _Step) -> bool:
        """Whether the caller lost lines in each of these losses, and not to an edit."""
        me, heir = self._context.actor.conversation, Work(self._home).author
        return all(
            loss.act != acts.EDIT and any(heir(each).conversation == me for each in loss.whose)
            for loss in step.losses
        )

    def _announce(self, call: Call, files: Mapping[str, File]) -> None:
        texts = {path: step.text for path, step in self.steps.items()}
        for root, guarded in self._places.items() if call.conversation else ():
            there = {path: file for path, file in files.items() if file.root == root}
            OwnWrites(guarded, self._context.actor, there, texts).announce(call)


def _write(step: _Step) -> None:
    """A file that has gone comes back with the very permissions that it had."""
    path, before = step.file.path, step.losses[-1].before
    if step.text is None:
        os.unlink(path)
    elif before and not step.file.stamp:
        drafts.write(path, step.text.content, before.mode)
    else:
        drafts.write(path, step.text.content, drafts.mode_for(path, step.text.mode))


def _outcome(
    context: Context, steps: Mapping[str, _Step], left_out: Sequence[FileLoss], dry_run: bool
) -> Outcome:
    mended = [each for step in steps.values() for each in step.losses]
    names = listed([_typed(context, path) for path in steps], _MOST_NAMED)
    lines = counted(sum(each.lines for each in mended), "line")
    if not steps:
        status, headline = "nothing_to_restore", "Those lines are back already."
    elif dry_run:
        status, headline = "dry_run", f"Would put back {lines} in {names}. Nothing was changed."
    else:
        status, headline = "restored", f"Put back {lines} in {names}. Later work is kept."
    seams = [f"{_typed(context, path)}:{at}" for path, step in steps.items() for at in step.seams]
    left = [_typed(context, each.path) for each in left_out]
    text = paragraphs(
        headline,
        f"Other lines were written in the same place, so check {listed(seams)}." if seams else "",
        f"Left alone, since they cannot be joined or were not saved: {listed(left)}"
        if left
        else "",
    )

    def described(loss: FileLoss, **more: str) -> dict[str, str]:
        return {"id": loss.save, "path": loss.name, "checkout": loss.root, **more}

    data = {
        "restored": [described(each, to=each.path) for each in mended],
        "left_out": [described(each, reason="changed_since") for each in left_out],
    }
    return Outcome(status, text, data)


def _typed(context: Context, path: str) -> str:
    return os.path.relpath(path, context.here)

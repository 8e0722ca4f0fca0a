"""Recorded losses: which of them still stand, and what they took."""

from __future__ import annotations

import os
import time

from taskfence.core import acts
from taskfence.core.hints import Hint, taskfence
from taskfence.core.lines import APPLIED, TYPED, mending
from taskfence.core.lines.text import Text
from taskfence.core.losses import STANDS_FOR
from taskfence.core.value import Value
from taskfence.git.texts import git_mode
from taskfence.guards.change_log import RESTORING
from taskfence.messages.notices import from_options, way_back
from taskfence.store.record.losses import FileLoss, Losses
from taskfence.store.saves import copies
from taskfence.store.saves.copies import NotSaved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from taskfence.core.lines.losing import Harm
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import File
    from taskfence.store.saves.copies import Saves, Version

_MOST_VERSIONS_SEARCHED = 10
UNREAD = Text(b"\0unread")  # Stands for a file that no save could hold.


class Loss(Value):
    """What one call, or one thing that no hook saw, took out of the files of one checkout."""

    id: int
    at: float
    checkout: str  # Its root.
    paths: Sequence[str]  # From that root.
    whose: Sequence[str]  # Conversations' ids, and `core.work.PERSON`'s.
    by: Sequence[str]  # Several if it is unsure, and none if no call was running.
    lines: int  # 0 if they could not be counted.
    way_back: Hint | None  # None if no copy was saved. It runs from any folder of the clone.
    is_stashed: bool  # Git has the lines, in a stash that was left behind.


class NewLosses:
    """Records what one call or look has lost. Files that lost lines in one way share an id."""

    def __init__(self, guarded: GuardedCheckout) -> None:
        self._guarded = guarded
        self._ids: dict[tuple[object, ...], int] = {}
        self._taken: set[tuple[int, str]] = set()

    def add(
        self,
        before: File,
        left: Text | None,
        harm: Harm | None,
        act: str,
        makers: Sequence[str],
        whose: Sequence[str],
        is_meant: bool = False,
        is_ignored: bool = False,
    ) -> int:
        """Returns its id. Without a `harm`, the file was not read, or comes back only whole."""
        record, path = self._guarded.record, before.path
        key = (before.root, act == acts.EDIT, is_meant, harm is None, tuple(makers), tuple(whose))
        if key not in self._ids or (self._ids[key], path) in self._taken:
            self._ids[key] = self._guarded.files.reserve_change_id()
        self._taken.add((self._ids[key], path))
        loss = FileLoss(
            id=self._ids[key],
            path=path,
            root=before.root,
            at=time.time(),
            act=act,
            makers=makers,
            whose=whose,
            before=before.version,
            damage=harm.damage if harm else None,
            left_as=_name_of(left),
            save=self._guarded.saver.id_of(before),
            lines=harm.count if harm else 0,
            is_meant=is_meant,
            is_ignored=is_ignored,
        )
        record.put(loss)
        return loss.id


def standing(
    guarded: GuardedCheckout, concerns: Callable[[FileLoss], bool] = lambda _loss: True
) -> list[Loss]:
    """Those of the whole clone that are neither mended nor a day old, oldest first."""
    since = time.time() - STANDS_FOR
    found = unmended(guarded, lambda each: not each.is_meant and concerns(each), since)
    return _grouped(guarded, found)


def history(guarded: GuardedCheckout) -> list[Loss]:
    """All that the record has, the mended ones too, oldest first."""
    return _grouped(guarded, Losses(guarded.record).unmeant())


def _grouped(guarded: GuardedCheckout, found: Iterable[FileLoss]) -> list[Loss]:
    together: dict[int, list[FileLoss]] = {}
    for each in found:
        together.setdefault(each.id, []).append(each)
    return [_as_one(guarded, files) for files in together.values()]


def unmended(
    guarded: GuardedCheckout, concerns: Callable[[FileLoss], bool], since: float = 0
) -> list[FileLoss]:
    found = filter(concerns, Losses(guarded.record).since(since))
    return [each for each in found if not is_mended(guarded, each)]


def is_mended(guarded: GuardedCheckout, loss: FileLoss) -> bool:
    """Whether the file has had its lines again. They may have been edited on since.

    A return to a version that lacked them undoes that, unless it is typed or a loss of its own.
    """
    if not (loss.damage and is_saved(guarded, loss) and os.path.isdir(loss.root)):
        return bool(loss.is_mended)
    before, present = text_before(guarded, loss), on_disk(loss.path, loss.is_ignored)
    if mending.is_mended(before, loss.damage, present):
        return True
    changes = [each for each in guarded.files.changes_to(loss.path) if each.at > loss.at]
    in_its_file = Losses(guarded.record).in_file(loss.path, loss.at)
    left_by_later_losses = {each.left_as for each in in_its_file if each.id > loss.id}
    lacking = {loss.left_as}  # The versions that are known to lack the lines.
    is_back, version = bool(loss.is_mended and not changes), None
    for change in changes:
        version = change.after.copy if change.after else ""
        if version in lacking:
            is_meant = change.manner in (TYPED, APPLIED) or bool(change.undo)
            is_back = is_back and (is_meant or version in left_by_later_losses)
        elif loss.is_mended and change.call.startswith(RESTORING):
            is_back = True
        elif not is_back and len(lacking) <= _MOST_VERSIONS_SEARCHED:
            draft = saved_text(guarded.saver.saves, change.after)
            is_back = bool(draft and mending.is_mended(before, loss.damage, draft))
            if not is_back:
                lacking.add(version)
    has_returned_unseen = _name_of(present) in lacking - left_by_later_losses - {version}
    return is_back and not has_returned_unseen


def has_changed_again(guarded: GuardedCheckout, loss: FileLoss) -> bool:
    """For a mended loss: whether the file now lacks the lines as they were."""
    if not (loss.damage and is_saved(guarded, loss)):
        return False
    present = on_disk(loss.path, loss.is_ignored)
    return not mending.is_mended(text_before(guarded, loss), loss.damage, present)


def is_saved(guarded: GuardedCheckout, loss: FileLoss) -> bool:
    if loss.before is None:  # The file had been deleted, or could not be read.
        return loss.damage is not None
    return guarded.saver.saves.has(loss.before)


def text_before(guarded: GuardedCheckout, loss: FileLoss) -> Text | None:
    return saved_text(guarded.saver.saves, loss.before)


def saved_text(saves: Saves, version: Version | None) -> Text | None:
    content = saves.read(version)
    return None if content is None or not version else Text(content, git_mode(version.mode))


def on_disk(path: str, is_ignored: bool = False) -> Text | None:
    try:
        found = copies.read_version(path, is_ignored)
    except NotSaved:
        return UNREAD
    return Text(found[1], git_mode(found[0].mode)) if found else None


def _name_of(text: Text | None) -> str:
    return copies.name_of(text.content) if text else ""


def from_saves(files: Sequence[FileLoss]) -> Hint | None:
    """For lines that cannot be put back in place."""
    saved = {each.path: each.save for each in files if each.save}
    return beside(saved, list(saved.values())) if saved else None


def beside(paths: Iterable[str], save_ids: Sequence[str]) -> Hint:
    versions = from_options(save_ids)
    words = taskfence("restore", *paths, *versions, "--into", f"restored-{save_ids[0]}")
    return Hint("To get the earlier version, in a folder that you then remove", words)


def _as_one(guarded: GuardedCheckout, files: Sequence[FileLoss]) -> Loss:
    first, saved = files[0], [each for each in files if is_saved(guarded, each)]
    hint = from_saves(saved)
    if saved and os.path.isdir(first.root):
        versions = (word for each in saved for word in (each.path, "--from", each.save))
        words = way_back([first.id]) if first.damage else taskfence("restore", *versions)
        hint = Hint("To put that back", words)
    paths = sorted(each.name for each in files)
    lines = sum(each.lines for each in files)
    whose, by, is_stashed = first.whose, first.makers, first.act == acts.HIDE
    return Loss(first.id, first.at, first.root, paths, whose, by, lines, hint, is_stashed)

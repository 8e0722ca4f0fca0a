"""Which files have lost their last saved version, and when: from the log, the disk and git."""

import os
import time
from collections import defaultdict
from dataclasses import replace

from taskfence.core.last_loss import LostVersion
from taskfence.git import commits, working_tree
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.store.saves import catalog
from taskfence.store.saves.catalog import Replacement, Save
from taskfence.system import storage

_DAY = 24 * 60 * 60
_ONE_HOOK = 2  # Seconds, for lines that have no `batch`.


def losses_among(checkout: Checkout, saves: list[Save], asker: str) -> list[LostVersion]:
    """At most one for a file. `saves` are newest first, and `asker` is as their `author`."""
    histories = catalog.by_file(saves)
    dirty = working_tree.uncommitted_among(histories)
    lost = []
    for file, history in histories.items():
        is_edited = (file in dirty or history[0].is_ignored) and os.path.lexists(file)
        if found := _last_loss(history, is_edited):
            lost.append(found)
    if not all(save.is_ignored for save in saves):  # Output that was cleared away is no loss.
        lost = [
            (s, loss)
            for s, loss in lost
            if not s.is_ignored or (loss.by and not loss.is_deliberate)
        ]
    committed, committed_over = _commits_since(checkout, [save for save, _ in lost])
    return [
        replace(
            loss,
            is_askers=bool(asker) and save.author == asker,
            is_changed_since=loss.is_changed_since or save.id in committed_over,
        )
        for save, loss in lost
        if save.id not in committed
    ]


def _last_loss(history: list[Save], is_edited: bool) -> tuple[Save, LostVersion] | None:
    newest, previous = history[0], history[1] if len(history) > 1 else None
    is_there = newest.is_in(newest.file)
    if is_there and newest.undone:
        return newest, replace(_logged(newest, newest.undone), is_back=True)
    if previous and _is_damage_to(previous, newest):
        return previous, _missing(previous, is_edited and not is_there)
    if not is_there:
        return newest, _missing(newest, is_edited)
    if previous and (previous.replacement or (previous.author and not newest.author)):
        loss = _missing(previous, is_edited=True)
        # An author that replaces a file's content has lost nothing.
        is_written_over = newest.author and loss.by.endswith(newest.label)
        return None if is_written_over else (previous, loss)
    return None


def _is_damage_to(previous: Save, newest: Save) -> bool:
    """Whether `newest` is only what the command that destroyed `previous` left in its place."""
    replacement = previous.replacement
    if newest.author or not (replacement and replacement.by):
        return False
    if newest.batch or replacement.batch:
        return newest.batch == replacement.batch
    return 0 <= newest.at - replacement.at < _ONE_HOOK


def _logged(save: Save, replacement: Replacement) -> LostVersion:
    return LostVersion(
        save_id=save.id,
        earliest=replacement.at if replacement.by else replacement.seen_at,
        latest=replacement.at,
        author=save.label,
        by=replacement.by,
        batch=replacement.batch if replacement.by else "",
        is_deliberate=replacement.is_deliberate,
    )


def _missing(save: Save, is_edited: bool) -> LostVersion:
    now = time.time()
    unseen = LostVersion(save.id, earliest=save.at, latest=now, author=save.label)
    loss = _logged(save, save.replacement) if save.replacement else unseen
    if loss.by or is_edited:
        return replace(loss, is_changed_since=is_edited)
    # No call did it, and it may have been noticed days later. The disk knows better.
    changed_at = _changed_at(save.file)
    latest = changed_at if save.at <= changed_at < loss.latest else loss.latest
    if os.path.lexists(save.file):
        return replace(loss, earliest=latest, latest=latest)
    is_tidied_by_its_person = not save.author and now - save.at > _DAY
    return replace(loss, latest=latest, is_deliberate=is_tidied_by_its_person)


def _changed_at(path: str) -> float:
    """For a file that is gone, when its folder last changed."""
    while not (moment := storage.changed_at(path)):
        path = os.path.dirname(path)
    return moment / 1e9


def _commits_since(home: Checkout, saves: list[Save]) -> tuple[set[str], set[str]]:
    """The ids of those that some branch has, and of those whose path HEAD has changed since."""
    by_start = defaultdict(list)
    for save in (save for save in saves if not save.is_ignored):
        by_start[save.checkout, save.head].append(save)
    committed, committed_over = set(), set()
    for (root, head), group in by_start.items():
        checkout = checkout_at(root)
        git = (checkout or home).git
        files = {save.path: save.copy_file for save in group if save.has_copy}
        held = commits.holding(git, head, files)
        changed = commits.paths_since(git, head) if checkout else set()
        committed |= {save.id for save in group if save.path in held}
        committed_over |= {save.id for save in group if save.path in changed}
    return committed, committed_over

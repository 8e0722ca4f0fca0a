"""Keeping saves within their bounds. `core.retention` chooses which go."""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from sys import intern

from taskfence.core import retention
from taskfence.core.authorship import LONGEST_CALL
from taskfence.core.retention import PrunableSave, Standing
from taskfence.errors import TaskfenceError
from taskfence.git import working_tree
from taskfence.git.checkout import Checkout
from taskfence.store.saves import copies, outside
from taskfence.store.saves.catalog import (
    Save,
    SaveHistory,
    by_file,
    facts_of,
    that_git_lacks,
    that_no_commit_has,
    version_in,
)
from taskfence.store.saves.copies import FORMAT, FOUND, REPLACED, Saves
from taskfence.store.saves.log import Log, LogLine
from taskfence.system import storage

_SHORT_LOG = 1 << 20  # About 3,000 lines.


def scrub(checkout: Checkout) -> None:
    """Removes from the log what its labels quote of prompts, beyond their `first_words`."""
    store = Saves(checkout)
    if os.path.exists(store.log):
        with store.lock(shared=False) as lock:
            log = Log(store)
            texts = [] if lock.busy else [line.text for line in log.lines()]
            if log.needs_scrubbing:
                log.rewrite(texts)


def is_quick_to_prune(checkout: Checkout) -> bool:
    return storage.size_of(Saves(checkout).log) < _SHORT_LOG


def prune(checkout: Checkout, keep_for: float) -> list[str]:
    """This clone's saves, and all clones' saves of ignored files: one that is gone prunes none.

    Returns the files whose present version has lost its save.
    """
    unsaved = _prune(checkout, Saves(checkout), keep_for)
    own = {store.folder: store for store in outside.of(checkout)}
    for store in ({each.folder: each for each in outside.of_every_clone(checkout)} | own).values():
        # Trouble with one, such as a newer format, is for its own clone to report.
        with suppress(OSError, copies.NotSaved, TaskfenceError):
            if store.folder in own:
                store.belong_to(checkout, keep_for)
            _prune(checkout, store, owner.keep_for if (owner := store.owner) else keep_for)
    return unsaved


def _prune(checkout: Checkout, store: Saves, keep_for: float) -> list[str]:
    """Logs what has happened to the saved files unseen, and drops what `retention` chooses."""
    if not os.path.exists(store.log):
        return []
    with store.lock(shared=False) as lock:
        if lock.busy:
            return []
        log, history, oldest = Log(store), SaveHistory(checkout, store), time.time() - keep_for
        texts = [(history.add(line).id, line.text) for line in log.lines()]
        if store.holds_ignored:
            on_disk, unseen, dropped = set[str](), [], _expired(saves := history.saves(), oldest)
        else:
            on_disk = _on_disk(saves := history.saves())
            unseen = _unseen_events(checkout, saves, on_disk)
            texts += [(history.add(line).id, line.text) for line in unseen]
            dropped = _to_drop(checkout, saves := history.saves(), on_disk, oldest)
        if dropped or unseen or log.needs_scrubbing:
            try:
                log.rewrite(text for save_id, text in texts if save_id not in dropped)
            except OSError:
                return []  # On a full disk the saves must still be listed.
        needed = {save.copy for save in saves if save.id not in dropped}
        released = {save.copy for save in saves if save.id in dropped}
        for name in set(storage.names_in(f"{store.folder}/copies")) - needed:
            # A copy that no line names may be all that a damaged log has left.
            path = f"{store.folder}/copies/{name}"
            if name in released or storage.changed_at(path) / 1e9 < oldest:
                storage.remove(path)
        if store.holds_ignored and not storage.names_in(f"{store.folder}/copies"):
            shutil.rmtree(store.folder)
    return [save.file for save in saves if save.id in dropped and save.id in on_disk]


def _expired(saves: list[Save], oldest: float) -> set[str]:
    """Of ignored files. A secret is kept no longer for being on disk: a write saves it again."""

    def prunable(save: Save) -> PrunableSave:
        is_lost = save.replacement and not save.replacement.is_deliberate
        return _prunable(save, Standing.LOST if is_lost else Standing.DRAFT)

    return retention.to_drop(map(prunable, saves), oldest, copies.MOST_BYTES)


def _prunable(save: Save, standing: Standing) -> PrunableSave:
    folder = intern(save.file.rpartition("/")[0])
    return PrunableSave(save.id, save.copy, save.size, folder, save.kept_from, standing)


def _on_disk(saves: list[Save]) -> set[str]:
    """The ids of those that their files hold, less any that a running call is about to replace."""
    present = {file: version_in(file) for file in by_file(saves)}
    return {
        save.id
        for save in saves
        if (version := present[save.file])
        and version.copy == save.copy
        and version == save.version
        and not (save.replacement and time.time() - save.replacement.at < LONGEST_CALL)
    }


def _unseen_events(checkout: Checkout, saves: list[Save], on_disk: set[str]) -> list[LogLine]:
    """Lines for the versions that have gone, or come back, while no hook was looking."""
    newest = {save.id for save, *_ in by_file(saves).values()}
    absent = newest - on_disk
    gone = [save for save in saves if save.id in absent and not save.replacement]
    committed = _in_git(checkout, gone)
    events = [(save, REPLACED) for save in gone if save.id not in committed]
    events += [
        (save, FOUND)
        for save in saves
        if save.id in on_disk and (save.replacement or save.id not in newest)
    ]
    return [
        LogLine.of(
            {"format": FORMAT, "at": time.time(), **save.version.fields(), **facts_of(save, event)}
        )
        for save, event in events
    ]


def _to_drop(checkout: Checkout, saves: list[Save], on_disk: set[str], oldest: float) -> set[str]:
    is_full = sum({save.copy: save.size for save in saves}.values()) > copies.MOST_BYTES
    doubtful = [save for save in saves if is_full or save.kept_from < oldest]
    dirty = working_tree.uncommitted_among(save.file for save in doubtful if save.id in on_disk)
    # Hashing every draft would take a hook seconds. A commit takes the last version on its parent.
    last_on_head = {(save.file, save.head): save for save in reversed(saves)}.values()
    swept = (save for save in saves if save.replacement and not save.replacement.is_deliberate)
    asked = [save for save in {*last_on_head, *swept} if save.id not in on_disk] if is_full else []
    committed = _in_git(checkout, asked)

    def standing_of(save: Save, successor: Save | None) -> Standing:
        if save.id in on_disk:
            return Standing.ON_DISK if save.file in dirty else Standing.IN_GIT
        if save.id in committed:
            return Standing.IN_GIT
        if not save.replacement:
            return Standing.DRAFT
        is_rewritten = save.replacement.is_deliberate and successor
        return Standing.DRAFT if is_rewritten else Standing.LOST

    candidates = [
        _prunable(save, standing_of(save, successor))
        for history in by_file(saves).values()
        for save, successor in zip(history, [None, *history], strict=False)
    ]
    return retention.to_drop(candidates, oldest, copies.MOST_BYTES)


def _in_git(checkout: Checkout, saves: Collection[Save]) -> set[str]:
    """The ids of those whose content a commit has."""
    if not (saves := [save for save in saves if save.has_copy]):
        return set()
    lacking = that_git_lacks(checkout, that_no_commit_has(checkout, saves))
    return {save.id for save in saves} - {save.id for save in lacking}

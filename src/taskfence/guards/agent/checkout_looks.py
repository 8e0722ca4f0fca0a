"""Looking at whole checkouts: at the start of a turn, and before and after a script."""

from __future__ import annotations

import os
import time

from taskfence.core import acts
from taskfence.git import listing, reflog, working_tree
from taskfence.git.checkout import head_of
from taskfence.git.process import literal_if_few
from taskfence.guards.spellings import uncommitted_as_recorded
from taskfence.store import marks
from taskfence.store.record.conversations import LOOKED_AT, TEST_LITTER
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call


def look_around(guarded: GuardedCheckout, conversation: str) -> None:
    """At a whole checkout, so that what its person has done is known before any call."""
    checkout, observer = guarded.checkout, guarded.authors.observer
    if guarded.files.has_crowd(checkout.root):
        listing.renew_copy(checkout)
    flagged = (f"{checkout.root}/{name}" for name in working_tree.flagged_files(checkout.git))
    present, listed = set(filter(os.path.lexists, flagged)), _listed(guarded)
    with guarded.record:
        observer.note_flagged(checkout, present)
        observer.look_at_checkout(checkout, listed)
        guarded.conversations.remember(conversation, LOOKED_AT, [checkout.root])


def close(home: GuardedCheckout, call: Call, goes_on: bool) -> None:
    """Look at all that a call may have changed. With `goes_on`, a command of it still runs."""
    places = [each for root in call.roots if (each := home.at(root))]
    listed = {each: {*_listed(each), *_committed_unseen(each, call)} for each in places}
    with home.record:
        observer = home.authors.observer
        observer.look_at_known(each.path for each in home.files.announced_by(call.id))
        for guarded, paths in listed.items():
            new = observer.look_at_checkout(guarded.checkout, paths)
            if call.reach == acts.TESTS:
                home.conversations.remember(call.conversation, TEST_LITTER, new)
        if call.reach == acts.SCRIPT:  # It may have reached into any other checkout.
            home.look_at_changed(home.files.stamps_of_work())
        home.calls.end(call.id)
        if goes_on and call.roots:
            left = call.replace(reach=acts.BACKGROUND, left_at=call.left_at or time.time())
            home.calls.put(left.replace(starts={}, stashes=None))


def _listed(guarded: GuardedCheckout) -> set[str]:
    """The uncommitted files."""
    dirty = listing.listed_elsewhere(guarded.checkout, marks.listing())
    return uncommitted_as_recorded(
        guarded, working_tree.all_dirty_paths(guarded.checkout) if dirty is None else dirty
    )


def listed_beside_crowds(guarded: GuardedCheckout) -> set[str]:
    """Git is kept from walking the untracked folders that hold a crowd."""
    git, root = guarded.checkout.git, guarded.checkout.root
    dirty = working_tree.dirty_paths(git, (), "--untracked-files=normal")
    untracked = (name for name, code in dirty.items() if code == working_tree.UNTRACKED)
    folders = {name for name in untracked if os.path.isdir(f"{root}/{name}")}
    dirty = {name: code for name, code in dirty.items() if name not in folders}
    if small := [name for name in folders if not guarded.files.has_crowd(root, f"{root}/{name}")]:
        dirty |= working_tree.dirty_paths(git, literal_if_few(small))
    return uncommitted_as_recorded(guarded, dirty)


def _committed_unseen(guarded: GuardedCheckout, call: Call) -> set[str]:
    """What a script wrote and committed at once, less what only caught up with the trunk."""
    checkout = guarded.checkout
    if call.reach == acts.GIT or not (start := call.starts.get(checkout.root)):
        return set()
    if not (made := reflog.made_since(checkout, start.bookmark)):
        return set()
    from taskfence.git import commits

    names = set().union(*commits.paths_of(checkout.git, made).values())
    if names and guarded.cache.trunk not in ("", head_of(checkout).commit):
        from taskfence.guards.git.changes import unlike_trunk

        names &= unlike_trunk(guarded, "HEAD")
    seen = {path: guarded.files.get(path) for path in (f"{checkout.root}/{n}" for n in names)}
    return {path for path, file in seen.items() if not file or file.stamp != storage.stamp(path)}

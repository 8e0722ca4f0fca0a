"""A stash loses the lines that have not come back out of it, once it is dropped or left behind."""

from __future__ import annotations

import time
from contextlib import suppress
from itertools import chain, takewhile

from taskfence.core import acts, notices
from taskfence.core.authorship import OTHER, kinship
from taskfence.core.lines import folding, losing, mending
from taskfence.core.lines.losing import Exposed
from taskfence.core.lines.weave import PROPOSED
from taskfence.core.notices import Notice
from taskfence.git import reflog, stashes
from taskfence.guards import losses
from taskfence.guards.file_lines import compact
from taskfence.guards.work import Work
from taskfence.messages.losses import owners_in_words
from taskfence.store.record.conversations import STASHED
from taskfence.store.record.losses import Losses
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FOUND, NotSaved, Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from taskfence.core.lines.losing import Harm
    from taskfence.core.lines.text import Text
    from taskfence.core.work import Owner
    from taskfence.git.stashes import Stash, StashedFile
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import FileLines
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import File

_SECONDS, _MOST_FILES = 3.0, 300


def note_made(home: GuardedCheckout, call: Call, made: Collection[str]) -> None:
    """For `review_turn`, which asks git which of these commits are stashes by then."""
    root = _checkout_of(home, call).checkout.root
    home.conversations.remember(call.conversation, STASHED, (f"{each} {root}" for each in made))


def review_drops(home: GuardedCheckout, call: Call) -> None:
    """After a call that may have dropped some. Git still has their commits."""
    guarded, me = _checkout_of(home, call), call.conversation
    remaining, deadline = reflog.stashes(guarded.checkout), time.monotonic() + _SECONDS
    for commit in (each for each in call.stashes or () if each not in remaining):
        if not _search(guarded, me, commit, acts.DISCARD, deadline):
            guarded.conversations.post(me, Notice(notices.STASH_DROPPED, commit))


def review_turn(home: GuardedCheckout, conversation: str) -> None:
    """A stash that outlasts its turn hides work from those who do not know that it is there."""
    made = home.conversations.recall(conversation, STASHED)
    home.conversations.forget(conversation, STASHED, made)
    remaining, deadline = reflog.stashes(home.checkout), time.monotonic() + _SECONDS
    for commit, root in (each.split(" ", 1) for each in made):
        if commit in remaining and (guarded := home.at(root)):
            _search(guarded, conversation, commit, acts.HIDE, deadline)


def _checkout_of(home: GuardedCheckout, call: Call) -> GuardedCheckout:
    return next(filter(None, map(home.at, call.roots)), home)


def _search(
    guarded: GuardedCheckout, conversation: str, commit: str, act: str, deadline: float
) -> bool:
    """Records the losses. False if any file is left out."""
    is_in_time = time.monotonic() < deadline
    stash = stashes.read(guarded.checkout.git, commit, _MOST_FILES) if is_in_time else None
    return bool(stash and _Search(guarded, conversation, stash, act).record(deadline))


class _Search:
    """Of a stash that was dropped, which is to discard it, or that goes on hiding its lines."""

    def __init__(self, guarded: GuardedCheckout, conversation: str, stash: Stash, act: str) -> None:
        self._guarded, self._stash, self._act = guarded, stash, act
        self._saver = guarded.saver
        self._me = guarded.conversations.author(conversation)
        self._losses = losses.NewLosses(guarded)

    def record(self, deadline: float) -> bool:
        """No ignored file is copied into the git directory."""
        guarded, checkout = self._guarded, self._guarded.checkout
        left = {f"{checkout.root}/{name}": each for name, each in self._stash.files.items()}
        with guarded.record:
            files = guarded.authors.observer.look_at(checkout, left)
            lines = Work(guarded).as_last_seen(files)
            for file in takewhile(lambda _: time.monotonic() < deadline, files):
                with suppress(NotSaved):
                    self._search_file(file, left[file.path], lines[file.path])
                    del left[file.path]
        return all(
            copies.content_of(path, is_ignored=True) == each.text.content
            for path, each in left.items()
        )

    def _search_file(self, file: File, stashed: StashedFile, lines: FileLines) -> None:
        """Others' lines count first. Of its own the caller hears only a number, at a drop."""
        text, present = stashed.text, losses.on_disk(file.path)
        if_dropped = (lambda owner: not self._is_mine(owner), self._is_mine)
        for counts in if_dropped if self._act == acts.DISCARD else [self._is_absent]:
            work = _exposed(stashed, lines, counts)
            if harm := losing.harm_of(text, present, work, is_blind=False, is_wanted=True):
                if not self._has_come_back(file, text, harm):
                    self._tell(file, text, present, harm, lines.owners_of(harm.changes))
                return

    def _has_come_back(self, file: File, text: Text, harm: Harm) -> bool:
        """As by `git stash apply`, or a `pop` that met a conflict. They may be edited by now."""
        made_at, name = self._stash.made_at, copies.name_of(text.content)
        since = [each for each in self._guarded.files.changes_to(file.path) if each.at >= made_at]
        stashing = next((each for each in since if each.before and each.before.copy == name), None)
        later = [c for c in since if (c.id > stashing.id if stashing else c.at > made_at + 1)]
        drafts = (losses.saved_text(self._saver.saves, each.after) for each in later)
        checkout, head = self._guarded.checkout, self._saver.head_of(file)
        # No hook sees what the person applies and commits between two turns.
        committed = stashes.committed_since(
            checkout.git, self._stash, checkout.relative(file.path), head
        )
        versions = filter(None, chain(drafts, committed))
        return any(mending.is_mended(text, harm.damage, each) for each in versions)

    def _tell(
        self, file: File, text: Text, present: Text | None, harm: Harm, owners: list[Owner]
    ) -> None:
        guarded, me = self._guarded, self._me.conversation
        if len(text.content) > copies.LARGEST_FILE:
            raise NotSaved(copies.TOO_LARGE)
        version = Version(copies.name_of(text.content), text.mode, len(text.content))
        saved = file.replace(version=version, unsaved="")
        self._saver.add(saved, text.content, FOUND, None)
        is_own, save = self._is_mine(owners[0]), self._saver.id_of(saved)
        whose = tuple(dict.fromkeys(a.conversation for each in owners for a in each.authors))
        # A conversation's lines counted as lost when they were stashed.
        earlier = losses.unmended(guarded, lambda each: (each.path, each.save) == (file.path, save))
        if earlier and self._act == acts.HIDE:
            return
        for each in earlier:
            Losses(guarded.record).note_mended(each)
        loss_id = self._losses.add(saved, present, harm, self._act, [me], whose, is_own)
        of_others = notices.LEFT_STASHED if self._act == acts.HIDE else notices.DROPPED
        kind = notices.DISCARDED if is_own else of_others
        who = "" if is_own else owners_in_words(owners)
        guarded.conversations.post(me, Notice(kind, file.path, who, change=loss_id))

    def _is_mine(self, owner: Owner) -> bool:
        return not owner.is_unsure and kinship(self._me, owner.authors[0]) != OTHER

    def _is_absent(self, owner: Owner) -> bool:
        """A conversation that can hear of it was told when its lines went."""
        return not (owner.is_unsure or owner.is_live or self._is_mine(owner))


def _exposed(stashed: StashedFile, lines: FileLines, counts: Callable[[Owner], bool]) -> Exposed:
    """What the stash changes, of the work of those who count. Applying it would say whose it is."""
    weave = folding.fold(lines.weave, PROPOSED, compact(stashed.text), lines.author_of)
    theirs = losing.exposed_in(weave, lambda each, _: counts(lines.owner(each)), lines.author_of)
    changed = losing.all_of(compact(stashed.text), compact(stashed.base))
    removed = {row for each in changed.removals for row in each.rows}
    return Exposed(
        {row: change for row, change in theirs.added.items() if row in changed.added},
        [each for each in theirs.removals if removed.intersection(each.rows)],
    )

"""Giving authors their shares of a file again, once their lines are back in it."""

from __future__ import annotations

import time

from taskfence.core.authorship import ENDED
from taskfence.core.work import PERSON
from taskfence.git import commits, working_tree
from taskfence.guards.work import Work
from taskfence.store.record.conversations import SET_ASIDE, THE_CLONE
from taskfence.store.record.files import UNCOMMITTED, Share

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import Tally
    from taskfence.store.record.files import File

_SECONDS, _FILES_AT_ONCE = 1.5, 25


def return_to(
    home: GuardedCheckout, file: File, parts: Iterable[Tally], conversations: Iterable[str]
) -> None:
    """These have their lost lines in the file again. A mere suspect gains no new share.

    Others' later lines may have seemed lost in turn, since they had to make room.
    """
    sure = {each.owner.key for each in parts if not each.owner.is_unsure}
    shares = {each.conversation: each for each in home.files.shares(file.path)}
    displaced = (each for c in home.files.changes_to(file.path) for each in c.displaced)
    known = {each.conversation: each for each in displaced} | shares
    asked = (each for each in conversations if each in known or each in sure)
    returning = [*asked, *sorted(sure & known.keys())]
    back = [known.get(each) or Share(file.path, each, 0) for each in returning]
    home.files.set_shares(file.path, [*shares.values(), *back])
    home.record.put(file.replace(is_lost=False, is_one_authors=False))


def welcome_back(home: GuardedCheckout, files: Sequence[File]) -> None:
    """Stashed lines may be back in versions never seen, as when they are popped after a pull."""
    work = Work(home)
    for file, parts in _with_their_parts(work, files):
        away = map(work.author, home.files.displaced_from(file.path))
        live = {each.conversation for each in away if each.state != ENDED}
        if back := [each.owner.key for each in parts if each.owner.key in live]:
            return_to(home, file, parts, back)
        if back or not live:
            home.conversations.forget(THE_CLONE, SET_ASIDE, [file.path])


def after_resets(home: GuardedCheckout, resets: Iterable[tuple[str, str]]) -> None:
    """What the files still hold of the commits that HEAD has left is work again."""
    git, root, observer = home.checkout.git, home.checkout.root, home.authors.observer
    names = (commits.paths_since(git, new, old) for old, new in resets)
    known = filter(home.files.get, {f"{root}/{name}" for some in names for name in some})
    files = observer.look_at_known(sorted(working_tree.uncommitted_among(known)))
    for file, parts in _with_their_parts(Work(home), files):
        owners = (each.owner for each in parts if PERSON not in each.owner.authors)
        if back := [each.key for each in owners if each.key != file.stray_of]:
            now = file.replace(status=UNCOMMITTED, head=home.saver.head_of(file))
            return_to(home, observer.keep(now), parts, back)  # What git had was never saved.


def _with_their_parts(work: Work, files: Sequence[File]) -> Iterator[tuple[File, list[Tally]]]:
    """As many as a hook has time for."""
    deadline = time.monotonic() + _SECONDS
    for start in range(0, len(files), _FILES_AT_ONCE):
        if time.monotonic() < deadline:
            lines = work.as_last_seen(some := files[start : start + _FILES_AT_ONCE])
            yield from ((file, lines[file.path].parts()) for file in some)

"""Giving authors their shares of a file again, once their lines are back in it."""

from __future__ import annotations

from taskfence.core.authorship import ENDED
from taskfence.guards.work import Work
from taskfence.store.record.files import Share

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import File


def return_to(home: GuardedCheckout, file: File, conversations: Iterable[str]) -> None:
    """These have their lost lines in the file again. A mere suspect gains no new share.

    Others' later lines may have seemed lost in turn, since they had to make room.
    """
    parts = Work(home).as_last_seen([file])[file.path].parts()
    sure = {each.owner.key for each in parts if not each.owner.is_unsure}
    shares = {each.conversation: each for each in home.files.shares(file.path)}
    displaced = (each for c in home.files.changes_to(file.path) for each in c.displaced)
    known = {each.conversation: each for each in displaced} | shares
    asked = (each for each in conversations if each in known or each in sure)
    returning = [*asked, *sorted(sure & known.keys())]
    back = [known.get(each) or Share(file.path, each, 0) for each in returning]
    home.files.set_shares(file.path, [*shares.values(), *back])
    home.record.put(file.replace(is_lost=False, is_one_authors=False))


def welcome_back(home: GuardedCheckout, file: File, away: Iterable[str]) -> None:
    """Their lines may be back in a version never seen, as when a stash is popped after a pull."""
    work = Work(home)
    live = {each.conversation for each in map(work.author, away) if each.state != ENDED}
    parts = work.as_last_seen([file])[file.path].parts() if live else ()
    if back := [each.owner.key for each in parts if each.owner.key in live]:
        return_to(home, file, back)

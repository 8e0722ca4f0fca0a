"""Giving authors their shares of a file again, once their lines are back in it."""

from __future__ import annotations

from taskfence.core.authorship import ENDED
from taskfence.git import commits, working_tree
from taskfence.guards.work import Work, is_on_a_branch
from taskfence.store.record.conversations import SET_ASIDE, THE_CLONE
from taskfence.store.record.files import UNCOMMITTED, Share

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import Tally
    from taskfence.store.record.files import File

_MOST_AT_ONCE = 300  # Each takes some milliseconds of a hook.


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
    work, files = Work(home), files[:_MOST_AT_ONCE]
    lines = work.as_last_seen(files)
    for file in files:
        away = map(work.author, home.files.displaced_from(file.path))
        live = {each.conversation for each in away if each.state != ENDED}
        parts = lines[file.path].parts()
        if back := [each.owner.key for each in parts if each.owner.key in live]:
            return_to(home, file, parts, back)
        if back or not live:
            home.conversations.forget(THE_CLONE, SET_ASIDE, [file.path])


def after_a_reset(home: GuardedCheckout, former_heads: Iterable[str]) -> None:
    """What HEAD has left on no branch, and the files still hold, is work again."""
    checkout, paths = home.checkout, set[str]()
    for head in former_heads:
        names = commits.paths_since(checkout.git, "HEAD", head)
        if names and not is_on_a_branch(checkout.root, head):
            paths |= {f"{checkout.root}/{name}" for name in names}
    uncommitted = sorted(working_tree.uncommitted_among(filter(home.files.get, paths)))
    files = home.authors.observer.look_at_known(uncommitted[:_MOST_AT_ONCE])
    lines = Work(home).as_last_seen(files)
    for file in files:
        parts = lines[file.path].parts()
        if back := [e.owner.key for e in parts if e.owner.is_live and not e.owner.is_unsure]:
            now = file.replace(status=UNCOMMITTED, head=home.saver.head_of(file))
            return_to(home, now, parts, back)

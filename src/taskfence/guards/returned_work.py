"""Giving authors their shares of a file again, once their lines are back in it."""

from __future__ import annotations

from taskfence.core.authorship import ENDED
from taskfence.core.work import PERSON
from taskfence.git import commits, working_tree
from taskfence.guards.work import Work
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
    """Lines may be back from a stash or a commit, whose authors have had no share since."""
    # On a new orphan branch, all that was ever committed would be work.
    work, files = Work(home), list(filter(home.saver.head_of, files))[:_MOST_AT_ONCE]
    lines = work.as_last_seen(files)
    for file in files:
        parts = lines[file.path].parts()
        owners = (e.owner for e in parts if not (e.owner.is_unsure or PERSON in e.owner.authors))
        sharers = {work.author(e.conversation).conversation for e in home.files.shares(file.path)}
        if back := [each.key for each in owners if each.key not in sharers]:
            now = file.replace(status=UNCOMMITTED, head=home.saver.head_of(file))
            return_to(home, home.authors.observer.keep(now), parts, back)
        away = map(work.author, home.files.displaced_from(file.path))
        if back or all(each.state == ENDED for each in away):
            home.conversations.forget(THE_CLONE, SET_ASIDE, [file.path])


def after_a_reset(home: GuardedCheckout, former_heads: Iterable[str]) -> None:
    """What the files still hold of the commits that HEAD has left is work again."""
    git, root = home.checkout.git, home.checkout.root
    left = {f"{root}/{n}" for head in former_heads for n in commits.paths_since(git, "HEAD", head)}
    uncommitted = sorted(working_tree.uncommitted_among(filter(home.files.get, left)))
    welcome_back(home, home.authors.observer.look_at_known(uncommitted[:_MOST_AT_ONCE]))

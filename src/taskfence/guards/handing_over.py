"""Changing whose a file's work is, with no write to it. Paths here are absolute."""

import time
from collections.abc import Collection, Iterable

from taskfence.core import notices
from taskfence.core.authorship import Author, is_stranger, session_of
from taskfence.core.changes import COMMAND, UNSURE
from taskfence.core.layout import is_inside
from taskfence.core.notices import Notice
from taskfence.git.checkout import Checkout
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.observer import MOST_ACCOUNTED_FOR
from taskfence.guards.work import Work
from taskfence.store.record.conversations import WORKED_IN
from taskfence.store.record.files import Announcement, Change, File, Share
from taskfence.store.saves.copies import LEFT, NotSaved, promise_of


def take(home: GuardedCheckout, conversation: str, paths: Collection[str]) -> list[File]:
    """Saves these uncommitted files, tells their authors, and settles what is unsure."""
    with home.record:
        taker, now = home.conversations.author(conversation), time.time()
        earlier = home.conversations.taken(conversation)
        files = list(home.authors.save_before(home.checkout, paths).values())
        for file in files[:MOST_ACCOUNTED_FOR]:
            since = max((at for top, at in earlier.items() if is_inside(file.path, top)), default=0)
            for each in home.authors.writers(file):
                if is_stranger(taker, each) and each.wrote_at > since:
                    notice = Notice(notices.TAKEN, file.path, taker.label)
                    home.conversations.post(each.conversation, notice)
            shares = home.files.shares(file.path)
            if any(each.is_unsure for each in shares):
                Work(home).settle([file.path], conversation)
                sure = [each for each in shares if not each.is_unsure]
                _give(home, file, [*sure, Share(file.path, conversation, now)], is_alone=False)
        return files


def carried_in(
    home: GuardedCheckout, checkout: Checkout, path: str, author: Author, turns: set[float]
) -> None:
    """All that is uncommitted in this file is the author's work in `turns`, from another checkout.

    It comes as one change, so it is the present turn's only if it holds no earlier turn's lines.
    """
    with home.record:
        home.authors.observer.look_at_listed(checkout, [path])  # Else a deletion would not show.
        maker = home.conversations.get(session_of(author.conversation))
        for file in home.authors.save_before(checkout, [path]).values():
            change = home.files.latest_change(path, time.time())
            if change and maker and turns == {maker.turn_began}:
                makers = [author.conversation]
                home.record.put(change.replace(cause=COMMAND, makers=makers, turn=maker.turn_began))
            Work(home).settle([path], author.conversation, sure_too=True)
            _give(home, file, [Share(path, author.conversation, time.time())], is_alone=True)
            home.conversations.remember(author.conversation, WORKED_IN, [checkout.root])
            try:
                if home.saver.has(file):
                    home.saver.add(file, None, LEFT, author)
            except NotSaved:
                pass  # It is saved, only not under its author's name.


def pass_on(home: GuardedCheckout, paths: Collection[str], former: str, heir: str) -> None:
    """The work here of those who go by the name `former` goes to a conversation, or the person.

    Both halves of a rename go together.
    """
    work = Work(home)

    def now_of(conversation: str) -> str:
        return heir if work.author(conversation).name == former else conversation

    with home.record:
        found = work.of(home.files.stamps_of_work())
        renames = [set(lines.names(found)) for lines in found.values()]
        paths = {*paths}.union(*(names for names in renames if not names.isdisjoint(paths)))
        work.recredit(paths, lambda makers: sorted(set(map(now_of, makers)) - {""}))
        for path in paths:
            shares = {now_of(each.conversation): each for each in home.files.shares(path)}
            passed = [each.replace(conversation=who) for who, each in shares.items() if who]
            home.files.set_shares(path, passed)


def doubt_work_of(
    home: GuardedCheckout, call: str, paths: Iterable[str], writes: Iterable[Announcement]
) -> None:
    """It was abandoned, so what an earlier look took for its work may be its person's."""
    promised = {each.promise for each in writes}

    def is_doubtful(change: Change) -> bool:
        """A file that was to be made, removed or given this text shows that the call has run."""
        if change.cause == COMMAND:
            return True
        is_edit = change.before and change.after and not change.is_as_head
        return bool(is_edit) and promise_of(home.saver.saves.read(change.after)) not in promised

    with home.record:
        for path in paths:
            made = (each for each in home.files.changes_to(path) if each.call == call)
            for change in filter(is_doubtful, made):
                home.record.put(change.replace(cause=UNSURE))
                Work(home).doubt(path, change.id)
                if file := home.files.get(path):
                    home.record.put(file.replace(is_one_authors=False))


def _give(home: GuardedCheckout, file: File, shares: list[Share], is_alone: bool) -> None:
    writer, head = shares[-1].conversation, home.saver.head_of(file)
    given = file.replace(written_by=writer, head=head, is_lost=False, is_one_authors=is_alone)
    home.record.put(given)
    home.files.set_shares(file.path, shares)

"""The lines of a file that others have committed since a conversation began."""

from __future__ import annotations

from taskfence.core.authorship import session_of
from taskfence.core.lines import folding, losing, text
from taskfence.core.lines.weave import Weave
from taskfence.core.value import Value
from taskfence.core.work import PERSON
from taskfence.git import history
from taskfence.git.process import Git
from taskfence.git.texts import Texts
from taskfence.guards.file_lines import compact
from taskfence.store.record.conversations import MADE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.core.authorship import Author
    from taskfence.core.lines.losing import Exposed
    from taskfence.core.lines.text import Text
    from taskfence.core.lines.weave import Line
    from taskfence.core.losses import Search
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import FileLines
    from taskfence.store.record.files import File

_THE_COMMITS, _SINCE = 1, 2  # Two changes, for a weave of their own.


class NewCommits(Value):
    makers: Sequence[Author]  # The person stands for whoever is no conversation of this clone.
    first: Text | None  # The file before them.
    last: Text | None  # As HEAD has it.

    def exposed(self, present: Text | None, lines: FileLines, search: Search) -> Exposed:
        """Lines that the caller wrote are its own, whoever committed them."""
        own = {each for each in lines.weave.remembered() if search.is_callers(lines.owner(each))}
        known = {
            line.text
            for line in lines.weave.lines
            if line.added in own or any(change in own for change, _ in line.marks)
        }
        known.update(text.in_conflicts(lines.weave.present_lines()))  # To settle one is to choose.

        def counts(change: int, line: Line) -> bool:
            is_news = line.text not in known or not line.text.strip()
            return change == _THE_COMMITS and is_news

        weave = folding.fold(
            Weave.begin(compact(self.first)), _THE_COMMITS, compact(self.last), str
        )
        weave = folding.fold(weave, _SINCE, compact(present), str)
        return losing.exposed_in(weave, counts, str)


def new_commits(home: GuardedCheckout, file: File, search: Search) -> NewCommits | None:
    conversations, saver = home.conversations, home.saver
    caller, head = search.callers[0].conversation, search.of_commits
    if not (me := conversations.get(caller)) or not file.version:
        return None
    git = Git(root := saver.repository_of(file))
    name = file.path[len(root) + 1 :]
    own = conversations.recall(caller, MADE) | conversations.recall(session_of(caller), MADE)
    parents = history.commits_touching(git, name, head, me.began_on or "", me.first_seen)
    if not (others := [each for each in parents if len(parents[each]) > 1 or each not in own]):
        return None
    first = parents[others[-1]][:1]
    made_by = {
        commit: conversations.as_author(each)
        for each in conversations.recent()
        for commit in conversations.recall(each.id, MADE) - own
    }
    makers = {maker.conversation: maker for maker in (made_by.get(c, PERSON) for c in others)}
    texts = Texts(git)
    earlier = texts.at(first[0], name, head) if first else None
    return NewCommits(list(makers.values()), earlier, texts.at(head, name, head))

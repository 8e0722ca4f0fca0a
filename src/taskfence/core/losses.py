"""Which changes are searched for lost lines, and whose lines count.

Another conversation's              Whenever `core.changes` finds that it must be told
The person's, or a finished one's   If a whole-file write, removal, discard or script drops them
Committed since the caller began    If a whole-file write drops them
The caller's own                    If git discards them
"""

from __future__ import annotations

from taskfence.core import acts, notices
from taskfence.core.authorship import ENDED, OTHER, Author, kinship
from taskfence.core.layout import is_lock_file
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.core.sightings import Account, Sighting
    from taskfence.core.work import Owner

STANDS_FOR = 24 * 60 * 60

# These quote no old text, so their callers may not know what they replace.
_UNQUOTED = (acts.REPLACE, acts.REMOVE, acts.DISCARD, acts.SCRIPT)
_MOST_CALLERS = 2


class Search(Value):
    """Whose lost lines to look for after one change."""

    act: str  # Nothing if no call that writes was running.
    callers: Sequence[Author]
    victims: Sequence[Author]  # Conversations that are to be told, if they did lose any.
    of_the_absent: bool
    of_commits: str  # Those up to this one, if any.
    of_its_own: bool
    may_hold_an_append: bool = False  # Another call's, whose lines cannot be told from the rest.
    is_meant: bool = False  # As an edit is, or the person's own restore.

    @property
    def of_work(self) -> bool:
        """Whether any uncommitted lines count."""
        return bool(self.victims) or self.of_the_absent or self.of_its_own

    @property
    def is_announced(self) -> bool:
        """Whether a call had said that it would write the file, unlike a script."""
        return self.act in (acts.EDIT, acts.REPLACE, acts.REMOVE, *acts.DISCARDING)

    @property
    def is_wanted(self) -> bool:
        """Whether what the change brought is somebody's work, which the way back leaves alone."""
        if self.act == acts.SCRIPT:
            return all(each.state == ENDED for each in self.victims)
        return self.act in _UNQUOTED

    def is_absent(self, owner: Owner) -> bool:
        """Whether these are lines of somebody who is not there to hear of it.

        What changed while tests ran may be the person's. Removing or remaking it is routine.
        """
        if owner.is_unsure:
            return self.act == acts.REPLACE and (self.is_callers(owner) or not owner.is_live)
        return not (owner.is_live or self.is_callers(owner))

    def is_harmed(self, owner: Owner) -> bool:
        """One way back serves all who lost lines together."""
        if owner.is_among([each.conversation for each in self.victims]):
            return True
        if self.act == acts.EDIT:
            return False
        return self.is_absent(owner) if self.is_wanted else not self.is_callers(owner)

    def is_callers(self, owner: Owner) -> bool:
        return any(kinship(me, each) != OTHER for me in self.callers for each in owner.authors)

    def whose(self, losers: Sequence[Owner]) -> list[str]:
        """Their ids. Unsure lines that a caller drops matter only if they were the person's."""
        from taskfence.core.work import PERSON  # Most searches find nothing.

        groups = ([PERSON] if o.is_unsure and self.is_absent(o) else o.authors for o in losers)
        return list(dict.fromkeys(each.conversation for group in groups for each in group))


def search_after(
    seen: Sighting, account: Account, *, was_nobodys: bool, new_head: str, is_kept: bool
) -> Search | None:
    """None for nearly every change.

    `was_nobodys` says that the version before was git's own.
    `new_head` is HEAD as the call found it, if it has moved since the caller began. `is_kept` says
    that the call itself keeps what it replaces, as a stash does.
    """
    told = {to for to, notice in account.notices if notice.kind in notices.AUTHORS_LOSSES}
    victims = [each for each in seen.authors if each.conversation in told]
    act, callers = account.act, account.makers
    is_remade = is_lock_file(seen.path) and act in (acts.SCRIPT, acts.REPLACE)
    is_unquoted = act in _UNQUOTED and len(callers) <= _MOST_CALLERS and not (is_kept or is_remade)
    own = [each for each in seen.authors if any(kinship(me, each) != OTHER for me in callers)]
    is_all_its_own = seen.was_one_authors and len(own) == len(seen.authors)
    has_work = any(not (each.is_stray or each.is_unsure) for each in own)
    search = Search(
        act,
        callers,
        victims,
        of_the_absent=is_unquoted and not (is_all_its_own if seen.authors else was_nobodys),
        of_commits=new_head if is_unquoted and act == acts.REPLACE else "",
        is_meant=act == acts.EDIT or bool(seen.persons_restore),
        of_its_own=is_unquoted and act == acts.DISCARD and has_work,
        may_hold_an_append=any(
            each.promise == acts.ONLY_ADDS and not each.has_lapsed for each in seen.announced
        ),
    )
    return search if search.of_work or search.of_commits else None

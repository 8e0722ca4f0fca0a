"""After a look: finding the lines that its changes took, recording that, and telling of it."""

from __future__ import annotations

import time

from taskfence.core import acts, notices
from taskfence.core.changes import is_at_work
from taskfence.core.lines import losing, mending
from taskfence.core.lines.losing import Exposed
from taskfence.core.lines.text import Text, is_conflict_marker
from taskfence.core.lines.weave import UNKNOWN
from taskfence.core.notices import Notice
from taskfence.core.work import PERSON, Owner
from taskfence.git.texts import git_mode
from taskfence.guards import losses
from taskfence.guards.work import Work
from taskfence.messages.losses import owners_in_words
from taskfence.store.record.files import CLEAN, UNCOMMITTED
from taskfence.store.saves import copies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence

    from taskfence.core.authorship import Author
    from taskfence.core.lines.losing import Harm
    from taskfence.core.lines.weave import Line
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.committed_lines import NewCommits
    from taskfence.guards.file_lines import FileLines
    from taskfence.guards.look import Case
    from taskfence.store.record.files import File

# Seconds. After the first, a file is taken to have been all its victims' work. After the second,
# its lines are not compared either.
_FOR_LINE_AUTHORS, _FOR_LINES = 1.5, 3.0
_FILES_AT_ONCE, _BYTES_AT_ONCE = 100, 1 << 20
_MOST_NEW_HOMES = 20


class Finder:
    """Within the observer's transaction. `changed` has each file of the look, before and after."""

    def __init__(self, home: GuardedCheckout, changed: Sequence[tuple[File, File]]) -> None:
        self._home = home
        self._saver = home.saver
        self._arrivals = {after.version.copy for _, after in changed if after.version}
        self._new_files = [after for before, after in changed if after.version and not before.stamp]
        self._losses = losses.NewLosses(home)
        self._work, self._began = Work(home), time.monotonic()
        self._of_former_heads: dict[str, set[int]] = {}

    def search(self, cases: Sequence[Case]) -> None:
        readable = []
        for case in cases:
            if self._is_readable(case.before):
                readable.append(case)
            else:
                self._note_unsaved(case)
        for some in _batches(readable):
            is_in_time = time.monotonic() < self._began + _FOR_LINE_AUTHORS
            small = [case for case in some if is_in_time and _size(case) <= _BYTES_AT_ONCE]
            committed = self._committed(small)
            wanted = [c.before for c in small if c.search.of_work or c.before.path in committed]
            lines = self._work.before_latest_change(wanted) if wanted else {}
            self._note_former_heads([c for c in small if c.before.path in lines], lines)
            for case in some:
                self._search_work(case, found := lines.get(case.before.path))
                if found and case.before.path in committed:
                    self._search_commits(case, found, committed[case.before.path])

    def _search_work(self, case: Case, lines: FileLines | None) -> None:
        search = case.search
        harm, owners = self._harm(case, lines, search.is_harmed) if lines else self._guess(case)
        harmed = [v for v in search.victims if any(o.is_among([v.conversation]) for o in owners)]
        if len(harmed) < len(search.victims):
            self._search_with_fewer_victims(case, lines, harmed)
            return
        if harm and not search.victims and self._is_harmless(case, harm):
            harm, owners = None, []
        loss_id = self._store(case, harm, search.whose(owners)) if harm else 0
        self._tell(case, owners, loss_id)
        if search.of_its_own and (lines or not loss_id):
            self._search_own_work(case, lines)

    def _search_with_fewer_victims(
        self, case: Case, lines: FileLines | None, victims: Sequence[Author]
    ) -> None:
        """One who had no line left in the file will not put back what others have lost."""
        told = [each for each in case.notices if each[1].kind != notices.CHANGED_IN_YOUR_CALL]
        if named := next(filter(is_at_work, victims), None):
            to_runners = [each for each in case.notices if each not in told]
            told += [(to, notice.replace(who=named.label)) for to, notice in to_runners]
        case = case.replace(search=case.search.replace(victims=victims), notices=told)
        if case.search.of_work:
            self._search_work(case, lines)
        else:
            self._tell(case, (), 0)

    def _tell(self, case: Case, losers: Sequence[Owner], loss_id: int) -> None:
        """Of the notices that waited, those go out that have proved true."""
        search, path = case.search, case.before.path
        for conversation, notice in case.notices:
            if notice.kind in notices.AUTHORS_LOSSES:
                if any(each.is_among([conversation]) for each in losers):
                    self._post(conversation, notice.replace(change=loss_id))
            elif notice.kind != notices.CHANGED_IN_YOUR_CALL or loss_id:
                self._post(conversation, notice)
        if any(map(search.is_absent, losers)) and search.of_the_absent and search.is_wanted:
            kind = notices.DROPPED_IN_CALL if search.act == acts.SCRIPT else notices.DROPPED
            notice = Notice(kind, path, owners_in_words(losers), change=loss_id)
            for caller in search.callers:
                self._post(caller.conversation, notice)

    def _search_own_work(self, case: Case, lines: FileLines | None) -> None:
        harm = self._harm(case, lines, case.search.is_callers)[0] if lines else self._all_harm(case)
        if harm and not self._is_harmless(case, harm):
            me = case.search.callers[0].conversation
            loss_id = self._store(case, harm, [me], is_own=True)
            self._post(me, Notice(notices.DISCARDED, case.before.path, change=loss_id))

    def _harm(
        self, case: Case, lines: FileLines, counts: Callable[[Owner], bool]
    ) -> tuple[Harm | None, list[Owner]]:
        changes = {each for each in lines.weave.remembered() if counts(lines.owner(each))}
        if changes:
            changes -= self._given_up_merges(case, lines)
            changes -= self._of_former_heads.get(case.before.path, set())

        def is_work(change: int, line: Line) -> bool:
            """To have renamed a file is work that only its removal takes."""
            is_moved = change == line.added and line.was_only_moved
            return change in changes and not (is_moved and case.after.stamp)

        work = losing.exposed_in(lines.weave, is_work, lines.author_of)
        harm = self._compared(case, work) if changes else None
        return harm, lines.owners_of(harm.changes) if harm else []

    def _given_up_merges(self, case: Case, lines: FileLines) -> set[int]:
        """To settle a conflict is to choose. Elsewhere a write may not know what was merged in."""
        is_conflicted = any(map(is_conflict_marker, lines.weave.present_lines()))
        return lines.merges() if is_conflicted or case.search.act == acts.DISCARD else set()

    def _note_former_heads(self, cases: Sequence[Case], lines: Mapping[str, FileLines]) -> None:
        """Once HEAD has moved, its former lines look like work, or like no change's."""
        moved = [each.before for each in cases if each.before.head != each.after.head]
        left = self._work.left_on_a_branch(moved, lines)
        self._of_former_heads |= {file.path: {UNKNOWN, *left.get(file.path, ())} for file in moved}

    def _guess(self, case: Case) -> tuple[Harm | None, list[Owner]]:
        owners = _presumed(case)
        harm = self._all_harm(case) if owners else None
        return harm, owners if harm else []

    def _all_harm(self, case: Case) -> Harm | None:
        before, after = self._text(case.before), _text_after(case)
        head = after if case.after.status == CLEAN else None
        is_by_line = self._has_time() and losing.has_lines(before) and losing.has_lines(head)
        return self._compared(case, losing.all_of(before, head) if is_by_line else losing.ANYTHING)

    def _compared(self, case: Case, work: Exposed) -> Harm | None:
        search, before, after = case.search, self._text(case.before), _text_after(case)
        if work is losing.ANYTHING or not self._has_time():
            return losing.harm_as_a_whole(before, after, work)
        is_blind = not search.is_announced and case.after.status != CLEAN
        is_wanted = search.is_wanted or search.may_hold_an_append
        return losing.harm_of(before, after, work, is_blind=is_blind, is_wanted=is_wanted)

    def _has_time(self) -> bool:
        return time.monotonic() < self._began + _FOR_LINES

    def _is_harmless(self, case: Case, harm: Harm) -> bool:
        """The lines have only gone to another file, or a program has updated its own data."""
        before, after = self._text(case.before), case.after
        if case.before.version and case.before.version.copy in self._arrivals:
            return True
        if case.search.act == acts.SCRIPT and after.stamp and mending.is_binary(before):
            return after.status != CLEAN
        rows = mending.rows(before) if harm.damage.lost else []
        lost = [rows[i] for i in harm.damage.lost if i]
        if lost and not self._home.at(case.before.root):  # Its worktree was removed.
            copy = copies.content_of(f"{self._home.checkout.main_root}/{case.before.name}")
            remaining = iter((copy or b"").splitlines())
            return all(row in remaining for row in rows[1:])
        homes = (copies.content_of(file.path) or b"" for file in self._new_files[:_MOST_NEW_HOMES])
        return bool(lost) and any(
            losing.have_moved(lost, home, is_file_gone=not after.stamp) for home in homes
        )

    def _committed(self, cases: Sequence[Case]) -> dict[str, NewCommits]:
        if not (rewritten := [case for case in cases if case.search.of_commits]):
            return {}
        from taskfence.guards.committed_lines import new_commits

        found = ((case, new_commits(self._home, case.before, case.search)) for case in rewritten)
        return {case.before.path: commits for case, commits in found if commits}

    def _search_commits(self, case: Case, lines: FileLines, commits: NewCommits) -> None:
        work = commits.exposed(self._text(case.before), lines, case.search)
        if (harm := self._compared(case, work)) and not self._is_harmless(case, harm):
            loss = self._store(case, harm, [each.conversation for each in commits.makers])
            # A commit that no conversation made may have been pulled.
            makers = [Owner((each,)) for each in commits.makers]
            who = owners_in_words(makers, person="somebody else")
            notice = Notice(notices.DROPPED_COMMITTED, case.before.path, who, change=loss)
            self._post(case.search.callers[0].conversation, notice)

    def _note_unsaved(self, case: Case) -> None:
        """Its notices say that there is no copy. A file that is still there may have only grown."""
        if (owners := _presumed(case)) and (case.search.victims or not case.after.stamp):
            self._store(case, None, case.search.whose(owners))
        for conversation, notice in case.notices:
            self._post(conversation, notice)

    def _store(self, case: Case, harm: Harm | None, whose: list[str], is_own: bool = False) -> int:
        search, left = case.search, _text_after(case)
        makers, is_meant = [each.conversation for each in search.callers], is_own or search.is_meant
        return self._losses.add(case.before, left, harm, search.act, makers, whose, is_meant)

    def _post(self, conversation: str, notice: Notice) -> None:
        self._home.conversations.post(conversation, notice)

    def _is_readable(self, file: File) -> bool:
        return self._saver.saves.has(file.version) if file.version else not file.stamp

    def _text(self, file: File) -> Text | None:
        return losses.saved_text(self._saver.saves, file.version)


def _batches(cases: Sequence[Case]) -> Iterator[list[Case]]:
    """Git is asked once for each, and the clock is read between them."""
    batch: list[Case] = []
    for case in cases:
        batch.append(case)
        if len(batch) == _FILES_AT_ONCE or sum(map(_size, batch)) > _BYTES_AT_ONCE:
            yield batch
            batch = []
    yield batch


def _size(case: Case) -> int:
    return case.before.version.size if case.before.version else 0


def _text_after(case: Case) -> Text | None:
    version = case.after.version
    if version and case.content is not None:
        return Text(case.content, git_mode(version.mode))
    return losses.UNREAD if case.after.stamp else None


def _presumed(case: Case) -> list[Owner]:
    """Whose a file was, as far as can be said without its lines."""
    if case.search.victims:
        return [Owner((each,)) for each in case.search.victims]
    is_persons = case.before.status == UNCOMMITTED and not case.had_authors
    return [Owner((PERSON,))] if is_persons and case.search.of_the_absent else []

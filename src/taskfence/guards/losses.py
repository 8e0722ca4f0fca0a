"""An author's file has changed, and no call announced it: finding out why, and telling whom."""

from __future__ import annotations

import os

from taskfence.core import acts, authorship, notices
from taskfence.core.authorship import ADDED_TO, BY_ITS_PERSON, COMMITTED, OWN_CALL, is_stranger
from taskfence.core.notices import Notice
from taskfence.git import commits, working_tree
from taskfence.git.checkout import checkout_at
from taskfence.guards.authors import changed_at
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.authorship import Author
    from taskfence.guards.authors import Authors
    from taskfence.store.conversations.calls import Run
    from taskfence.store.conversations.work import Work

_MOST_NAMED = 2


def account_for(authors: Authors, changed: list[Work]) -> None:
    dirty = working_tree.uncommitted_among([work.path for work in changed])
    committed, committed_over = _commits_since(authors, changed)
    for work in changed:
        writers = authors.live(work)
        # A script may write anywhere, and git only where it runs.
        runs = authors.runs_at(changed_at(work.path))
        runs = [run for run in runs if run.is_script or work.root in run.roots]
        # Of two authors, each one's call is its own, and another's to the other.
        others = [run for run in runs if any(_is_apart(authors, run, each) for each in writers)]
        own = [run for run in runs if not all(_is_apart(authors, run, each) for each in writers)]
        is_clean = work.path not in dirty
        keeps_every_line = bool(others) and authors.saver.keeps_every_line(work)
        cause = authorship.account_for_change(
            is_gone_or_clean=is_clean or not os.path.lexists(work.path),
            is_committed=work.path in committed,
            was_committed_over=work.path in committed_over,
            own_call_ran=bool(own),
            others_call_ran=bool(others),
            others_script_ran=any(run.is_script for run in others),
            keeps_every_line=keeps_every_line,
        )
        if cause == OWN_CALL:
            act = acts.DISCARD if is_clean else acts.EDIT if keeps_every_line else acts.REPLACE
            authors.credit(work, own[0].conversation, act, is_unclaimed=False)
            continue
        if cause == COMMITTED or not writers:
            work.authors = {}
        elif cause != BY_ITS_PERSON:
            _tell(authors, work, writers, runs, cause)
        authors.edit(work).saw(storage.signature(work.path))
        work.is_clean, work.is_one_authors = is_clean, False
        authors.saver.save_found(work)
        if cause in (BY_ITS_PERSON, ADDED_TO):  # What a later loss would take includes this.
            work.version = work.found or work.version


def _is_apart(authors: Authors, run: Run, author: Author) -> bool:
    return is_stranger(authors.author(run.conversation), author)


def _tell(authors: Authors, work: Work, victims: list[Author], runs: list[Run], cause: str) -> None:
    conversations, save = authors.conversations, authors.saver.id_of(work)
    suspects: dict[str, Author] = {}  # With an author whose work each may have changed.
    for victim in victims:
        others = [run for run in runs if _is_apart(authors, run, victim)]
        if runs and not others:  # It did this itself, to a file that has another author too.
            continue
        kind = notices.LOST_IN_TWO_CALLS if others != runs else notices.LOST_IN_CALL
        kind = notices.ADDED_TO if cause == ADDED_TO else kind if runs else notices.LOST
        who = _runners(authors, others)
        conversations.post(victim.conversation, Notice(kind, work.path, who, save=save))
        suspects = dict.fromkeys((run.conversation for run in others), victim) | suspects
    if cause != ADDED_TO:
        who = _runners(authors, [run for run in runs if run.conversation in suspects])
        authors.saver.note_replaced(work, who and f"a command of {who}", work.version)
        work.note_loss()
    # Somebody is always running tests in a worktree of their own. A crowd of them is not told.
    near = {run.conversation for run in runs if work.root in run.roots}
    for runner, victim in suspects.items():
        if conversations.get(runner) and (runner in near or len(suspects) <= _MOST_NAMED):
            notice = Notice(notices.CHANGED_IN_YOUR_CALL, work.path, victim.label)
            conversations.post(runner, notice)


def _runners(authors: Authors, runs: list[Run]) -> str:
    names = list(dict.fromkeys(run.conversation for run in runs))
    if len(names) > _MOST_NAMED:
        return f"{len(names)} other conversations"
    return " or ".join(authors.author(name).label for name in names)


def _commits_since(authors: Authors, changed: list[Work]) -> tuple[set[str], set[str]]:
    """The paths whose authors' version some branch has, and those that HEAD has changed since."""
    groups: dict[tuple[str, str], list[Work]] = {}
    for work in changed:
        groups.setdefault((work.repository, work.head), []).append(work)
    committed, committed_over = set(), set()
    for (root, head), group in groups.items():
        repository = checkout_at(root)
        saves = authors.saver.saves
        saved = {
            work.path[len(root) + 1 :]: saves.copy_of(work.version)
            for work in group
            if work.version and saves.has(work.version)
        }
        # The branches outlive a worktree that has been removed.
        if repository or root == group[0].root:
            git = (repository or authors.checkout).git
            committed |= {f"{root}/{name}" for name in commits.holding(git, head, saved)}
        if repository and authors.saver.head(group[0]) != head:
            committed_over |= {f"{root}/{name}" for name in commits.paths_since(git, head)}
    return committed, committed_over

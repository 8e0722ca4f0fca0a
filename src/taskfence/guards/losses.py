"""An author's file has changed, and no call announced it: finding out why, and telling whom."""

from __future__ import annotations

import os

from taskfence.core import acts, authorship, notices
from taskfence.core.authorship import BY_ITS_PERSON, COMMITTED, OWN_CALL, is_stranger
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


def account_for(authors: Authors, changed: list[Work]) -> None:
    dirty = working_tree.uncommitted_among([work.path for work in changed])
    committed, committed_over = _commits_since(authors, changed)
    for work in changed:
        writers = authors.live(work)
        runs = authors.runs_at(changed_at(work.path))
        others = [run for run in runs if _is_apart(authors, run, work)]
        own = [run for run in runs if run not in others]
        is_clean = work.path not in dirty
        cause = authorship.account_for_change(
            is_gone_or_clean=is_clean or not os.path.lexists(work.path),
            is_committed=work.path in committed,
            was_committed_over=work.path in committed_over,
            own_call_ran=bool(own),
            others_call_ran=bool(others),
            others_script_ran=any(run.is_script for run in others),
            keeps_every_line=bool(own and others) and authors.saver.keeps_every_line(work),
        )
        if cause == OWN_CALL:
            act = acts.DISCARD if is_clean else acts.REPLACE
            authors.credit(work, own[0].conversation, act, is_unclaimed=False)
            continue
        if cause == COMMITTED or not writers:
            work.authors = {}
        elif cause != BY_ITS_PERSON:
            _tell(authors, work, writers, own, others)
        authors.edit(work).saw(storage.signature(work.path))
        work.is_clean, work.is_one_authors = is_clean, False
        authors.saver.save_found(work)
        if cause == BY_ITS_PERSON:  # What a later loss would take includes the person's edit.
            work.version = work.found or work.version


def _is_apart(authors: Authors, run: Run, work: Work) -> bool:
    runner = authors.author(run.conversation)
    heirs = filter(None, map(authors.conversations.heir, work.authors))
    return all(is_stranger(runner, authors.conversations.as_author(heir)) for heir in heirs)


def _tell(
    authors: Authors, work: Work, victims: list[Author], own: list[Run], others: list[Run]
) -> None:
    runners = {run.conversation: authors.author(run.conversation) for run in others}
    who = " or ".join(runner.label for runner in list(runners.values())[:2])
    kind = notices.LOST_IN_TWO_CALLS if own else notices.LOST_IN_CALL if others else notices.LOST
    authors.saver.note_replaced(work, who and f"a command of {who}", work.version)
    for victim in victims:
        notice = Notice(kind, work.path, who, save=authors.saver.id_of(work))
        authors.conversations.post(victim.conversation, notice)
    for runner in runners.values():
        if authors.conversations.get(runner.conversation):
            notice = Notice(notices.CHANGED_IN_YOUR_CALL, work.path, victims[0].label)
            authors.conversations.post(runner.conversation, notice)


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

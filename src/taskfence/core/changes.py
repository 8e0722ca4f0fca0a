"""Whose a change to a file is, and who must hear of it. `account_for` is the only judge of that.

As a call announced it                            That conversation's
While one conversation's command ran              That conversation's
While several conversations' commands ran         The one's that names the path, else unsure
While only tests or background commands ran       Unsure
After a command that was declined or interrupted  Unsure
While none ran                                    The person's
Popped from a stash of no live conversation's     The person's
While none ran, back to an earlier version        Nobody's: a client's undo or rewind
As a stopped merge has left it                    Nobody's
"""

from __future__ import annotations

from taskfence.core import acts, notices
from taskfence.core.acts import BACKGROUND, GIT, ONLY_ADDS, SCRIPT, TESTS
from taskfence.core.authorship import ENDED, OTHER, Author, kinship
from taskfence.core.layout import is_lock_file
from taskfence.core.notices import Notice
from taskfence.core.sightings import Account, RunningCommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from taskfence.core.sightings import Announced, Sighting

# Causes.
ANNOUNCED, COMMAND, UNSURE, PERSON = "announced", "command", "unsure", "person"
REWOUND, MERGED = "rewound", "merged"
BY_SCRIPTS = (COMMAND, UNSURE)

_MOST_NAMED = 2
_OF_A_WRITE = (notices.OVERWRITTEN, notices.REWORKED)


def account_for(seen: Sighting) -> Account:
    # A stray has lines in the file, which keeps them out of others' commits, and no other right.
    earlier, strays = seen.authors, [each for each in seen.authors if each.is_stray]
    seen = seen.replace(authors=[each for each in seen.authors if not each.is_stray])
    announced = _announcement_behind(seen)
    if announced and announced.act == acts.UNSTASH:
        announced, seen = None, seen.replace(announced=(), commands=())
    elif not announced:
        seen = seen.replace(commands=[*seen.commands, *_abandoned_commands(seen)])
    account = _of_announced(seen, announced) if announced else _of_unannounced(seen)
    # Git may have merged over work that it had put aside, as with an autostash.
    is_by_git = account.act == acts.DISCARD or (seen.authors and not account.makers)
    if is_by_git and seen.versions.is_as_merged():
        account = account.replace(cause=MERGED, authors=(), displaced=seen.authors, is_lost=False)
    if account.displaced:
        account = account.replace(displaced=_joined(strays, account.displaced))
    returning = [*seen.victims, *(() if announced else seen.quitters)]
    if not returning or seen.versions.is_clean():
        return account.replace(authors=_less_settled(earlier, _joined(strays, account.authors)))
    # A version that comes back has all its authors again, and is a loss only to later ones.
    later = {each.conversation for each in account.displaced} - {a.conversation for a in returning}
    kept = [(to, n) for to, n in account.notices if n.kind in _OF_A_WRITE or to in later]
    authors = _joined(returning, (each for each in account.authors if not each.is_stray))
    return account.replace(authors=authors, is_lost=False, is_one_authors=False, notices=kept)


def may_interfere(commands: Sequence[RunningCommand], writer: Author) -> bool:
    """Whether another's command could be behind what differs from an announced write."""
    return any(_are_strangers(each.by, writer) for each in _likeliest(commands))


def _abandoned_commands(seen: Sighting) -> list[RunningCommand]:
    """One that was to write the file may have done so before it was interrupted."""
    writes = (each for each in seen.announced if each.is_abandoned and each.is_shell)
    return [RunningCommand(each.by, is_abandoned=True, call=each.call) for each in writes]


def _less_settled(before: Sequence[Author], after: Sequence[Author]) -> list[Author]:
    """Those who may have made a change go together, or the last one left would seem its maker."""
    suspects = [each for each in before if each.is_unsure]
    still_unsure = {each.conversation for each in after if each.is_unsure}
    is_settled = any(each.conversation not in still_unsure for each in suspects)
    return [each for each in after if not (is_settled and each in suspects)]


def _announcement_behind(seen: Sighting) -> Announced | None:
    versions = seen.versions
    for each in seen.announced:
        if each.promise not in ("", ONLY_ADDS) and versions.is_as_promised(each.promise):
            return each
    for each in sorted(seen.announced, key=lambda each: (not each.has_returned, each.has_lapsed)):
        is_doubtful = each.promise or _likeliest(seen.commands)
        if each.has_lapsed and not each.has_returned and is_doubtful:
            continue
        if each.is_abandoned and not _has_plainly_run(each, seen):
            continue
        if not may_interfere(seen.commands, each.by):
            return each
        # Another's command ran too, so the change must fit what the call said.
        if each.promise in ("", ONLY_ADDS):
            is_trusted = not each.promise and (each.is_shell or each.has_returned)
            if is_trusted or versions.keeps_every_line():
                return each
    return None


def _has_plainly_run(write: Announced, seen: Sighting) -> bool:
    """Whether the file is as a removal or a discard leaves it, or a command was to make it."""
    if write.act in (acts.REMOVE, *acts.DISCARDING):
        return seen.versions.is_missing or seen.versions.is_clean()
    return write.is_shell and seen.versions.was_missing


def _of_announced(seen: Sighting, write: Announced) -> Account:
    me, versions = write.by, seen.versions
    others = [each for each in seen.authors if _are_strangers(me, each)]
    is_discard = write.act in acts.DISCARDING
    is_given_up = is_discard and versions.is_clean()
    harmed = others if is_given_up and not seen.was_lost else _harmed(seen, others)
    told = []
    for other in others:
        if other in harmed:
            kind = notices.REWORKED if write.act == acts.EDIT else notices.OVERWRITTEN
            told.append(_loss(seen, other, kind, me.label))
        elif is_at_work(other) and _is_newcomer(me, seen) and not is_discard:
            told.append((other.conversation, Notice(notices.EDITED, seen.path, me.label)))
            told.append((me.conversation, Notice(notices.JOINED, seen.path, other.label)))
    account = Account(ANNOUNCED, [me], write.call, write.act, is_loss=bool(harmed), notices=told)
    if is_given_up:
        return account.replace(displaced=seen.authors)
    staying = list(seen.authors)
    if not is_discard:  # What a discard leaves, such as a staged version, is not its work.
        staying = _with_maker(staying, me, write.is_unclaimed)
    is_alone = not (is_discard or write.brings_back) and _is_alone(seen, me, write.is_shell)
    return account.replace(authors=staying, displaced=harmed, is_one_authors=is_alone)


def _harmed(seen: Sighting, authors: Sequence[Author]) -> list[Author]:
    """Those of them who have lost lines."""
    if authors and (lost := seen.versions.lines_lost()) is not None:
        harmed = {who for who, lines in lost.items() if not _is_a_stale_hash(seen.path, lines)}
        return [each for each in authors if each.conversation in harmed]
    return [] if not authors or seen.was_lost or seen.versions.keeps_every_line() else [*authors]


def _is_a_stale_hash(path: str, lines: Sequence[str]) -> bool:
    """Some lock files have one of all their content, which every install replaces."""
    return is_lock_file(path) and bool(lines) and all("content-hash" in line for line in lines)


def _is_newcomer(writer: Author, seen: Sighting) -> bool:
    return all(each.conversation != writer.conversation for each in seen.authors)


def _of_unannounced(seen: Sighting) -> Account:
    versions = seen.versions
    suspects = _suspects(seen)
    if seen.authors and not _is_own_doing(suspects, seen.authors) and _is_in_git(seen, suspects):
        seen = seen.replace(authors=(), was_uncommitted=False, was_lost=False)
        suspects = _suspects(seen)
    if not seen.authors and _is_only_merged(seen, suspects):
        return Account(MERGED)
    makers = _joined([each.by for each in suspects])
    is_sure = len(makers) == 1 and suspects[0].kind in (SCRIPT, GIT) and suspects[0].is_near
    is_sure = is_sure and not all(each.is_abandoned for each in suspects)
    cause = COMMAND if is_sure else UNSURE if makers else PERSON
    if cause == PERSON and seen.authors and versions.is_an_earlier_version():
        cause = REWOUND
    act = suspects[0].kind if suspects and all(each.is_near for each in suspects) else ""
    account = Account(cause, makers, suspects[0].call if is_sure else seen.persons_restore, act)
    if not (suspects or seen.authors):
        return account
    is_clean = versions.is_clean()
    if seen.authors and not is_clean and versions.differs_only_in_spacing():
        is_alone = is_sure and _is_alone(seen, makers[0])
        return account.replace(authors=seen.authors, is_lost=seen.was_lost, is_one_authors=is_alone)

    is_wiped = is_clean or versions.is_missing
    had_work = bool(seen.authors) or seen.was_uncommitted
    drops_lines = had_work and (is_wiped or not versions.keeps_every_line())
    is_no_edit = is_wiped or cause == REWOUND or bool(seen.persons_restore)
    is_no_edit = is_no_edit or (cause == PERSON and versions.is_as_merged())
    exposed = [each for each in seen.authors if _is_exposed(each, seen, suspects, is_no_edit)]
    victims = exposed if is_wiped and not seen.was_lost else _harmed(seen, exposed)
    told = _to_authors(seen, suspects, victims) + _to_runners(seen, suspects, victims)
    if drops_lines and seen.unsaved and not seen.authors and not _is_in_git(seen, ()):
        gone = Notice(notices.WAS_NOT_SAVED, seen.path, text=seen.unsaved)
        told += [(each.by.conversation, gone) for each in suspects if each.kind != BACKGROUND]
    strays = _strays(seen) if not is_clean or (had_work and not _is_in_git(seen, ())) else []
    told += [(each.by.conversation, Notice(notices.FOREIGN_WRITE, seen.path)) for each in strays]
    is_undoable = len(seen.commands) == 1 and seen.was_clean

    authors = () if is_clean else _authors_after(seen, suspects, cause, victims)
    has_written = any(_is_among(each.by, seen.authors) for each in suspects)
    return account.replace(
        authors=authors,
        displaced=seen.authors if victims or is_clean else (),
        is_loss=bool(victims),
        is_lost=bool(authors and seen.authors and not has_written and (victims or seen.was_lost)),
        is_one_authors=is_sure and _is_alone(seen, makers[0]),
        replaces_work=drops_lines and bool(victims or is_wiped or (suspects and not seen.authors)),
        stray_of=strays[0].by.conversation if strays and is_undoable else "",
        notices=told,
    )


def _suspects(seen: Sighting) -> list[RunningCommand]:
    """A script that ran elsewhere is suspected only of harming somebody's work."""
    has_work = bool(seen.about_to_write) or any(not each.is_unsure for each in seen.authors)
    commands = _likeliest([each for each in seen.commands if each.is_near or has_work])
    naming = [each for each in commands if each.names_it]
    return naming if len({each.by.conversation for each in naming}) == 1 else commands


def _likeliest(commands: Sequence[RunningCommand]) -> list[RunningCommand]:
    writers = [c for c in commands if c.kind == SCRIPT or (c.kind == GIT and c.is_near)]
    return writers or [each for each in commands if each.is_near]


def _is_own_doing(suspects: Sequence[RunningCommand], authors: Sequence[Author]) -> bool:
    scripts = [each for each in suspects if each.kind == SCRIPT]
    pairs = ((each.by, author) for each in suspects for author in authors)
    return bool(scripts) and not any(_are_strangers(*pair) for pair in pairs)


def _is_only_merged(seen: Sighting, suspects: Sequence[RunningCommand]) -> bool:
    """A command may have discarded the person's work before it merged."""
    return seen.versions.is_as_merged() and (not suspects or seen.was_clean or _is_in_git(seen, ()))


def _is_in_git(seen: Sighting, suspects: Sequence[RunningCommand]) -> bool:
    """A commit does not show that it has the work if it came from elsewhere, as by a pull or a
    reset, or was made on top of another's script."""
    versions = seen.versions
    if versions.was_committed() and not seen.was_lost:
        return True
    # While the file stays uncommitted, the commit may have taken only somebody else's lines.
    if not (versions.was_committed_over() and (versions.is_clean() or not seen.authors)):
        return False
    scripts = [each.by for each in suspects if each.kind == SCRIPT]
    is_doubtful = any(_are_strangers(each, author) for each in scripts for author in seen.authors)
    is_in_it = not is_doubtful and (not seen.authors or versions.was_committed_here())
    return is_in_it or versions.keeps_every_line()


def _is_exposed(
    author: Author, seen: Sighting, suspects: Sequence[RunningCommand], is_no_edit: bool
) -> bool:
    """Whether it is to be told if it has lost lines. What a person's editor does is no news."""
    strangers = [each for each in suspects if _are_strangers(each.by, author)]
    if author.is_unsure:
        # Those who may have made a file may also make it again.
        fellows = {each.conversation for each in seen.authors}
        is_remade = not is_no_edit and any(each.by.conversation in fellows for each in suspects)
        is_by_writers = bool(strangers) and strangers[0].kind in (SCRIPT, GIT)
        return is_by_writers and strangers == suspects and not is_remade
    is_own = any(each.kind in (SCRIPT, GIT) for each in suspects)
    return bool(strangers) or (is_no_edit and not is_own)


def _to_authors(
    seen: Sighting, suspects: Sequence[RunningCommand], victims: Sequence[Author]
) -> list[tuple[str, Notice]]:
    told = []
    for author in seen.authors:
        strangers = [each for each in suspects if _are_strangers(each.by, author)]
        are_all_strangers = len(strangers) == len(suspects)
        who = names_of([each.by for each in strangers])
        if author in victims:
            kind = notices.LOST_IN_CALL if are_all_strangers else notices.LOST_IN_TWO_CALLS
            unseen = notices.RESTORED_OVER if seen.persons_restore else notices.LOST
            told.append(_loss(seen, author, kind if strangers else unseen, who))
        elif strangers and are_all_strangers and is_at_work(author) and not seen.was_lost:
            told.append((author.conversation, Notice(notices.ADDED_TO, seen.path, who)))
    return told


def _to_runners(
    seen: Sighting, suspects: Sequence[RunningCommand], victims: Sequence[Author]
) -> list[tuple[str, Notice]]:
    """Somebody is always running a script in a worktree of their own. A crowd is not told."""
    told = {}
    for command in suspects:
        harmed = (each for each in victims if _are_strangers(command.by, each))
        victim = next(filter(is_at_work, harmed), None)
        if victim and (command.is_near or len(suspects) <= _MOST_NAMED):
            notice = Notice(notices.CHANGED_IN_YOUR_CALL, seen.path, victim.label)
            told[command.by.conversation] = notice
    return list(told.items())


def _strays(seen: Sighting) -> list[RunningCommand]:
    """The scripts that may have made a change which the contracts allow none of them."""
    near = [each for each in seen.commands if each.is_near]
    if seen.about_to_write or any(
        each.may_write or _is_among(each.by, seen.authors) for each in near
    ):
        return []
    return [each for each in _likeliest(near) if each.kind in (SCRIPT, TESTS)]


def _authors_after(
    seen: Sighting, suspects: Sequence[RunningCommand], cause: str, victims: Sequence[Author]
) -> list[Author]:
    """A script that tramples others' lines, or a contract, gains no hold on the file."""
    is_replaced = bool(victims) and cause == COMMAND
    authors = [each for each in seen.authors if not (is_replaced and each.is_unsure)]
    holders = [*filter(is_at_work, seen.authors), *seen.about_to_write]
    in_the_way = [
        *filter(is_at_work, seen.authors if seen.was_lost else victims),
        *seen.about_to_write,
    ]
    # A change that may be an author's own is not held against that author.
    scripts = (each.by for each in suspects if each.kind == SCRIPT and each.is_near)
    may_be_own = any(_is_among(each, seen.authors) for each in scripts)
    may_be_own &= any(map(is_at_work, seen.authors))
    live = [each for each in seen.authors if each.state != ENDED]
    for command in (each for each in suspects if each.is_near):
        me, has_share = command.by, _is_among(command.by, live)
        tramples = any(_are_strangers(me, each) for each in in_the_way)
        if cause == COMMAND and (has_share or (command.may_write and not tramples)):
            authors = _with_maker(authors, me, command.is_unclaimed)
        elif not (has_share or may_be_own) and (command.kind in (SCRIPT, GIT) or not holders):
            is_stray, is_unsure = bool(holders) or not command.may_write, cause == UNSURE
            me = me.replace(wrote_ago=0, wrote_before_claim=command.is_unclaimed)
            authors = _joined(authors, [me.replace(is_stray=is_stray, is_unsure=is_unsure)])
    return authors


def _with_maker(authors: Sequence[Author], maker: Author, is_unclaimed: bool) -> list[Author]:
    own = [each for each in authors if not _are_strangers(maker, each)]
    is_unclaimed = is_unclaimed or any(each.wrote_before_claim for each in own)
    # Once one of those who may have made a file works on it, the doubt is settled.
    is_settled = any(each.is_unsure for each in own)
    staying = [each for each in authors if not (is_settled and each.is_unsure)]
    return _joined(staying, [maker.replace(wrote_ago=0, wrote_before_claim=is_unclaimed)])


def _is_alone(seen: Sighting, maker: Author, is_shell: bool = True) -> bool:
    """A version that a command brings back, as from a backup, may be anybody's."""
    if not seen.authors:
        return not (seen.was_uncommitted or (is_shell and seen.versions.is_an_earlier_version()))
    return seen.was_one_authors and not any(_are_strangers(maker, each) for each in seen.authors)


def _loss(seen: Sighting, victim: Author, kind: str, who: str) -> tuple[str, Notice]:
    if victim.is_unsure:  # A printed restore could undo the work of whoever really made it.
        return victim.conversation, Notice(notices.PERHAPS_LOST, seen.path, who)
    return victim.conversation, Notice(kind, seen.path, who, seen.unsaved, seen.save)


def names_of(authors: Sequence[Author]) -> str:
    labels = [each.label for each in _joined(authors)]
    return (
        " or ".join(labels) if len(labels) <= _MOST_NAMED else f"{len(labels)} other conversations"
    )


def _is_among(conversation: Author, authors: Iterable[Author]) -> bool:
    return any(not _are_strangers(conversation, each) for each in authors)


def is_at_work(author: Author) -> bool:
    return author.state != ENDED and not author.is_unsure


def _are_strangers(one: Author, other: Author) -> bool:
    return kinship(one, other) == OTHER


def _joined(*groups: Iterable[Author]) -> list[Author]:
    """Each conversation once, as the last group has it."""
    return list({each.conversation: each for group in groups for each in group}.values())

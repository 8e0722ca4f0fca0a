"""A file that is gone, and has turned up under another name, is no loss: its authors go with it."""

from __future__ import annotations

from taskfence.core import changes, notices
from taskfence.core.authorship import is_stranger
from taskfence.core.lines import renaming
from taskfence.core.notices import Notice
from taskfence.core.value import Value
from taskfence.store.saves import copies
from taskfence.system import storage
from taskfence.system.storage import inode_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator, Sequence

    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.look import Departure
    from taskfence.guards.versions import GitAnswers
    from taskfence.store.record.files import File

_MOST_COMPARED = 20  # On either side, of the files that were edited as well as renamed.
_MOST_TRACED_AT_ONCE = 50


class Move(Value):
    old_path: str
    new: File
    is_intact: bool  # So it needs no search for lost lines. A person's edit loses none.


def possible_new_homes(
    home: GuardedCheckout, gone: Sequence[File], known: Collection[str]
) -> Iterator[tuple[Checkout, str]]:
    """New files in their checkouts, committed or not, and any that has one of their inodes."""
    from taskfence.git import commits, working_tree
    from taskfence.guards.spellings import as_recorded

    saver, inodes = home.saver, {inode_in(file.stamp) for file in gone}
    for root in dict.fromkeys(file.root for file in gone):
        if not (there := home.at(root)):
            continue
        names = set(working_tree.all_dirty_paths(there.checkout))
        own = [file for file in gone if saver.repository_of(file) == root]
        for head in {file.head for file in own if saver.head_of(file) not in ("", file.head)}:
            names |= commits.paths_since(there.checkout.git, head)
        paths = as_recorded(there, (f"{root}/{name}" for name in sorted(names))).values()
        stamps = {path: storage.stamp(path) for path in paths if path not in known}
        likeliest = sorted(
            filter(stamps.get, stamps), key=lambda p: inode_in(stamps[p]) not in inodes
        )
        new = (p for p in likeliest if inode_in(stamps[p]) in inodes or not home.files.was_there(p))
        for _, path in zip(range(len(gone) + _MOST_COMPARED), new, strict=False):
            yield there.checkout, path


def seen_new_homes(
    home: GuardedCheckout, gone: Sequence[File], known: Collection[str]
) -> list[File]:
    """The uncommitted files that were last seen with the inode and the version of one of them."""
    inodes = {inode_in(file.stamp) for file in gone}
    stamps = (
        each for root in {f.root for f in gone} for each in home.files.stamps_in(root).items()
    )
    paths = (path for path, stamp in stamps if inode_in(stamp) in inodes and path not in known)
    versions = {file.version for file in gone}
    return [file for file in map(home.files.get, paths) if file and file.version in versions]


def follow(
    home: GuardedCheckout,
    git: GitAnswers,
    departures: Sequence[Departure],
    files: Iterable[tuple[File, File]],
) -> list[Move]:
    """`files` are those of one look, before and after it."""
    inodes = {inode_in(old.before.stamp) for old in departures}
    arrivals = [
        after
        for before, after in files
        if after.version and (not before.stamp or inode_in(after.stamp) in inodes)
    ]
    moves = []
    for old, new in _pairs(home, departures, arrivals):
        if old.shares and not git.is_clean(new.path):
            _carry_shares(home, old, new)
        _leave(home, old)
        new.is_one_authors = new.is_one_authors and old.after.is_one_authors
        home.record.put(new)
        is_edited = not (old.makers or git.is_clean(new.path))
        is_intact = is_edited or _content(old.before) == _content(new)
        moves.append(Move(old.before.path, new, is_intact))
    return moves


def carry_line_authors(home: GuardedCheckout, moves: Sequence[Move]) -> None:
    """At once, since it cannot be told later that a file was moved over another."""
    if mixed := [each.new for each in moves if not each.new.is_one_authors]:
        from taskfence.guards.work import Work

        moved_from = {each.new.path: each.old_path for each in moves}
        Work(home).as_last_seen(mixed[:_MOST_TRACED_AT_ONCE], moved_from)


def _pairs(
    home: GuardedCheckout, departures: Sequence[Departure], arrivals: Sequence[File]
) -> Iterator[tuple[Departure, File]]:
    by_content: dict[tuple[str, str], list[File]] = {}
    for file in arrivals:
        by_content.setdefault((file.root, _content(file)), []).append(file)
    edited = []
    for old in departures:
        if same := by_content.get((old.before.root, _content(old.before))):
            yield old, same.pop(0)
        else:
            edited.append(old)
    rest = [file for files in by_content.values() for file in files][:_MOST_COMPARED]
    lines = {f.path: (copies.content_of(f.path) or b"").splitlines() for f in rest if edited}
    for old in edited[:_MOST_COMPARED] if rest else ():
        was = (home.saver.saves.read(old.before.version) or b"").splitlines()
        near = (file for file in rest if file.root == old.before.root)
        if new := next((file for file in near if renaming.are_alike(was, lines[file.path])), None):
            rest.remove(new)
            yield old, new


def _carry_shares(home: GuardedCheckout, old: Departure, new: File) -> None:
    there = [each for each in home.files.shares(new.path) if not each.is_unsure]
    known = {each.conversation for each in there}
    carried = [each.replace(path=new.path) for each in old.shares if each.conversation not in known]
    home.files.set_shares(new.path, [*carried, *there])
    who = changes.names_of(old.makers) or "your person"
    for share in (each for each in carried if not (each.is_unsure or each.is_stray)):
        author = home.conversations.author(share.conversation)
        if all(is_stranger(each, author) for each in old.makers):
            home.conversations.post(share.conversation, Notice(notices.MOVED, new.path, who))


def _leave(home: GuardedCheckout, old: Departure) -> None:
    """Under the old name, the only work is the mover's."""
    path, movers = old.before.path, {each.conversation for each in old.makers}
    home.files.set_shares(path, [e for e in home.files.shares(path) if e.conversation in movers])
    old.after.is_lost = False
    home.record.put(old.after)


def _content(file: File) -> str:
    return file.version.copy if file.version else ""

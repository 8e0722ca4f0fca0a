"""Whose work, in which files of a checkout, a command has been asked about."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from taskfence.core import work
from taskfence.core.actor import Actor
from taskfence.core.authorship import Author
from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import is_inside
from taskfence.core.reasons.work import StillWorking
from taskfence.core.text import as_operand, did_you_mean
from taskfence.core.work import PERSON
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git import working_tree
from taskfence.git.listing import Listing
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.file_lines import FileLines
from taskfence.guards.spellings import as_among, uncommitted_as_recorded
from taskfence.guards.work import Work
from taskfence.guards.writes import real_path
from taskfence.store.record.files import File
from taskfence.store.record.lines import Lines

_LARGEST_CROWD_IN_BRIEF = 2000


class Scope:
    """`of` and `typed_paths` are as given on the command line, in the folder `here`."""

    def __init__(
        self,
        guarded: GuardedCheckout,
        actor: Actor,
        here: str,
        of: Sequence[str] = (),
        typed_paths: Sequence[str] = (),
    ) -> None:
        self.guarded, self.actor, self.here = guarded, actor, here
        self.work = Work(guarded)
        self.typed_paths = typed_paths
        self.is_narrowed = bool(of or typed_paths)
        self.passed_over: Collection[str] = ()  # By `look`, since they are too many.
        self._other_names: set[str] = set()
        self.tops = [self._top(typed) for typed in typed_paths]
        named = map(self._author_named, of) if of else map(self.work.author, self._own())
        self.authors = {each.conversation: each for each in named}  # None for a person's default.

    def require_authors(self, verb: str) -> None:
        if not self.authors:
            raise TaskfenceError(
                f"say whose work to {verb}: add --of with a handle, or --of person for your own.",
                Hint("To see whose work there is", taskfence("diff", "--stat")),
            )

    def require_right_to_commit(self) -> None:
        for author in self.authors.values():
            if not work.may_commit(self.actor, author):
                raise _still_working(author, "commit")

    def require_right_to_undo(self, authors: Iterable[Author], instead: Hint | None = None) -> None:
        for author in authors:
            if not work.may_undo(self.actor, author):
                raise _still_working(author, "undo", instead)

    def covers(self, path: str) -> bool:
        """After `look`, that includes a file's other names."""
        is_named = path in self._other_names or any(is_inside(path, top) for top in self.tops)
        return is_named or not self.tops

    def is_named(self, path: str) -> bool:
        """Whether unsure changes to it count. Naming a folder is not enough, but taking one is."""
        return path in self.tops or any(is_inside(path, top) for top in self._taken)

    def repository_of(self, path: str) -> str:
        """The root of this checkout, or of the submodule in it that has the file."""
        checkout = self.guarded.checkout
        return self.guarded.saver.repository_of(File(path, checkout.root, checkout.name))

    def look(self, everybodys: bool = False, in_brief: bool = False) -> dict[str, FileLines]:
        """The uncommitted files asked about, with both halves of any rename among them. Those with
        no work of the authors may be missing, unless `everybodys` are wanted. `in_brief` passes
        over the files that were too many for the observer to read, if there are thousands."""
        guarded, listed = self.guarded, self._uncommitted()
        self.tops = [as_among(guarded, top, listed) for top in self.tops]
        with guarded.record:
            guarded.authors.observer.look_at_checkout(guarded.checkout, listed)
            wanted = listed if everybodys else self._maybe_theirs(listed) - self._crowd(in_brief)
            found = self.work.of(sorted(wanted))
            # Git does not list the old name of a file that it never tracked.
            renames = filter(None, (lines.live_rename for lines in found.values()))
            found |= self.work.of({each.source for each in renames} - found.keys())
        for lines in found.values():
            names = lines.names(found)
            if any(map(self.covers, names[:2])):  # An older name may be another file's by now.
                self._other_names.update(names)
        chosen = {path: lines for path, lines in found.items() if self.covers(path)}
        self._require_known(chosen.keys() | listed)
        return chosen

    def as_typed(self, path: str) -> str:
        return as_operand(os.path.relpath(path, self.here))

    @cached_property
    def _taken(self) -> Collection[str]:
        return self.guarded.conversations.taken(self.actor.conversation)

    def _maybe_theirs(self, listed: set[str]) -> set[str]:
        if not self.authors or PERSON.conversation in self.authors:
            return listed
        touched = listed & self._touched_by_authors()
        is_in_place = all(map(os.path.lexists, touched))  # Else the person may have renamed one.
        return touched if is_in_place else listed

    def _crowd(self, in_brief: bool) -> set[str]:
        """The part of it that need not be read. It is all the person's, and holds no rename."""
        if crowd := set(self.guarded.files.crowd_in(self.guarded.checkout.root)):
            crowd -= self.work.traced()
        if self.authors and PERSON.conversation not in self.authors:
            return crowd
        if in_brief and len(crowd) > _LARGEST_CROWD_IN_BRIEF:
            self.passed_over = crowd
            return crowd
        return {path for path in crowd if not self.covers(path)}

    def _touched_by_authors(self) -> set[str]:
        """If one of those was ever deleted, anybody's file may be it under another name."""
        stored = Lines(self.guarded.record)
        makers = stored.makers_by_path()
        everybody = set().union(*makers.values())
        asked = {each for each in everybody if self.work.author(each).conversation in self.authors}
        theirs = {path for path, its in makers.items() if its & asked}
        return theirs if theirs.isdisjoint(stored.ever_deleted()) else self.work.traced()

    def _uncommitted(self) -> set[str]:
        checkout = self.guarded.checkout
        with Listing(checkout, makes_copy=False) as listing:
            hidden = working_tree.hidden_edits(checkout.git, checkout.root, ())
            dirty = listing.paths()
        for name in hidden:
            dirty.setdefault(name, " M")
        return uncommitted_as_recorded(self.guarded, dirty)

    def _own(self) -> list[str]:
        if self.actor.is_agent and not self.actor.conversation:
            raise TaskfenceError(
                "cannot tell which conversation runs this command.",
                "Run it in a call of its own, not from a script, or add --of with a handle.",
            )
        return [self.actor.conversation] if self.actor.conversation else []

    def _author_named(self, who: str) -> Author:
        conversations = self.guarded.conversations
        if who == PERSON.handle:
            return PERSON
        if found := who and (conversations.by_handle(who) or conversations.get(who)):
            return self.work.author(found.id)
        known = [PERSON.handle, *(each.handle for each in conversations.recent())]
        raise TaskfenceError(
            f"there is no conversation {who!r}.{did_you_mean(who, known)}",
            Hint(
                "--of takes a handle, a conversation's id, or person. To see them",
                taskfence("status"),
            ),
        )

    def _top(self, typed: str) -> str:
        path, root = real_path(self.here, typed), self.guarded.checkout.root
        if not is_inside(path, root):
            raise TaskfenceError(f"{typed} is outside this checkout.", f"Name a path below {root}.")
        return path

    def _require_known(self, found: set[str]) -> None:
        """A slip in a name must not pass for a file with no work in it."""
        for typed, top in zip(self.typed_paths, self.tops, strict=True):
            is_known = os.path.lexists(top) or self.guarded.files.get(top)
            if not (is_known or any(is_inside(path, top) for path in found)):
                raise TaskfenceError(
                    f"there is no {typed} here.",
                    "Name files or folders. Work is always against HEAD.",
                )


def _still_working(author: Author, verb: str, instead: Hint | None = None) -> Refused:
    look = Hint("To see that work", taskfence("diff", "--of", work.handle_of(author)))
    return refused(StillWorking(author, verb), instead, look)

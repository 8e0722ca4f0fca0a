"""The one observer. Given some files, it looks, saves what differs, and records each change.

Hooks differ only in which files they pass. Whose a change is, `core.changes` decides. A call stays
in the record until all that it could have changed has been looked at, so whoever looks first finds
every call that may be behind a change. Paths here are absolute.
"""

from __future__ import annotations

from os.path import dirname

from taskfence.core import acts
from taskfence.core.layout import is_inside, least_crowded_first
from taskfence.errors import TaskfenceError
from taskfence.guards.saving import Saver
from taskfence.store.record.files import CLEAN, UNASKED, UNCOMMITTED, File, Share
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FOUND, NotSaved, Version
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from taskfence.core.authorship import Author
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.look import Look

# One look accounts for as many files as it can within the hook's deadline. The rest are a crowd,
# such as most of a dependency that is not ignored. Of those it notes only the stamps.
MOST_ACCOUNTED_FOR = 2000
_SAMPLE_OF_A_CROWD = 10  # Enough for a notice to name some, when most of one changes.
_STAMP_OF_NO_FILE = "0 0 0"  # So the next look finds a change, whatever is there.


class Observer:
    """Each method is one transaction, or a part of its caller's."""

    def __init__(self, home: GuardedCheckout) -> None:
        self._home = home
        self._record, self._conversations, self._files = home.record, home.conversations, home.files
        self.saver = Saver(home)
        self.returning = ""  # The call whose end is being looked at.

    def look_at_known(self, paths: Iterable[str]) -> list[File]:
        """Those of `paths` that have been seen before. Returns them as they are now."""
        with self._record:
            return self._look(self._not_ignored_since(filter(None, map(self._files.get, paths))))

    def look_at(
        self, checkout: Checkout, paths: Iterable[str], ignored_too: bool = False
    ) -> list[File]:
        """Those of `paths` that git does not ignore. Returns them as they are now."""
        with self._record:
            if ignored_too:
                return self._look([self._file(checkout, path) for path in paths])
            return self._look(self._not_ignored(checkout, paths))

    def look_at_checkout(self, checkout: Checkout, listed: set[str]) -> list[str]:
        """All that is or was uncommitted there. `listed` is what git has just said is.

        Returns the files that it had not seen there before, less those of a crowd.
        """
        root, files = checkout.root, self._files
        with self._record:
            stamps, crowd = files.stamps_in(root), files.crowd_in(root)
            self.verify([path for path in stamps if path not in listed])
            files.confirm_uncommitted(root)
            stamps |= crowd
            stamps |= files.flagged_in(root)
            # The record's order keeps a folder's files together, which makes `stat` much quicker.
            paths = [*stamps, *sorted(listed.difference(stamps))]
            changed = _changed_among(paths, stamps)
            looked_at = self._look_at_listed(checkout, changed, listed)
            # They were committed, or are ignored by now.
            files.drop_from_crowd([p for p in crowd if p not in listed and p not in changed])
            if ignored := [f for f in files.ignored_in(root) if storage.stamp(f.path) != f.stamp]:
                from taskfence.guards.ignored_losses import look_at

                look_at(self._home.at(root) or self._home, ignored, self.returning)
            return [path for path in looked_at if not stamps.get(path)]

    def look_at_listed(self, checkout: Checkout, listed: Collection[str]) -> None:
        """Some of what git has just said is uncommitted there."""
        with self._record:
            stamps = self._files.stamps_in(checkout.root)
            if len(listed) > MOST_ACCOUNTED_FOR:
                stamps |= self._files.crowd_in(checkout.root)
            self._look_at_listed(checkout, _changed_among(listed, stamps), listed)

    def apart_from_crowd(self, paths: Iterable[str]) -> tuple[list[str], list[str]]:
        """Those that there is time for one by one, and the rest, of which none has an author."""
        if len(paths := list(paths)) <= MOST_ACCOUNTED_FOR:
            return paths, []
        attended, crowds = self._files.attended(), self._files.crowds()
        known = [path for path in paths if path in attended]
        others = [path for path in paths if path not in attended]
        new = least_crowded_first([path for path in others if path not in crowds])
        old = [path for path in others if path in crowds]
        room = _SAMPLE_OF_A_CROWD if len(old) > MOST_ACCOUNTED_FOR else len(old)
        return known + new[:MOST_ACCOUNTED_FOR] + old[:room], new[MOST_ACCOUNTED_FOR:] + old[room:]

    def look_as_if(self, file: File, content: bytes) -> File:
        """Record a version that a call wrote, and that was changed again before anybody looked."""
        mode = file.version.mode if file.version else 0o100644
        found = Version(copies.name_of(content), mode, len(content)), content
        with self._record:
            look = self._begin_look([file], listed=[file.path])
            file = look.account_for(file, file.replace(stamp=_STAMP_OF_NO_FILE), found)
            look.finish()
            return file

    def note_flagged(self, checkout: Checkout, paths: Collection[str]) -> None:
        """`git status` says nothing of these, so each look at their checkout includes them."""
        with self._record:
            for path in self._files.flagged_in(checkout.root).keys() ^ set(paths):
                self._record.put(self._file(checkout, path).replace(is_flagged=path in paths))

    def verify(self, paths: Collection[str]) -> None:
        """A commit changes no file, so only git can say which of these have no author any more."""
        with self._record:
            files = filter(None, map(self._files.get, paths))
            if unchanged := [file for file in files if storage.stamp(file.path) == file.stamp]:
                from taskfence.git.working_tree import uncommitted_among

                uncommitted = uncommitted_among([file.path for file in unchanged])
                for file in unchanged:
                    if file.path not in uncommitted:
                        self._record.put(file.replace(status=CLEAN, is_lost=False))
                        self._files.set_shares(file.path, ())
                    elif file.status == UNASKED:
                        self._record.put(file.replace(status=UNCOMMITTED))

    def keep(self, file: File) -> File:
        """Make sure of a save of a file that has just been looked at. `unsaved` says why not."""
        if not file.stamp or self.saver.has(file):
            return file
        try:
            version, content = self.saver.read(file.path) or (None, None)
            file = file.replace(version=version, unsaved="")
            if content is not None:
                self.saver.add(file, content, FOUND, None)
        except NotSaved as failure:
            file = file.replace(unsaved=str(failure))
        self._record.put(file)
        return file

    def authors_of(self, shares: Iterable[Share], now: float) -> list[Author]:
        """A finished subagent's work is its parent's, and a cleared conversation's its heir's."""
        found = {}
        for share in shares:
            if heir := self._conversations.heir(share.conversation):
                found[heir.id] = self._conversations.as_author(
                    heir,
                    wrote_at=share.wrote_at,
                    wrote_ago=now - share.wrote_at,
                    wrote_before_claim=bool(share.before_claim),
                    is_unsure=bool(share.is_unsure),
                    is_stray=bool(share.is_stray),
                )
        return list(found.values())

    def _look_at_listed(
        self, checkout: Checkout, changed: Mapping[str, str], listed: Collection[str]
    ) -> list[str]:
        """`changed` has their present stamps. Returns those that are not left to the crowd."""
        paths, crowd = self.apart_from_crowd(changed)
        files = [self._file(checkout, path) for path in paths]
        # A reset can make a file uncommitted without touching it.
        files = [
            f.replace(stamp=None) if f.status == CLEAN and f.path in listed else f for f in files
        ]
        self._look(self._not_ignored_since(files, listed), listed)
        if crowd:
            self._begin_look((), listed).tell_of_unread(crowd)
            stamps = {path: changed[path] for path in crowd if path in listed}
            self._files.add_to_crowd(checkout.root, checkout.name, stamps)
            self._files.drop_from_crowd([path for path in crowd if path not in listed])
        return paths

    def _look(self, files: Sequence[File], listed: Collection[str] = ()) -> list[File]:
        present = {file.path: file for file in files}
        if not (changed := [file for file in files if storage.stamp(file.path) != file.stamp]):
            return list(files)
        changed = most_precious_first(changed)
        accounted, crowd = changed[:MOST_ACCOUNTED_FOR], changed[MOST_ACCOUNTED_FOR:]
        new_homes = self._possible_new_homes(accounted, is_listed=bool(listed))
        look = self._begin_look([*accounted, *new_homes], listed)
        present |= {file.path: file for file in map(look.at, accounted)}
        for file in new_homes:
            look.at(file)
        present |= {file.path: file for file in look.past(crowd)}
        look.finish()
        return list(present.values())

    def _possible_new_homes(self, changed: Sequence[File], is_listed: bool) -> list[File]:
        """After a listing, only those that an earlier look has seen are not among the changed."""
        self.saver.forget_heads()
        missing = (file for file in changed if file.version and not storage.stamp(file.path))
        if not (gone := list(filter(self._may_be_renamed, missing))):
            return []
        from taskfence.guards import renames

        known = {file.path for file in changed}
        if is_listed:
            return renames.seen_new_homes(self._home, gone, known)
        found = renames.possible_new_homes(self._home, gone, known)
        return [self._file(checkout, path) for checkout, path in found]

    def _may_be_renamed(self, gone: File) -> bool:
        """No call said that its work would go, or git has carried that onto other commits."""
        if not (announced := {each.act for each in self._files.announcements(gone.path)}):
            return bool(self._files.shares(gone.path))
        return announced == {acts.DISCARD} and gone.head != self.saver.head_of(gone)

    def _begin_look(self, changed: Sequence[File], listed: Collection[str]) -> Look:
        from taskfence.guards.look import Look  # Before most calls, nothing has changed.

        self.saver.forget_heads()
        return Look(self._home, self.saver, changed, listed, self.returning)

    def _file(self, checkout: Checkout, path: str) -> File:
        return self._files.get(path) or File(path, checkout.root, checkout.name)

    def _not_ignored(self, checkout: Checkout, paths: Iterable[str]) -> list[File]:
        """Git is asked about a path once, and again when an ignore file above it has changed."""
        inside = (path for path in paths if not is_inside(checkout.relative(path), ".git"))
        files = {path: self._file(checkout, path) for path in inside}
        rules = {folder: _ignore_rules(checkout, folder) for folder in set(map(dirname, files))}
        unasked = [p for p, file in files.items() if file.passed_rules != rules[dirname(p)]]
        ignored = _ignored_among(checkout, unasked)
        for path in unasked:
            if path in ignored:
                self._files.forget(files.pop(path).path)
            else:
                files[path].passed_rules = rules[dirname(path)]
                if files[path].stamp is not None:  # A new one is stored once it has been read.
                    self._record.put(files[path])
        return list(files.values())

    def _not_ignored_since(self, files: Iterable[File], listed: Collection[str] = ()) -> list[File]:
        """A `.env` is often made, then ignored, and only then given its secrets."""
        known, doubtful = {file.path: file for file in files}, dict[str, list[str]]()
        for path, file in known.items():
            if path not in listed and storage.stamp(path) not in ("", file.stamp):
                doubtful.setdefault(file.root, []).append(path)
        for root, paths in doubtful.items():
            if guarded := self._home.at(root):
                passed = {file.path: file for file in self._not_ignored(guarded.checkout, paths)}
                for path in paths:
                    if path in passed:
                        known[path].passed_rules = passed[path].passed_rules
                    else:
                        del known[path]
        return list(known.values())


def _changed_among(paths: Iterable[str], stamps: Mapping[str, str]) -> dict[str, str]:
    """The present stamp of each whose last one is another, or is not known."""
    return {path: now for path in paths if (now := storage.stamp(path)) != stamps.get(path)}


def most_precious_first(files: Sequence[File]) -> list[File]:
    """So that a call's bounds cut into crowded folders and large files, and spare the rest."""
    by_path = {file.path: file for file in files}
    paths = least_crowded_first(list(by_path)) if len(files) > copies.MOST_FILES_A_CALL else by_path
    ordered = sorted((by_path[path] for path in paths), key=_rank)
    within = ordered[: copies.MOST_FILES_A_CALL]
    within.sort(key=lambda file: (_rank(file), storage.size_of(file.path)))
    return within + ordered[len(within) :]


def _rank(file: File) -> tuple[bool, bool]:
    return file.unsaved == copies.TOO_MANY, not file.written_by


def _ignore_rules(checkout: Checkout, folder: str) -> str:
    """Differs whenever a file that may ignore something in this folder has changed."""
    above = (folder[:at] for at, char in enumerate(f"{folder}/") if char == "/")
    rules = [f"{each}/.gitignore" for each in above if len(each) >= len(checkout.root)]
    return ",".join(map(storage.stamp, (f"{checkout.common_dir}/info/exclude", *rules)))


def _ignored_among(checkout: Checkout, paths: Sequence[str]) -> set[str]:
    if not paths:
        return set()
    from taskfence.git.working_tree import ignored_among

    try:
        names = ignored_among(checkout, [checkout.relative(path) for path in paths])
    except TaskfenceError:
        return set()  # Saving too much harms nobody, and git is asked again before any denial.
    return {f"{checkout.root}/{name}" for name in names}

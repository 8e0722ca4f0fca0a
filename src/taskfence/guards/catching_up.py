"""Folding a file's recorded changes into its lines, and moving those onto the present HEAD."""

from __future__ import annotations

import os

from taskfence.core import changes
from taskfence.core.lines import folding, moving, renaming, undoing
from taskfence.core.lines.text import SYMLINK, Text
from taskfence.core.lines.weave import UNKNOWN, Weave
from taskfence.core.work import PERSON
from taskfence.git.checkout import checkout_at
from taskfence.git.objects import is_ancestor
from taskfence.git.process import Git, GitError
from taskfence.git.texts import Texts, git_mode
from taskfence.guards.file_lines import FileLines, compact, version_of
from taskfence.store.record.lines import Credit, Lines, Rename
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from taskfence.core.work import Owner
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import Change, File
    from taskfence.store.saves.copies import Version

# A person's rename may be seen in two halves, the second only at the next prompt.
_RENAME_SEEN_WITHIN, _MOST_SOURCES = 3600, 5


class VersionGone(Exception):
    """A version was not saved, or has been pruned."""


class CatchingUp:
    """For one transaction. Every file that it has changed is stored at the end of `run`."""

    def __init__(self, home: GuardedCheckout, owner_of: Callable[[Credit], Owner]) -> None:
        self._files, self._stored = home.files, Lines(home.record)
        self._saver = home.saver
        self._owner_of = owner_of
        self._texts: dict[str, Texts] = {}
        self._lines: dict[str, FileLines] = {}
        self._pending: dict[str, list[Change]] = {}
        self._changed: set[str] = set()
        self._folding: set[str] = set()
        self._had_secrets: set[str] = set()
        self._behind: dict[tuple[str, str], bool] = {}
        self._seen_to_come_from: Mapping[str, str] = {}

    def run(
        self, files: Sequence[File], moved_from: Mapping[str, str] | None = None
    ) -> dict[str, FileLines]:
        """The files have just been looked at, and that look saw some come from other paths."""
        self._seen_to_come_from = moved_from or {}
        self._saver.forget_heads()
        self._fetch_heads(files)
        for file in files:
            self._fold_pending(file)
        for file in files:
            self._finish(file)
            self._note_merge(file)
        for path in self._changed:
            self._stored.put(self._lines[path].stored(), path in self._had_secrets)
        return {file.path: self._lines[file.path] for file in files}

    def before_latest_change(self, files: Sequence[File]) -> dict[str, FileLines]:
        """The files are as they were then, and nothing is stored. One whose latest change has been
        folded in already is left out."""
        self._fetch_heads(files)
        files = [file for file in files if self._pending[file.path]]
        for file in files:
            self._pending[file.path].pop()
        for file in files:
            self._fold_pending(file)
            self._finish(file)
        return {file.path: self._lines[file.path] for file in files}

    def committed(self, file: File, commit: str) -> Text | None:
        root = self._saver.repository_of(file)
        return self._repository(root).at(commit, file.path[len(root) + 1 :], self._head(file))

    def in_former_heads(self, files: Sequence[File]) -> list[Text | None]:
        """Each as HEAD had it when the file was last seen to change."""
        self._fetch(files, lambda file: [file.head])
        return [compact(self.committed(file, file.head)) for file in files]

    def _open(self, file: File) -> FileLines:
        if file.path not in self._lines:
            lines = self._lines[file.path] = FileLines(file.path, self._owner_of)
            if stored := self._stored.get(file.path):
                lines.load(stored)
            self._pending[file.path] = self._files.changes_to(file.path, lines.last_change)
        return self._lines[file.path]

    def _fetch_heads(self, files: Sequence[File]) -> None:
        def missing(file: File) -> set[str]:
            known, pending = self._open(file).head, self._pending[file.path]
            merged = {change.head for change in pending if change.cause == changes.MERGED}
            return ({self._head(file), *(change.head for change in pending)} - {known}) | merged

        self._fetch(files, missing)

    def _fetch(self, files: Sequence[File], commits_of: Callable[[File], Iterable[str]]) -> None:
        wanted: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for file in files:
            root = self._saver.repository_of(file)
            versions = ((commit, file.path[len(root) + 1 :]) for commit in commits_of(file))
            wanted.setdefault((root, self._head(file)), []).extend(versions)
        for (root, head), some in wanted.items():
            self._repository(root).fetch(some, head)

    def _fold_pending(self, file: File, until: float = float("inf")) -> FileLines:
        """A version that cannot be read is folded together with the next that can."""
        lines = self._open(file)
        if file.path in self._folding:  # Renames have led back to it.
            return lines
        self._folding.add(file.path)
        pending = self._pending[file.path]
        unread: list[Change] = []
        while pending and pending[0].id <= until:
            change = pending.pop(0)
            try:
                after = self._after(file, change, is_last=not pending)
            except VersionGone:
                unread.append(change)
            else:
                self._fold(file, lines, change, after, unread)
                unread = []
        self._folding.remove(file.path)
        return lines

    def _fold(
        self, file: File, lines: FileLines, change: Change, after: Text | None, unread: list[Change]
    ) -> None:
        first = (*unread, change)[0]
        if not lines.last_change:
            self._begin(file, lines, first.head)
        is_whole = bool(after and after.content[:1] == b"\0")
        credits = [_credit(each) for each in (*([] if is_whole else unread), change)]
        if not self._account_for_gap(file, lines, first):
            credits.insert(0, Credit())
        if first.was_unwatched and not self._is_behind(file, first.head, lines.head):
            committed = compact(self.committed(file, first.head))
            lines.weave = folding.following(lines.weave, committed, after, lines.author_of)
        lines.credits[change.id] = _joint(credits)
        for each in unread if is_whole else ():  # Each replaced the file's one line.
            lines.credits[each.id] = _credit(each)
            self._step(file, lines, each, Text(b"\0unread %d" % each.id, lines.weave.mode()))
        if after and (origin := self._origin(file, lines, change, after)):
            self._step_from(origin, file, lines, change, after)
        else:
            self._step(file, lines, change, after)
        lines.last_change, lines.version = change.id, version_of(after)
        self._changed.add(file.path)
        if self._was_private(change):
            self._had_secrets.add(file.path)

    def _is_behind(self, file: File, head: str, former: str) -> bool:
        """Whether HEAD has stayed or gone back, so that no pull has changed the file."""
        if (head, former) not in self._behind:
            git = self._git_in(self._saver.repository_of(file))
            try:
                self._behind[head, former] = is_ancestor(git, head, former)
            except GitError:  # One of them is unborn, or has been pruned.
                self._behind[head, former] = head == former
        return self._behind[head, former]

    def _was_private(self, change: Change) -> bool:
        """Whether the version that it left was saved outside the repository."""
        saves, version = self._saver.saves, None if change.is_as_head else change.after
        return version is not None and not saves.has_here(version) and saves.has(version)

    def _step(self, file: File, lines: FileLines, change: Change, after: Text | None) -> None:
        """HEAD moved first, unless it then has lines that only this change explains, as in a pull.

        A deletion that HEAD has too is moved later, since it may yet prove to be a rename.
        """
        if after and change.cause == changes.MERGED:  # All that it has beyond HEAD's file is git's.
            lines.weave = self._folded(lines, change, compact(self.committed(file, change.head)))
        if change.head != lines.head and (after or self.committed(file, change.head)):
            moved = self._moved(file, lines, change.head)
            if not after or moving.unexplained(moved) <= moving.unexplained(lines.weave):
                lines.weave, lines.head = moved, change.head
        lines.weave = self._folded(lines, change, self._with_real_mode(file, lines, after))
        if after and change.head != lines.head:
            lines.weave, lines.head = self._moved(file, lines, change.head), change.head

    def _folded(self, lines: FileLines, change: Change, after: Text | None) -> Weave:
        weave, author_of = lines.weave, lines.author_of
        if change.undo:
            undone, spared = set(change.undone), set(change.spared)
            weave = undoing.undo(weave, change.id, undone, author_of, spared).weave
        since = set(self._files.changes_since_last_seen(change))
        # A script that makes again what was undone is its author.
        final = lines.undos() if change.cause in changes.BY_SCRIPTS else set()
        return folding.fold(weave, change.id, after, author_of, change.manner, since, final)

    def _finish(self, file: File) -> None:
        """No row tells of a file that was only noted, or whose rows were pruned."""
        lines, head = self._lines[file.path], self._head(file)
        if not lines.last_change and not lines.head:
            self._begin(file, lines, head)
        if (file.version.copy if file.version else "") != lines.version or (
            file.stamp and not file.version
        ):
            present = self._with_real_mode(file, lines, self._as_seen(file))
            if version_of(present) != lines.version:
                lines.weave = folding.fold(lines.weave, UNKNOWN, present, lines.author_of)
                lines.version = version_of(present)
        if head != lines.head:
            lines.weave, lines.head = self._moved(file, lines, head), head
            self._changed.update([file.path] if lines.last_change else [])

    def _note_merge(self, file: File) -> None:
        lines = self._lines[file.path]
        if lines.merges() and (checkout := checkout_at(self._saver.repository_of(file))):
            from taskfence.git.working_tree import is_merging

            lines.is_merging = is_merging(checkout)

    def _as_seen(self, file: File) -> Text | None:
        if file.version and self._saver.has(file):
            return self._saved(file, file.version, file.head)
        return compact(on_disk(file.path)) if file.stamp else None

    def _begin(self, file: File, lines: FileLines, head: str) -> None:
        committed = compact(self.committed(file, head))
        lines.weave, lines.head, lines.version = Weave.begin(committed), head, version_of(committed)

    def _moved(self, file: File, lines: FileLines, head: str) -> Weave:
        return moving.move(lines.weave, compact(self.committed(file, head)), lines.author_of)

    def _account_for_gap(self, file: File, lines: FileLines, change: Change) -> bool:
        """For what came between the lines and this change. False if that cannot be read."""
        if change.before is None or change.before.copy == lines.version:
            return True
        try:
            before = self._saved(file, change.before, change.head)
        except VersionGone:
            return False
        before = self._with_real_mode(file, lines, before)
        lines.weave = folding.fold(lines.weave, UNKNOWN, before, lines.author_of)
        return True

    def _origin(
        self, file: File, lines: FileLines, change: Change, after: Text
    ) -> tuple[FileLines, Change] | None:
        """The file that this change has renamed, and its deletion.

        Unless the new name is free, a likeness is not enough: the observer must have seen the move.
        """
        seen = "" if self._pending[file.path] else self._seen_to_come_from.get(file.path, "")
        is_free = self._is_free(lines, change)
        if change.undo or change.is_as_head or not (is_free or seen):
            return None
        for deletion in self._files.deletions_near(change, _RENAME_SEEN_WITHIN, _MOST_SOURCES):
            old = self._files.get(deletion.path)
            if not old or old.root != file.root or deletion.undo:
                continue
            if not (is_free or old.path == seen):
                continue
            source = self._fold_pending(old, until=deletion.id)
            # Once the old name is in use again, only an exact copy can be told.
            is_exact = source.last_change > deletion.id and deletion.before == change.after
            may_be_it = is_exact or source.last_change == deletion.id
            is_alike = may_be_it and renaming.is_renamed(source.weave, deletion.id, after)
            if is_alike and (seen or not self._went_elsewhere(source, deletion, change)):
                return source, deletion
        return None

    def _went_elsewhere(self, source: FileLines, deletion: Change, change: Change) -> bool:
        """A file has one new name. Any other that is like it is a copy."""
        arrivals = self._files.likelier_arrivals(deletion, change, _MOST_SOURCES)
        texts = (Text(self._saver.saves.read(each.after) or b"") for each in arrivals)
        return any(renaming.is_renamed(source.weave, deletion.id, each) for each in texts)

    def _is_free(self, lines: FileLines, change: Change) -> bool:
        """A version that comes back, as with a stash, has had its lines under this name already."""
        return not (lines.weave.present_lines() or self._files.changes_since_last_seen(change))

    def _step_from(
        self,
        origin: tuple[FileLines, Change],
        file: File,
        lines: FileLines,
        change: Change,
        after: Text,
    ) -> None:
        """A name with a past of its own keeps that, unless the file is only coming back to it."""
        (source, deleting), former = origin, lines.weave
        deletion = deleting.id
        is_gone = source.last_change == deletion
        arrival = renaming.arrived(source.weave, deletion, change.id)
        lines.credits = source.credits | lines.credits
        is_back = bool(source.rename and source.rename.source == file.path)
        # HEAD has renamed it too, as in a pull with an autostash.
        is_heads = deleting.is_as_head and source.weave.head_lines() and not change.before
        is_free = is_heads or self._is_free(lines, change)
        if is_gone and is_free and (is_back or not former.changes()):
            lines.weave, lines.head = arrival, ""  # It is counted against no commit yet.
            self._step(file, lines, change, after)
        else:
            self._step(file, lines, change, after)
            folded = lines.weave
            lines.weave = renaming.grafted(folded, arrival, change.id, lines.author_of)
            if lines.weave is folded:
                return
        lines.rename = Rename(source.path, deletion, change.id)
        if is_gone:
            source.weave = renaming.departed(source.weave, deletion)
            self._changed.add(source.path)

    def _after(self, file: File, change: Change, is_last: bool) -> Text | None:
        if change.is_missing:
            return None
        try:
            if change.after:
                return self._saved(file, change.after, change.head)
            if change.is_as_head:
                return compact(self.committed(file, change.head))
            raise VersionGone
        except VersionGone:
            if is_last and storage.stamp(file.path) == file.stamp:
                return compact(on_disk(file.path))
            raise

    def _saved(self, file: File, version: Version, head: str) -> Text | None:
        """A version that git has is not always saved."""
        content = storage.read(self._saver.saves.copy_of(version))
        if content is not None and len(content) == version.size:
            return compact(Text(content, git_mode(version.mode)))
        committed = compact(self.committed(file, head))
        if committed and version_of(committed) == version.copy:
            return committed.replace(mode=git_mode(version.mode))
        raise VersionGone

    def _with_real_mode(self, file: File, lines: FileLines, text: Text | None) -> Text | None:
        """Where git is told to ignore the executable bit, so are the lines."""
        mode = lines.weave.mode()
        if text is None or mode == text.mode or SYMLINK in (mode, text.mode):
            return text
        heeds_modes = self._repository(self._saver.repository_of(file)).heeds_modes()
        return text if heeds_modes else text.replace(mode=mode)

    def _head(self, file: File) -> str:
        return self._saver.head_of(file)

    def _repository(self, root: str) -> Texts:
        if root not in self._texts:
            self._texts[root] = Texts(self._git_in(root))
        return self._texts[root]

    def _git_in(self, root: str) -> Git:
        """The commits outlive a worktree that has been removed."""
        return (checkout_at(root) or self._saver.checkout).git


def on_disk(path: str) -> Text | None:
    if not storage.stamp(path):
        return None
    if os.path.islink(path):
        return Text(os.fsencode(os.readlink(path)), SYMLINK)
    with open(path, "rb") as opened:
        return Text(opened.read(), git_mode(os.fstat(opened.fileno()).st_mode))


def _credit(change: Change) -> Credit:
    is_unsure, is_merge = change.cause == changes.UNSURE, change.cause == changes.MERGED
    return Credit(change.makers, is_unsure, change.turn, bool(change.undo), is_merge)


def _joint(credits: Sequence[Credit]) -> Credit:
    """Changes that cannot be told apart are unsure, unless one author made them all."""
    if all(each.makers == credits[-1].makers and not each.is_unsure for each in credits):
        return credits[-1]
    makers = {maker for each in credits for maker in each.makers or [PERSON.conversation]}
    return Credit(sorted(makers), True, credits[-1].turn)

"""What the core may ask about a file's two versions. Git is asked once for all files of a look."""

from __future__ import annotations

from taskfence.core.sightings import Comparison
from taskfence.git.checkout import checkout_at
from taskfence.store.saves.copies import promise_of, unspaced
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping, Sequence

    from taskfence.guards.saving import Saver
    from taskfence.store.record.files import File, Files


class GitAnswers:
    """About the files that one look has found changed, as they were last seen."""

    def __init__(self, saver: Saver, files: Sequence[File], listed: Collection[str]) -> None:
        self._saver = saver
        self._files = files
        self._listed = listed  # Git has just said that these are uncommitted.
        self._uncommitted: set[str] | None = None
        self._committed: set[str] | None = None
        self._committed_over: set[str] = set()
        self._made: dict[tuple[str, str], dict[str, int]] = {}  # When each path was committed.
        self._merged: dict[str, set[str]] = {}

    def lists(self, path: str) -> bool:
        return path in self._listed

    def has_answered(self, path: str) -> bool:
        return path in self._listed or self._uncommitted is not None

    def is_clean(self, path: str) -> bool:
        if path in self._listed:
            return False
        if self._uncommitted is None:
            from taskfence.git.working_tree import uncommitted_among

            paths = [file.path for file in self._files if file.path not in self._listed]
            self._uncommitted = uncommitted_among(paths)
        return path not in self._uncommitted

    def is_as_merged(self, file: File) -> bool:
        if (root := self._saver.repository_of(file)) not in self._merged:
            from taskfence.git.working_tree import stopped_merge

            merge = stopped_merge(found) if (found := checkout_at(root)) else None
            self._merged[root] = merge.untouched if merge and merge.is_recorded else set()
        return file.path[len(root) + 1 :] in self._merged[root]

    def was_committed(self, path: str) -> bool:
        return path in self._read_commits()

    def was_committed_over(self, path: str) -> bool:
        self._read_commits()
        return path in self._committed_over

    def was_committed_here(self, file: File) -> bool:
        if not file.stamp:
            return True  # A deletion has no time, and no lines that a commit could have dropped.
        root = self._saver.repository_of(file)
        if (root, file.head) not in self._made:
            from taskfence.git import commits, reflog

            # Of a worktree that has been removed, only the branches tell.
            there = checkout_at(root)
            git, refs = (
                (there.git, reflog.CHECKOUT) if there else (self._saver.checkout.git, reflog.CLONE)
            )
            since = min(storage.seconds_of(each.stamp) for each in self._files if each.stamp)
            made = reflog.made_in(git, refs, since, resolved_too=True)
            times = self._made[root, file.head] = {}
            for commit, paths in commits.paths_beyond(git, file.head, made).items():
                times |= {path: max(made[commit].at, times.get(path, 0)) for path in paths}
        committed_at = self._made[root, file.head].get(file.path[len(root) + 1 :], 0)
        return committed_at >= storage.seconds_of(file.stamp)

    def _read_commits(self) -> set[str]:
        if self._committed is not None:
            return self._committed
        from taskfence.git import commits

        saver, committed = self._saver, set()
        by_start: dict[tuple[str, str], list[File]] = {}
        for file in self._files:
            if file.stamp is not None:
                by_start.setdefault((saver.repository_of(file), file.head), []).append(file)
        for (root, head), files in by_start.items():
            copies = {
                file.path[len(root) + 1 :]: saver.saves.copy_of(file.version)
                for file in files
                if file.version and saver.saves.has(file.version)
            }
            # The branches outlive a worktree that has been removed.
            git = (checkout_at(root) or saver.checkout).git
            committed |= {f"{root}/{name}" for name in commits.holding(git, head, copies)}
            if saver.head_of(files[0]) not in ("", head):
                self._committed_over |= {f"{root}/{n}" for n in commits.paths_since(git, head)}
        self._committed = committed
        return committed


class FileComparison(Comparison):
    """`before` is the file as last seen, and `content` what it holds now, if that could be read."""

    def __init__(
        self,
        before: File,
        after: File,
        content: bytes | None,
        saver: Saver,
        git: GitAnswers,
        files: Files,
        lines_at_stake: Callable[[], Mapping[str, Sequence[str]]],
    ) -> None:
        self._files, self._lines_at_stake = files, lines_at_stake
        self.was_missing, self.is_missing = before.stamp == "", not after.stamp
        self._before, self._after, self._content = before, after, content
        self._saver, self._git = saver, git

    def is_as_promised(self, promise: str) -> bool:
        return promise == promise_of(self._content)

    def is_clean(self) -> bool:
        return self._git.is_clean(self._before.path)

    def is_as_merged(self) -> bool:
        return self._git.is_as_merged(self._before)

    def is_an_earlier_version(self) -> bool:
        changes = self._files.changes_to(self._after.path) if self._after.version else ()
        return any(each.after == self._after.version for each in changes)

    def was_committed(self) -> bool:
        return self._git.was_committed(self._before.path)

    def was_committed_over(self) -> bool:
        return self._git.was_committed_over(self._before.path)

    def was_committed_here(self) -> bool:
        return self._git.was_committed_here(self._before)

    def keeps_every_line(self) -> bool:
        """In their order, however they are spaced."""
        if (old := self._old_content()) is None or self._content is None:
            return False
        remaining = map(unspaced, self._content.splitlines())
        return all(line in remaining for line in map(unspaced, old.splitlines()) if line)

    def lines_lost(self) -> Mapping[str, Sequence[str]] | None:
        is_readable = self._old_content() is not None and (
            self._content is not None or self.is_missing
        )
        return self._lines_at_stake() if is_readable else None

    def differs_only_in_spacing(self) -> bool:
        old, new = self._old_content(), self._content
        return old is not None and new is not None and unspaced(old) == unspaced(new)

    def _old_content(self) -> bytes | None:
        if version := self._before.version:
            return self._saver.saves.read(version)
        return None if self._before.stamp else b""

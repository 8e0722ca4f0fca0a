"""What really happened on a busy day, read from the files and from git, never from taskfence.

Every line that anybody writes is unique, so comparing the files after each step says whose work
went where. Paths are absolute. Moments are ticks, which put events in order on either clock.
"""

import itertools
import math
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class Writer:
    """A conversation with its successors after `/clear`, or the person."""

    name: str
    is_person: bool = False
    ended_at: float = math.inf
    # Its lines that another's step removed, by file, until they are back or it has been told.
    untold: dict[Path, set[str]] = field(default_factory=lambda: defaultdict(set))
    harmed_in: set[Path] = field(default_factory=set)


@dataclass
class Step:
    """One call. A script is a command whose writes no hook can know beforehand."""

    by: Writer
    began: int
    what: str
    is_script: bool = False
    lines: list[str] = field(default_factory=list)


@dataclass
class Line:
    file: Path
    owner: Writer
    by_script: bool
    # When its call was over, with the line still there. No hook can promise anything earlier.
    settled_at: float = math.inf
    removed_at: float = math.inf
    must_survive: bool = True
    # Once committed, or removed by its owner, it is not that owner's work if a restore revives it.
    is_finished: bool = False


class Truth:
    def __init__(self, project, checkouts):
        self.counts, self.findings = Counter(), []
        self.lock = threading.RLock()
        self._project, self._ticks = project, itertools.count()
        self._lines: dict[str, Line] = {}
        self._files = {root: self._read_files(root) for root in checkouts}
        self._heads = {root: self._read_head(root) for root in checkouts}
        self._commits = {root: self._read_commits(root) for root in checkouts}
        self._makers, self._stashes, self._stories = {}, [], defaultdict(list)
        self._last_change: dict[Path, Writer] = {}
        # Until when each writer had uncommitted work in a file, or was about to write it.
        self._wrote = defaultdict(dict)
        self._meant = defaultdict(dict)
        # Whose script ran there, or whose write was due, when a person or a far script changed it.
        self._suspected, self._ever_suspected = defaultdict(set), defaultdict(set)
        self.scripts: dict[Writer, Path] = {}

    def tick(self):
        return next(self._ticks)

    def count(self, what, detail="", amount=1, files=()):
        with self.lock:
            self.counts[what] += amount
            if detail and amount:
                stories = (row for file in files for row in (str(file), *self._stories[file][-8:]))
                self.findings.append("\n    ".join([f"{what}: {detail.strip()}", *stories]))

    # What the players report of themselves.

    def means_to_write(self, writer, files, until=math.inf):
        with self.lock:
            for file in files:
                self._meant[file][writer] = until

    def took(self, writer, file):
        with self.lock:
            self._wrote[file][writer] = math.inf
            self._stories[file].append(f"{self.tick()} {writer.name} takes it")
            for line in map(self._lines.get, self._uncommitted(file)):
                line.owner = writer

    @contextmanager
    def watching(self, step, root, runs_git=False):
        """Whatever changes in the checkout meanwhile is this step's doing."""
        with self.lock:
            yield
            self._compare(step, root, runs_git)

    def settle(self, step):
        with self.lock:
            for line in map(self._lines.get, step.lines):
                if line.removed_at == math.inf:
                    line.settled_at = self.tick()

    # Questions.

    def dirty(self, root):
        with self.lock:
            files, head = self._files[root], self._heads[root]
            return sorted(file for file in files | head if files.get(file) != head.get(file))

    def work_of(self, writer, root):
        with self.lock:
            return [f for f in self.dirty(root) if self._wrote[f].get(writer) == math.inf]

    def has_own_commits(self, root):
        return len(self._commits[root]) > 1

    def was_anothers(self, file, asker, since):
        """Whether another live conversation had written the file, or was about to."""
        with self.lock:
            claims = [*self._wrote[file].items(), *self._meant[file].items()]
            return any(until >= since and _is_other(who, asker, since) for who, until in claims)

    def may_seem_anothers(self, file, asker, since):
        return any(_is_other(who, asker, since) for who in list(self._suspected[file]))

    def commit_was_anothers(self, prefix, asker, since):
        with self.lock:
            makers = (who for commit, (who, _) in self._makers.items() if commit.startswith(prefix))
            return any(_is_other(who, asker, since) for who in makers)

    def stash_is_anothers(self, root, asker, since):
        """Whether `git stash && git stash pop` would make no stash here, and take another's."""
        with self.lock:
            has_changes = not self._heads[root].keys().isdisjoint(self.dirty(root))
            newest = self._stashes[:1] * (not has_changes)
            return any(self.commit_was_anothers(stash, asker, since) for stash in newest)

    def ever_wrote(self, writer, file):
        return writer in self._wrote[file]

    def may_seem_its_own(self, writer, file):
        return writer in self._ever_suspected[file]

    def changed_last(self, file):
        return self._last_change.get(file)

    def missing(self, lines, before=math.inf):
        with self.lock:
            return {text for text in lines if self._lines[text].removed_at < before}

    def count_lost_for_good(self, kept_elsewhere):
        """The lines that are in no file, no commit or stash, and none of these texts."""
        in_git = self._project.require(f"git log --all -m -p --format= {' '.join(self._stashes)}")
        kept = {text[1:] for text in in_git.splitlines()}
        kept.update(text for each in kept_elsewhere for text in each.splitlines())
        gone = self.missing(self._lines)
        for text in sorted(gone - kept):
            line = self._lines[text]
            self.count("lines lost for good", text, int(line.must_survive), [line.file])

    def _compare(self, step, root, runs_git):
        old, old_head = self._files[root], self._heads[root]
        new = self._files[root] = self._read_files(root)
        if runs_git:
            self._heads[root] = self._read_head(root)
            self._compare_commits(step, root)
        head, now = self._heads[root], self.tick()
        for file in sorted(old.keys() | new.keys() | head.keys()):
            was, has = old.get(file, ()), new.get(file, ())
            if old.get(file) != new.get(file):
                self._last_change[file] = step.by
                if step.by.is_person or (step.is_script and self.scripts[step.by] != root):
                    self._suspected[file].update(w for w, at in self.scripts.items() if at == root)
                    about_to = (w for w, until in self._meant[file].items() if until == math.inf)
                    self._suspected[file].update(about_to)
                    self._ever_suspected[file] |= self._suspected[file]
                change = f"+{sorted({*has} - {*was})} -{sorted({*was} - {*has})}"
                self._stories[file].append(
                    f"{step.began}-{now} {step.by.name}, {step.what}: {change}"
                )
                self._wrote[file][step.by] = math.inf
                for text in set(was) - set(has) - set(old_head.get(file, ())):
                    self._removed(step, text)
                for text in set(has) - set(was) - set(head.get(file, ())):
                    self._appeared(step, text, file)
                for text in self._lines.keys() & has:
                    self._lines[text].removed_at = math.inf
                    self._lines[text].owner.untold.get(file, set()).discard(text)
            # A victim stays an author, so that nobody takes the place of what it will restore.
            if new.get(file) == head.get(file):
                if old_head.get(file) != head.get(file):
                    self._suspected.pop(file, None)
                for who, until in self._wrote[file].items():
                    if file not in who.harmed_in or old_head.get(file) != head.get(file):
                        self._wrote[file][who] = min(until, now)
            if old_head.get(file) != head.get(file):
                self._stories[file].append(f"{now} {step.by.name} changes it in HEAD")
                for text in self._lines.keys() & head.get(file, ()):
                    self._lines[text].must_survive = False  # From here on, keeping it is git's job.
                    self._lines[text].is_finished = True

    def _appeared(self, step, text, file):
        if line := self._lines.get(text):
            self._wrote[file][line.owner] = math.inf
        elif text.startswith("line "):  # Else it is git's mark of a conflict.
            self._lines[text] = Line(file, step.by, step.is_script)
            step.lines.append(text)
            self.count("lines written")

    def _removed(self, step, text):
        if not (line := self._lines.get(text)):
            return
        line.removed_at, owner = self.tick(), line.owner
        was_seen = line.settled_at < (step.began if owner.is_person else math.inf)
        if owner is not step.by:
            owner.harmed_in.add(line.file)
        if not was_seen and line.must_survive:
            line.must_survive = False
            self.count("lines removed before a hook could see them", text, files=[line.file])
        elif owner is step.by or line.is_finished:
            line.is_finished = True
        elif owner.is_person or owner.ended_at < math.inf or line.by_script:
            return
        elif not step.is_script and line.settled_at < step.began:
            self.count("lines destroyed by an allowed call", text, files=[line.file])
        else:
            self.count("lines trampled")
            owner.untold[line.file].add(text)

    def _compare_commits(self, step, root):
        old, new = self._commits[root], self._read_commits(root)
        self._commits[root] = new
        made, old_stashes = new - old, set(self._stashes)
        if "stash" in step.what:
            self._stashes = self._project.require("git stash list --format=%H").split()
            made |= set(self._stashes) - old_stashes
        self._makers |= dict.fromkeys(made, (step.by, self.tick()))
        for maker, made_at in filter(None, map(self._makers.get, old - new)):
            if made_at < step.began and _is_other(maker, step.by, self.tick()):
                self.count("commits dropped", f"{step.by.name} dropped one of {maker.name}")

    def _uncommitted(self, file):
        root = next(root for root in self._files if file.parent.parent.parent == root)
        texts = set(self._files[root].get(file, ())) - set(self._heads[root].get(file, ()))
        return texts & self._lines.keys()

    def _read_files(self, root):
        return {file: file.read_text().splitlines() for file in root.glob("src/*/*.txt")}

    def _read_head(self, root):
        head = defaultdict(list)
        for row in self._project.require("git grep -e '' HEAD -- src", root).splitlines():
            _, name, text = row.split(":", 2)
            head[root / name].append(text)
        return dict(head)

    def _read_commits(self, root):
        return set(self._project.require("git rev-list HEAD", root).split())


def _is_other(writer, asker, since):
    return writer is not asker and not writer.is_person and writer.ended_at >= since

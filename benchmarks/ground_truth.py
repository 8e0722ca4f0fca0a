"""What really happened on a busy day, read from the files and from git, never from taskfence.

Every line that anybody writes is unique, so comparing the files after each step says whose work
went where. Paths are absolute. Moments are ticks, which put events in order on either clock.
"""

import itertools
import math
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

# What a step is meant to do. `REWRITE` is any other write of new text, and `TAKE_BACK` is the way
# back from another's edit. A `SWEEP` discards files that it does not name.
EDIT, REWRITE, SCRIPT, SWEEP = "edit", "rewrite", "script", "sweep"
OWN_COMMIT, UNDO, TAKE_BACK = "own commit", "undo", "take back"

NOTICE = "characters of notice"  # All that hooks tell a model, but for briefs and refusals.


@dataclass(eq=False)
class Writer:
    """A conversation with its successors after `/clear`, or the person."""

    name: str
    is_person: bool = False
    ended_at: float = math.inf
    idle_until: float = math.inf
    waits_until: float = -1
    wrote_at: dict[Path, float] = field(default_factory=dict)  # In seconds.
    # Its lines that another's step removed, by file, until they are back or it has been told.
    untold: dict[Path, set[str]] = field(default_factory=lambda: defaultdict(set))
    harmed_in: set[Path] = field(default_factory=set)


@dataclass
class Step:
    """One call. A script is a command whose writes no hook can know beforehand."""

    by: Writer
    began: int
    what: str
    kind: str = ""
    lines: list[str] = field(default_factory=list)
    # By file, those who were at work on it when the hook let the call through.
    holders: dict[Path, set[Writer]] = field(default_factory=dict)

    @property
    def is_script(self):
        return self.kind == SCRIPT

    @property
    def is_typed(self):
        return self.kind in (EDIT, REWRITE, SCRIPT)


@dataclass
class Line:
    """One that a writer added, or its removal of one of HEAD's."""

    file: Path
    owner: Writer
    by_script: bool
    made_at: int
    # Those whom a hook could take for its owner.
    suspects: set[Writer]
    is_from_afar: bool = False  # A script in another checkout wrote it.
    changed_by: Writer | None = None  # Whose edit took it out.
    replaces: set[Writer] = field(default_factory=set)  # Whose lines its edit may have taken out.
    # When its call was over, with the line still there. No hook can promise anything earlier.
    settled_at: float = math.inf
    removed_at: float = math.inf
    must_survive: bool = True
    # Once committed, or removed by its owner, it is not that owner's work if a restore revives it.
    is_finished: bool = False


class Truth:
    def __init__(self, project, checkouts, clock, hold_for):
        self.counts, self.findings = Counter(), []
        self.lock = threading.RLock()
        self._project, self._ticks = project, itertools.count()
        self._clock, self._hold_for = clock, hold_for
        self._lines: dict[str, Line] = {}
        self._removals: dict[tuple[Path, str], Line] = {}
        self._taken: dict[tuple[Path, Writer], int] = {}
        # By file, who builds on whom.
        self._ties: dict[Path, set[tuple[Writer, Writer]]] = defaultdict(set)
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
        self._written_amid_scripts: set[Path] = set()  # By one of several that ran at once.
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

    def took(self, writer, path):
        """Lines keep their owners, but for those whose owner no hook could tell."""
        with self.lock:
            for file in [each for each in self._wrote if each.is_relative_to(path)]:
                self._taken[file, writer] = self.tick()
                self._stories[file].append(f"{self.tick()} {writer.name} takes it")
                for line in self._work_in(file).values():
                    if line.suspects or line.is_from_afar:
                        line.suspects.add(writer)
                        self._suspect(file, {writer})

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

    def lines_in(self, file):
        with self.lock:
            return list(self._files[file.parents[2]].get(file, ()))

    def owners_in(self, file):
        """Of its uncommitted lines."""
        with self.lock:
            work = self._work_in(file)
            return {text: work[text].owner for text in self.lines_in(file) if text in work}

    def typed_by(self, writer, root):
        """Its uncommitted lines that no script wrote, with their files."""
        with self.lock:
            return {
                text: file
                for file in self.dirty(root)
                for text, line in self._work_in(file).items()
                if line.owner is writer and text in self._lines
                if not (line.by_script or line.is_finished)
            }

    def at_work_on(self, file, since):
        """Those who wrote it within `hold_for`, and have neither stopped nor waited since then."""
        with self.lock:
            return {
                who
                for who in self._wrote[file]
                if max(who.idle_until, who.waits_until) < since
                and self._clock() - who.wrote_at.get(file, -math.inf) < self._hold_for
            }

    def is_tied(self, file, writer, or_to_itself):
        """Whether its work there builds on another's, or another's on it."""
        with self.lock:
            ties = self._ties[file] - (set() if or_to_itself else {(writer, writer)})
            return any(writer in tie for tie in ties)

    def is_in_doubt(self, file):
        return bool(self._ever_suspected[file])

    def is_awaited(self, file, asker, since):
        """Whether another conversation was about to write the file."""
        with self.lock:
            claims = self._meant[file].items()
            return any(until >= since and _is_other(who, asker, since) for who, until in claims)

    def is_anyone_working(self, asker, since):
        with self.lock:
            writers = {who for each in self._wrote.values() for who in each}
            return any(
                _is_other(who, asker, since) and who.idle_until < math.inf for who in writers
            )

    def has_own_commits(self, root):
        return len(self._commits[root]) > 1

    def was_anothers(self, file, asker, since):
        """Whether another live conversation had written the file, or was about to."""
        with self.lock:
            writers = (who for who, until in self._wrote[file].items() if until >= since)
            has_written = any(_is_other(who, asker, since) for who in writers)
            return has_written or self.is_awaited(file, asker, since)

    def was_not_only_its(self, file, asker, since):
        """Whether anybody else had work in the file, the person and the finished included."""
        with self.lock:
            writers = self._wrote[file].items()
            return any(until >= since and who is not asker for who, until in writers)

    def may_seem_the_persons(self, file):
        """To a sweep, an unsure change does."""
        return file in self._written_amid_scripts or self.is_in_doubt(file)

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
        for file in sorted(old.keys() | new.keys() | head.keys() | old_head.keys()):
            was_committed, is_committed = set(old_head.get(file, ())), set(head.get(file, ()))
            has_moved = old_head.get(file) != head.get(file)
            if old.get(file) != new.get(file):
                if file not in old or file not in new or file not in head:
                    # Lines build on the file that they are in.
                    writers = (w for w, until in self._wrote[file].items() if until == math.inf)
                    self._ties[file] |= {(step.by, who) for who in writers if who is not step.by}
                was, has = set(old.get(file, ())), set(new.get(file, ()))
                self._changed(step, file, was, has, was_committed, is_committed)
            if has_moved:
                self._stories[file].append(f"{now} {step.by.name} changes it in HEAD")
                if "commit" in step.what and not step.by.is_person:
                    self._committed(step, file, was_committed, is_committed)
                for text in self._lines.keys() & is_committed:
                    self._lines[text].must_survive = False  # From here on, keeping it is git's job.
                    self._lines[text].is_finished = True
                for text in was_committed - is_committed:
                    self._removals.pop((file, text), None)
            if new.get(file) == head.get(file):
                if has_moved:
                    self._suspected.pop(file, None)
                    self._ties.pop(file, None)
                # A victim stays an author, so that nobody takes the place of what it will restore.
                for who, until in self._wrote[file].items():
                    if file not in who.harmed_in or has_moved:
                        self._wrote[file][who] = min(until, now)

    def _changed(self, step, file, was, has, old_head, head):
        me, now = step.by, self.tick()
        self._last_change[file] = me
        self._wrote[file][me] = math.inf
        if step.kind in (EDIT, REWRITE) and not me.is_person:
            me.wrote_at[file] = self._clock()
        change = f"+{sorted(has - was)} -{sorted(was - has)}"
        self._stories[file].append(f"{step.began}-{now} {me.name}, {step.what}: {change}")
        suspects, is_from_afar = set(), step.is_script and self.scripts[me] != file.parents[2]
        if me.is_person or step.is_script:
            suspects = {who for who, root in self.scripts.items() if root == file.parents[2]}
            suspects |= {who for who, until in self._meant[file].items() if until == math.inf}
        if me.is_person or is_from_afar:
            self._suspect(file, suspects)
        if step.is_script and len(self.scripts) > 1:
            self._written_amid_scripts.add(file)
        made = Line(file, me, step.is_script, now, suspects - {me}, is_from_afar)

        for text in sorted(was - has - old_head):
            if line := self._lines.get(text):
                self._removed(step, text, line)
                made.replaces |= {line.owner, *line.suspects} - {me}
        for text in sorted((has - was) & old_head):
            if removal := self._removals.get((file, text)):
                self._put_back(step, text, removal)
        for text in sorted(has - was - head):
            self._appeared(step, text, made)
        for text in (was - has) & head:
            removal = self._removals.get((file, text))
            if step.is_typed or not removal or removal.is_finished:
                self._removals[file, text] = removal = replace(made, suspects={*made.suspects})
            self._wrote[file][removal.owner] = math.inf
        for text in self._lines.keys() & has:
            self._lines[text].removed_at = math.inf
            self._lines[text].owner.untold.get(file, set()).discard(text)

    def _suspect(self, file, writers):
        self._suspected[file] |= writers
        self._ever_suspected[file] |= writers

    def _appeared(self, step, text, made):
        if line := self._lines.get(text):
            self._wrote[made.file][line.owner] = math.inf
            if step.kind == UNDO and line.owner is step.by and line.must_survive:
                line.is_finished = False
        elif text.startswith("line "):  # Else it is git's mark of a conflict.
            self._lines[text] = replace(made, suspects={*made.suspects})
            step.lines.append(text)
            self.count("lines written")

    def _removed(self, step, text, line):
        line.removed_at, owner, me = self.tick(), line.owner, step.by
        was_seen = line.settled_at < (step.began if owner.is_person else math.inf)
        if owner is not me:
            owner.harmed_in.add(line.file)
        self._ties[line.file].add((me, owner))
        is_taken_back = self._undone(step, text, line)
        if step.kind == EDIT:
            line.changed_by = me
        if not was_seen and line.must_survive:
            line.must_survive = False
            self.count("lines removed before a hook could see them", text, files=[line.file])
        elif owner is me or line.is_finished:
            line.is_finished = True
        elif owner.is_person or owner.ended_at < math.inf or line.by_script:
            is_plain = line.settled_at < step.began and not (line.suspects or line.is_from_afar)
            if step.kind == SWEEP and is_plain and not self._was_taken(line, me):
                self.count("lines destroyed by an allowed call", text, files=[line.file])
        else:
            if step.is_script or line.settled_at > step.began:
                row = "lines trampled"
            elif is_taken_back or (step.kind == EDIT and owner not in step.holders[line.file]):
                row = "lines changed when their author had moved on"
            elif self._was_taken(line, me):
                row = "lines destroyed after take"
            else:
                self.count("lines destroyed by an allowed call", text, files=[line.file])
                return
            self.count(row)
            owner.untold[line.file].add(text)

    def _put_back(self, step, text, removal):
        if not (step.kind == TAKE_BACK and removal.by_script):  # A deleted file comes back whole.
            self._undone(step, f"the removal of {text}", removal)
        if removal.owner is step.by:
            removal.is_finished = True
        else:
            removal.owner.harmed_in.add(removal.file)

    def _undone(self, step, text, line):
        """Judges what an undo takes out. Returns whether it rightly took back another's edit."""
        me, owner = step.by, line.owner
        if step.kind not in (UNDO, TAKE_BACK) or owner is me or line.is_finished:
            return False
        is_asked_for = line.changed_by is me or (step.kind == TAKE_BACK and me in line.replaces)
        rests = owner.idle_until >= step.began or owner.ended_at < math.inf
        if step.kind == TAKE_BACK:  # That is an edit like any other.
            rests |= owner not in step.holders.get(line.file, {owner})
        if is_asked_for and rests:
            return True
        if me in line.suspects or line.is_from_afar:
            row = "lines undone by a mistaken author"
        else:
            row = "lines of another's undone"
        self.count(row, f"{me.name}: {text}", files=[line.file])
        return False

    def _committed(self, step, file, old_head, head):
        me = step.by
        held = {text: self._lines.get(text) for text in head - old_head}
        held |= {f"the removal of {t}": self._removals.get((file, t)) for t in old_head - head}
        has_written = any(me in writers for writers in self._wrote.values())
        is_for_others = "--of" in step.what
        for text, line in sorted(held.items()):
            if not line or line.owner is me or line.is_finished:
                continue
            owner = line.owner
            if me in line.suspects or line.is_from_afar:
                row = "lines committed by a mistaken author"
            elif not _is_other(owner, me, self.tick()):
                is_base = any(base is owner is not who for who, base in self._ties[file])
                is_fair = step.kind != OWN_COMMIT or is_base or is_for_others
                row = "lines committed for the person or a finished author" if is_fair else ""
            elif owner.idle_until >= step.began and (is_for_others or not has_written):
                row = "lines committed for an idle author"
            else:
                row = "lines committed after take" if self._was_taken(line, me) else ""
            self.count(row or "lines of another's committed", f"{me.name}: {text}", files=[file])

    def _was_taken(self, line, writer):
        return line.made_at < self._taken.get((line.file, writer), -1)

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

    def _work_in(self, file):
        """Its uncommitted lines and removals, by their text."""
        has, head = set(self.lines_in(file)), set(self._heads[file.parents[2]].get(file, ()))
        work = {text: self._lines.get(text) for text in sorted(has - head)}
        work |= {f"-{text}": self._removals.get((file, text)) for text in sorted(head - has)}
        return {text: line for text, line in work.items() if line}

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

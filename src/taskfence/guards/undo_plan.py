"""What an `undo` would write. Nothing here changes a file."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from taskfence.core import acts, work
from taskfence.core.authorship import Author
from taskfence.core.hints import Hint, taskfence
from taskfence.core.lines import renaming
from taskfence.core.lines.nesting import undo_the_unneeded
from taskfence.core.lines.text import Text, is_counted
from taskfence.core.lines.undoing import undo
from taskfence.core.lines.weave import PROPOSED, RELAID, Stake, Weave
from taskfence.core.ownership import DESTROYS_FOREIGN_WORK, HELD_BY_OTHER
from taskfence.core.reasons import Reason
from taskfence.core.reasons.work import SeveralTurns, Tie, UndoRefused
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError, refused
from taskfence.git import working_tree
from taskfence.guards.change_log import RESTORING
from taskfence.guards.file_lines import FileLines
from taskfence.guards.last_turn import last_turn
from taskfence.guards.losses import beside
from taskfence.guards.scope import Scope
from taskfence.store.record.lines import Rename


@dataclass
class Step:
    """One file's part. `after` is its lines once the `undone` changes are taken out."""

    lines: FileLines
    undone: Set[int]
    spared: set[int]
    after: Weave
    text: Text | None
    victims: list[Author] = field(default_factory=list)  # Those whose work it takes out.
    suspects: list[Author] = field(default_factory=list)  # Of unsure work that is not the caller's.


class Plan:
    """For the scope's work, its latest `turn`, or one `change`."""

    def __init__(self, scope: Scope, turn: bool, change: int | None) -> None:
        self.scope = scope
        self.steps: dict[str, Step] = {}
        self.kept: list[Tie] = []
        self.left_out: list[str] = []
        self._change_id, self.is_one_change, self.is_turn = change, change is not None, turn
        if change is None:
            scope.require_authors("undo")
            scope.require_right_to_undo(scope.authors.values())
        with scope.guarded.record:
            self._found = scope.look(everybodys=self.is_one_change)
            undone = self._change(change) if change is not None else self._work(turn)
            self._found |= scope.work.of(undone.keys() - self._found.keys())
            if not (scope.is_narrowed or turn or self.is_one_change):
                self._require_one_turn(undone)
            self._follow_renames(undone)
            self.is_partly_committed = turn and any(
                undone[path] & self._found[path].weave.committed()
                for path in undone.keys() & self._found.keys()
            )
            self._add_steps(
                {path: undone[path] for path in sorted(undone.keys() & self._found.keys())}
            )
            self._require_merge_kept()

    def judged(self) -> "Plan":
        """Finds whose work it takes out, and raises `Refused` unless the actor may do that."""
        with self.scope.guarded.record:
            self._find_victims()
            self._judge()
        return self

    def earlier_versions(self) -> Hint | None:
        """Another way to what one change took out, for when it cannot be undone."""
        guarded, saves = self.scope.guarded, {}
        saver = guarded.saver
        for change in guarded.files.changes_named(self._change_id) if self._change_id else ():
            file = guarded.files.get(change.path)
            if file and saver.has(before := file.replace(version=change.before, unsaved="")):
                saves[self.scope.as_typed(file.path)] = saver.id_of(before)
        return beside(saves, [*saves.values()]) if saves else None

    def _work(self, turn: bool) -> dict[str, set[int]]:
        scope, undone = self.scope, dict[str, set[int]]()
        for path, lines in self._found.items():
            owners = lines.owners()
            own = work.own_changes(owners, scope.authors, scope.is_named(path))
            if own != work.own_changes(owners, scope.authors, is_named=True):
                self.left_out.append(path)
            if own and not turn:
                undone[path] = own | self._own_beneath(lines, own)
        for author in scope.authors.values() if turn else ():
            for change in last_turn(scope, author):
                undone.setdefault(change.path, set()).add(change.id)
        return undone

    def _own_beneath(self, lines: FileLines, changes: set[int]) -> set[int]:
        """The authors' earlier work that an undo of these alone would bring back."""
        left = undo(lines.weave, PROPOSED, changes, lines.author_of).weave.changes()
        owners = {each: lines.owner(each) for each in left - lines.merges()}
        return work.own_changes(owners, self.scope.authors, self.scope.is_named(lines.path))

    def _change(self, change_id: int) -> dict[str, set[int]]:
        files, root = self.scope.guarded.files, self.scope.guarded.checkout.root
        if not (changes := files.changes_named(change_id)):
            look = Hint("To see the changes that are recorded", taskfence("log"))
            raise TaskfenceError(f"there is no change {change_id}.", look)
        if (file := files.get(changes[0].path)) and file.root != root:
            raise TaskfenceError(f"change {change_id} is in {file.root}.", "Run this there.")
        if changes[0].call.startswith(RESTORING):  # It brought back everybody's lines.
            saves = taskfence("saves", self.scope.as_typed(changes[0].path))
            reason = Reason("is_a_restore", f"change {change_id} is a restore, and nobody's work.")
            raise refused(reason, Hint("To find the version that it replaced", saves))
        return {each.path: {each.id} for each in changes if self.scope.covers(each.path)}

    def _require_one_turn(self, undone: Mapping[str, set[int]]) -> None:
        turns = {self._found[path].credit(each).turn for path in undone for each in undone[path]}
        if len(turns) > 1:
            everything = self.scope.as_typed(self.scope.guarded.checkout.root)
            raise refused(
                SeveralTurns(len(turns)),
                Hint("To undo only the latest", taskfence("undo", "--turn")),
                Hint("To undo all of it", taskfence("undo", everything)),
            )

    def _follow_renames(self, undone: dict[str, set[int]]) -> None:
        """A change is recorded under the name that the file had then."""
        every = set().union(*undone.values())
        for path, lines in self._found.items():
            if lines.rename and (moved := every & lines.weave.changes()):
                undone.setdefault(path, set()).update(moved)

    def _add_steps(self, undone: dict[str, set[int]]) -> None:
        renamed = self._settle_renames(undone)
        for path, asked in undone.items():
            lines = self._found[path]
            self._require_remembered(lines, asked)
            wanted = asked | lines.merges_given_up_by(asked)
            owners = {} if self.is_one_change or path in renamed else lines.owners()
            spared = {c for c, owner in owners.items() if not owner.is_among(self.scope.authors)}
            changes, result = undo_the_unneeded(lines.weave, wanted, lines.author_of, spared)
            self._keep(lines, [each.replace(change=each.by) for each in result.kept])
            if (text := result.weave.text()) != lines.weave.text():
                in_full = self.scope.work.in_full(path, text)
                self.steps[path] = Step(lines, changes, spared, result.weave, in_full)

    def _require_merge_kept(self) -> None:
        """If no hook saw a file as git merged it, git's lines are part of the next change."""
        checkout = self.scope.guarded.checkout
        merge = working_tree.stopped_merge(checkout)
        merged = [f"{checkout.root}/{name}" for name in merge.changed] if merge else []
        if mixed := [p for p in merged if p in self.steps and not self.steps[p].lines.merges()]:
            operation = working_tree.operation_in_progress(checkout)
            names = listed(list(map(self.scope.as_typed, mixed)))
            text = f"that would also take out the {operation}'s lines in {names}."
            raise refused(
                Reason("operation_in_progress", f"{text} Nothing was undone."),
                remark="Edit those files instead, and name the other paths to undo them.",
            )

    def _settle_renames(self, undone: dict[str, set[int]]) -> set[str]:
        """A rename is undone with everybody's lines, and with any that followed it, unless work was
        done under the new name or it has been committed. Returns the names of those undone."""
        settled = set()
        for path, lines in self._found.items():
            if done := lines.committed_rename:
                undone.get(done.source, set()).discard(done.deletion)
            if not (renames := self._renames_to_undo(lines, undone)):
                continue
            names, first = {path, *(each.source for each in renames)}, renames[-1].creation
            moves = {change for each in renames for change in (each.creation, each.deletion)}
            asked = {change for name in names for change in undone.get(name, ())}
            if later := [c for c in lines.owners() if c > first and c not in asked]:
                self._keep(lines, [Stake(later[0], first, work.NEW_NAME)])
                undone |= {name: asked - moves if name == path else set() for name in names}
            else:
                undone |= dict.fromkeys(names, asked | moves)
                undone[renames[-1].source] = asked | moves | self._gone_since(renames[-1], lines)
                settled |= names
        return settled

    def _gone_since(self, rename: Rename, lines: FileLines) -> set[int]:
        """The work that the old name remembers, and that was given up under a later one."""
        taken = renaming.work_taken_along(self._found[rename.source].weave, rename.deletion)
        return taken - lines.owners().keys() - lines.merges()

    def _renames_to_undo(self, lines: FileLines, undone: Mapping[str, set[int]]) -> list[Rename]:
        """Those that brought the file here, from the latest back to the first that is undone."""
        renames, count, path = list(lines.renames(self._found)), 0, lines.path
        for at, rename in enumerate(renames, 1):
            both = undone.get(path, set()) | undone.get(rename.source, set())
            count = at if both & {rename.creation, rename.deletion} else count
            path = rename.source
        return renames[:count]

    def _keep(self, lines: FileLines, stakes: list[Stake]) -> None:
        name = self.scope.guarded.checkout.relative(lines.path)
        for each in lines.by_owner(stakes):
            # What may be the caller's own change is listed as left out, with the way to undo it.
            if not (lines.path in self.left_out and each.owner.is_among(self.scope.authors)):
                self.kept.append(Tie(name, each.owner, [stake.line for stake in each.lines]))

    def _require_remembered(self, lines: FileLines, changes: set[int]) -> None:
        if self.is_one_change and min(changes, default=0) in range(1, lines.weave.horizon + 1):
            typed = self.scope.as_typed(lines.path)
            raise TaskfenceError(
                f"{typed} has changed too much since to take that change out alone.",
                Hint("To see its saved versions", taskfence("saves", typed)),
            )

    def _find_victims(self) -> None:
        """Lines that only go to another of the files, as with a rename, are not lost."""
        lost: dict[str, Counter[tuple[object, bytes, bool]]] = {}
        gained: Counter[tuple[object, bytes, bool]] = Counter()
        for path, step in self.steps.items():
            before, after = (_work_in(w, step.lines) for w in (step.lines.weave, step.after))
            lost[path] = before - after
            for each in _relaid_in(step.after, step.lines):
                del lost[path][each]
            if step.undone <= step.lines.undos():
                # That undo had only left it to others that the file exists, or does not.
                lost[path] = Counter({k: n for k, n in lost[path].items() if is_counted(k[1])})
            gained += after - before
        for path, step in self.steps.items():
            keys = {key for key, _, _ in lost[path] - gained}
            owners = [each.owner for each in step.lines.parts() if each.owner.key in keys]
            step.victims = [each.authors[0] for each in owners if not each.is_unsure]
            unsure = (o for o in owners if o.is_unsure and not o.is_among(self.scope.authors))
            step.suspects = [author for each in unsure for author in each.authors]

    def _judge(self) -> None:
        """By the contracts. Others' lines stay, so their hold on a file does not count."""
        scope, guarded = self.scope, self.scope.guarded
        if victims := [a for step in self.steps.values() for a in (*step.victims, *step.suspects)]:
            scope.require_right_to_undo(victims, self.earlier_versions())
        act = acts.EDIT if self.is_one_change else acts.DISCARD
        found = guarded.fence(scope.actor).verdict_on(
            act, map(guarded.checkout.relative, self.steps)
        )
        if violations := [
            v for v in found if v.reason not in (HELD_BY_OTHER, DESTROYS_FOREIGN_WORK)
        ]:
            denial = guarded.denial(scope.actor, violations, scope.here)
            raise denial.refusal(UndoRefused(denial.verdict))


def _work_in(weave: Weave, lines: FileLines) -> Counter[tuple[object, bytes, bool]]:
    """An added line counts once more while it is in the file, so that building over it shows."""
    present = (line for line in weave.lines if line.adder and not line.state)
    again = ((lines.author_of(line.adder), line.text, False) for line in present)
    return Counter([*weave.items(lines.author_of), *again])


def _relaid_in(weave: Weave, lines: FileLines) -> list[tuple[object, bytes, bool]]:
    """The added lines that have only gone back to an earlier layout."""
    relaid = (line for line in weave.lines if line.marks[-1:] == ((PROPOSED, RELAID),))
    return [(lines.author_of(line.added), line.text, False) for line in relaid]

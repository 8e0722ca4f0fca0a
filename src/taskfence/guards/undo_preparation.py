"""What an `undo` does in the git directory before it writes: saving, unstaging and recording.

The tool hook does this for the command where a sandbox keeps that from writing there.
"""

import time

from taskfence.core.work import PERSON
from taskfence.errors import TaskfenceError
from taskfence.git import working_tree
from taskfence.guards.file_lines import version_of
from taskfence.guards.own_writes import OwnWrites
from taskfence.guards.undo_plan import Plan, Step
from taskfence.guards.undo_staging import unstage
from taskfence.store.record import undos
from taskfence.store.record.files import CLEAN
from taskfence.store.record.undos import PlannedUndo


class Preparation:
    """A file whose present version cannot be saved leaves the plan, and is in `unsaved`."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._guarded = plan, plan.scope.guarded
        self._maker = plan.scope.actor.conversation
        with self._guarded.record:
            files = self._guarded.authors.save_before(self._guarded.checkout, plan.steps, True)
            self.unsaved = [
                each for each in files.values() if each.unsaved and each.status != CLEAN
            ]
            for file in self.unsaved:
                self._require_writable()
                del plan.steps[file.path], files[file.path]
            self.files = files
            texts = {path: step.text for path, step in plan.steps.items()}
            self.writes = OwnWrites(self._guarded, plan.scope.actor, files, texts)
            self.id = self._prepared_id() or (self._prepare() if files else 0)
        checkout, self._ignored = self._guarded.checkout, set[str]()
        if any(path.endswith("/.gitignore") for path in files):
            listed = working_tree.ignored_paths(checkout.git)
            self._ignored = working_tree.ignored_among(checkout, listed)

    def exposed(self) -> list[str]:
        """Once it is written: the files that git ignored only by a rule which has now gone."""
        checkout = self._guarded.checkout
        exposed = self._ignored - working_tree.ignored_among(checkout, self._ignored)
        return [f"{checkout.root}/{name}" for name in sorted(exposed)]

    def is_current(self) -> bool:
        """Whether the versions that were saved are those that the plan was made from."""
        return all(
            (file.version.copy if file.version else "") == self._plan.steps[path].lines.version
            for path, file in self.files.items()
            if not file.unsaved
        )

    def _prepared_id(self) -> int:
        ids = set()
        for path, step in self._plan.steps.items():
            found = undos.planned(self._guarded.record, path)
            if not found or found != self._planned(step, found.id).replace(at=found.at):
                return 0
            ids.add(found.id)
        return ids.pop() if len(ids) == 1 else 0

    def _prepare(self) -> int:
        record, undo_id = self._guarded.record, self._guarded.files.reserve_change_id()
        self._require_writable()
        for path, step in self._plan.steps.items():
            file = self.files[path]
            is_own = bool(self._maker) and self._guarded.authors.is_only_by(self._maker, file)
            self._guarded.saver.note_replaced(file, "an undo", deliberate=is_own)
            record.put(self._planned(step, undo_id))
        unstage(self._plan)
        return undo_id

    def _require_writable(self) -> None:
        record = self._guarded.record
        record.require_unlocked()
        if record.trouble:
            raise TaskfenceError(
                f"nothing was undone, since it could not be recorded: {record.trouble}.",
                "In Codex's sandbox, run `taskfence undo` as a call of its own, so that the hook "
                "can record it. In another, ask to run it outside. Else make that file writable.",
            )

    def _planned(self, step: Step, undo_id: int) -> PlannedUndo:
        lines, nobody = step.lines, {PERSON.conversation, self._maker}
        working = step.after.work(lines.author_of)
        owners = [o for o in map(lines.owner, step.after.changes()) if o.key in working]
        authors = {each.key for each in owners if not each.is_unsure}
        # An author who may have made an unsure change is all that keeps it out of others' commits.
        for each in self._guarded.authors.writers(self.files[lines.path]):
            if not each.is_unsure and any(o.is_among([each.conversation]) for o in owners):
                authors.add(each.conversation)
        return PlannedUndo(
            *(lines.path, undo_id, time.time(), self._maker),
            before=lines.version,
            after=version_of(step.after.text()),
            undone=sorted(step.undone),
            spared=sorted(step.spared),
            authors=sorted(authors - {PERSON.conversation}),
            victims=sorted({each.conversation for each in step.victims} - nobody),
        )

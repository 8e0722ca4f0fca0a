"""Building an integration's commits. No ref or checkout changes here."""

import hashlib
from collections.abc import Iterator
from functools import cached_property

import tomli_w

from taskfence.commands.integrate.remaking import Remaker
from taskfence.core import layout
from taskfence.core.actor import named
from taskfence.core.hints import Hint, taskfence
from taskfence.core.ownership import Fence
from taskfence.core.reasons import Reason
from taskfence.core.reasons import deliveries as why
from taskfence.core.records import Request
from taskfence.core.tasks import INTEGRATION_SUBJECT, Task
from taskfence.core.text import listed, quotation
from taskfence.errors import Refused, refused
from taskfence.git import history, objects
from taskfence.git.tree_builder import PatchConflict, PatchOutOfBounds, TreeBuilder
from taskfence.merging import numbers, trees
from taskfence.store.state import State
from taskfence.tasks import stacks
from taskfence.tasks.context import Context
from taskfence.tasks.deliveries import merge_trunk_argv, renumbering
from taskfence.tasks.requests import patch_bytes, requested_patches, withdraw_argv

_MOST_PATCH_LINES = 60
# A commit names the patches in it, so that a run that was killed never applies one twice.
_PATCH_TRAILER = "Requested-Patch"


class Assembly:
    """A line of commits on top of the integration tip, one for each task."""

    def __init__(self, context: Context, state: State, builder: TreeBuilder) -> None:
        self._context, self._state, self._builder = context, state, builder
        self._merged: list[str] = []
        self.commit = state.trunk
        self.applied: list[Request] = []

    def add_delivery(self, task: Task) -> None:
        """Merges the task, applies its patches and moves its contract to `done/`."""
        package = task.record["package"]
        patches = list(requested_patches(self._state, task).values())
        tree = self._patched(self._merge(task), task, patches)
        tree = self._builder.with_files(tree, self._contract_move(tree, task))
        is_in = objects.is_ancestor(self._state.git, package["tip"], self.commit)
        message = self._message(INTEGRATION_SUBJECT + task.id, package["note"], task, patches)
        self._append(tree, message, [] if is_in else [package["tip"]])
        self._merged.append(task.id)

    def add_leftovers(self, task: Task, end_contract: bool) -> None:
        """For a task that was merged without its patches, as by a pull request."""
        requested = requested_patches(self._state, task).values()
        if patches := [
            each for each in requested if _fingerprint(each) not in self._patches_on_trunk
        ]:
            message = self._message(f"Apply the patches of task {task.id}", None, task, patches)
            self._append(self._patched(self.commit, task, patches), message, [])
        has_contract = task.id in self._state.contracts.tasks and not self._state.sources.is_local
        if end_contract and has_contract:
            tree = self._builder.with_files(self.commit, self._contract_move(self.commit, task))
            self._append(tree, self._message(f"End task {task.id}", None, task, []), [])

    def _merge(self, task: Task) -> str:
        package = task.record["package"]
        ours = stacks.ready_to_merge(self._state, task, self.commit)
        joined = trees.Merger(self._state.git, self._state.board).merge(ours, package["tip"])
        if joined.conflicts:
            raise self._conflict(task, joined)
        remaker = Remaker(self._state, task, self._context.progress)
        tree = self._builder.with_contents(joined.tree, joined.contents | remaker.drafts(joined))
        if paths := self._carried_out_of_bounds(task, tree):
            raise refused(why.MergeConflict(task.id, paths, {}), *self._way_through(task))
        tree = remaker.remade(tree, self.commit, joined)
        if paths := remaker.losses(tree):
            causes = dict.fromkeys(paths, "making it again would drop the task's change")
            raise refused(why.MergeConflict(task.id, paths, causes), *self._way_through(task))
        return tree

    def _carried_out_of_bounds(self, task: Task, tree: str) -> list[str]:
        """A merge follows renames, which can take an edit into somebody else's paths."""
        git, board, tip = self._state.git, self._state.board, task.record["package"]["tip"]
        judged = set(objects.changed_paths(git, objects.merge_base(git, self.commit, tip), tip))
        fence = Fence(board, named(board, task.owner))
        changed = objects.changed_paths(git, self.commit, tree)
        return [path for path in changed if path not in judged and fence.judge(path)]

    def _conflict(self, task: Task, joined: trees.Joined) -> Refused:
        state, conflicts = self._state, joined.conflicts
        rivals = {path: each.same_number_as for path, each in conflicts.items()}
        if not all(rivals.values()):
            causes = {path: each.cause for path, each in conflicts.items() if each.cause}
            reason = why.MergeConflict(task.id, list(conflicts), causes)
            return refused(reason, *self._way_through(task))
        before = objects.all_entries(state.git, self.commit)
        own = {path: rival for path, rival in rivals.items() if path not in before}
        moves = numbers.renumbered(state.board, own, objects.all_entries(state.git, joined.tree))
        renumber = Hint(
            f"At the root of the task's branch, {task.owner} renumbers, mends any mention of the "
            "old number, and delivers again",
            *renumbering(state, task, moves),
        )
        pairs = listed([f"{path}, like {rival}" for path, rival in own.items()])
        text = f"task {task.id} uses a number that is taken: {pairs}. Nothing was integrated."
        details = {"task": task.id, "paths": list(conflicts), "renumber": moves}
        return refused(Reason(why.MergeConflict.code, text, "state_conflict", details), renumber)

    def _way_through(self, task: Task) -> Iterator[Hint]:
        if self._merged:
            others = self._context.own_argv("integrate", *self._merged)
            yield Hint("First integrate the tasks before it", others)
        yield Hint(
            f"On the task's branch, {task.owner} merges, settles that and delivers again",
            merge_trunk_argv(self._state, task),
            taskfence("deliver", task.id),
        )

    def _patched(self, tree: str, task: Task, patches: list[Request]) -> str:
        for request in patches:
            self._show(request)
            tree = self._with_patch(tree, task, request)
            self.applied.append(request)
        return tree

    def _show(self, request: Request) -> None:
        progress, lines = self._context.progress, request["patch"].splitlines()
        reason = quotation(request["why"])
        progress(f"patch to {request['path']}, requested by {request['by']}: {reason}")
        for line in lines[:_MOST_PATCH_LINES]:
            progress(f"  | {line.expandtabs()}")
        if len(lines) > _MOST_PATCH_LINES:
            progress(f"  and {len(lines) - _MOST_PATCH_LINES} more lines, which --json shows")

    def _with_patch(self, tree: str, task: Task, request: Request) -> str:
        path = request["path"]
        withdraw = Hint(
            f"{request['by']} can request it afresh. To go on without it",
            withdraw_argv(self._context, request),
        )
        borrower = self._state.board.borrower(path)
        if borrower and borrower.task not in (task.id, *self._merged):
            raise refused(why.PatchedFileIsLent(task.id, path, borrower.task), withdraw)
        bases = self._likely_bases(task, request)
        try:
            return self._builder.with_patch(tree, path, patch_bytes(request), bases)
        except PatchOutOfBounds as stray:
            reason = why.PatchTouchesOtherPaths(task.id, path, stray.paths)
            raise refused(reason, withdraw) from None
        except PatchConflict:
            raise refused(why.PatchDoesNotFit(task.id, path), withdraw) from None

    def _likely_bases(self, task: Task, request: Request) -> list[str]:
        """The commits that a patch may have been written against."""
        guesses = dict.fromkeys((request.get("base"), task.record.get("base"), self._state.trunk))
        return [each for each in guesses if each and objects.commit_id(self._state.git, each)]

    def _contract_move(self, tree: str, task: Task) -> dict[str, objects.Entry | None]:
        if self._state.sources.is_local:
            return {}
        live = self._state.contracts.paths.get(task.id, layout.task_file(task.id))
        done = layout.done_file(task.id)
        if entry := self._builder.entry(tree, live):
            return {live: None, done: entry}
        if self._builder.entry(tree, done):
            return {}
        terms = task.terms.fields() | {"owner": task.owner}
        text = tomli_w.dumps({key: value for key, value in terms.items() if value})
        blob = objects.write_blob(self._state.git, text.encode("utf-8", "replace"))
        return {done: objects.Entry("100644", "blob", blob)}

    def _append(self, tree: str, message: str, merged: list[str]) -> None:
        self.commit = self._builder.commit(tree, [self.commit, *merged], message)

    @cached_property
    def _patches_on_trunk(self) -> set[str]:
        return history.trailer_values(self._state.git, self._state.trunk, _PATCH_TRAILER)

    def _message(self, subject: str, note: str | None, task: Task, patches: list[Request]) -> str:
        trailers = [] if self._state.sources.is_local else [f"Task-Owner: {task.owner}"]
        trailers += [f"{_PATCH_TRAILER}: {_fingerprint(request)}" for request in patches]
        return "\n\n".join(filter(None, [subject, note, "\n".join(trailers)])) + "\n"


def _fingerprint(request: Request) -> str:
    made = f"{request['task']} {request['at']}\n".encode()
    return hashlib.sha256(made + patch_bytes(request)).hexdigest()[:16]

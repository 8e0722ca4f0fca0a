"""The rule `run`: making a file again after a merge, by the project's own command."""

from collections import defaultdict

from taskfence.core.hints import Hint, taskfence
from taskfence.core.merge_rules import KEYS, RUN
from taskfence.core.reasons import Reason
from taskfence.core.tasks import Task
from taskfence.core.text import listed
from taskfence.errors import refused
from taskfence.git import history, objects, snapshots, working_tree, worktrees
from taskfence.git.checkout import Checkout
from taskfence.merging import joining, trees
from taskfence.merging.versions import NotJoined, Versions
from taskfence.messages.outcome import Progress
from taskfence.store.state import State
from taskfence.tasks import checks, included_files, running
from taskfence.tasks.deliveries import merge_trunk_argv


class Remaker:
    """For the merge of one task."""

    def __init__(self, state: State, task: Task, progress: Progress) -> None:
        self._state, self._git, self._task, self._progress = state, state.git, task, progress
        self._unjoined: dict[str, Versions] = {}

    def drafts(self, joined: trees.Joined) -> dict[str, bytes]:
        """What the commands start from, in place of a file with conflict markers."""
        drafts = {}
        for path, versions in joined.to_remake.items():
            try:
                drafts[path] = joining.join(self._git, RUN, path, versions)
            except NotJoined:
                drafts[path], self._unjoined[path] = versions.ours, versions
        return drafts

    def losses(self, remade: str) -> list[str]:
        """The files that started without the task's change, and that the command left so."""
        ids = {path: objects.object_id(self._git, f"{remade}:{path}") for path in self._unjoined}
        made = objects.read_blobs(self._git, set(filter(None, ids.values())))
        return [
            path
            for path, versions in self._unjoined.items()
            if joining.drops_their_change(made.get(ids[path], b""), versions)
        ]

    def remade(self, tree: str, onto: str, joined: trees.Joined) -> str:
        """`tree` with each such file as its command leaves it. Their other writes are dropped."""
        commands: dict[str, list[str]] = defaultdict(list)
        for path in sorted({*joined.to_remake, *self._joined_earlier(onto, tree)}):
            commands[self._command_for(path)].append(path)
        if not commands:
            return tree
        commit = objects.write_own_commit(self._git, tree, [onto], "")
        # Without `setup`: `npm ci` and its like refuse a lock file that is out of date.
        with worktrees.scratch(self._state.checkout, commit) as scratch:
            included_files.copy_into(scratch, self._state.checkout)  # Such as a registry's token.
            for command in dict.fromkeys(rule.command for rule in self._state.project.merge_rules):
                if command in commands:
                    self._run(scratch, command, commands[command])
            dirty = working_tree.dirty_paths(scratch.git)
            made = [path for path in dirty if self._command_for(path) in commands]
            return snapshots.tree_with(scratch, made)

    def _run(self, scratch: Checkout, command: str, paths: list[str]) -> None:
        state, task = self._state, self._task
        timeout = state.project.check_timeout
        runner = running.for_checks(state, scratch, self._progress, task.id)
        check = checks.run_check(command, runner, timeout, self._progress, paths)
        if checks.first_failure([check]):
            text = (
                f"{listed(paths)} could not be made again with task {task.id}, so nothing was "
                f"integrated: {checks.how_it_failed(check)}"
            )
            details = {"task": task.id, "paths": paths, "check": check}
            output = checks.quoted_output(check)
            raise refused(
                Reason("merge_command_failed", text, "state_conflict", details, output),
                Hint(
                    f"If the task is the cause, {task.owner} merges, mends that and delivers again",
                    merge_trunk_argv(state, task),
                    taskfence("deliver", task.id),
                ),
            )

    def _joined_earlier(self, onto: str, tree: str) -> list[str]:
        """The branch may have taken in the trunk's change of such a file, by a merge or a rebase,
        without anybody running the command that git then printed."""
        board, task = self._state.board, self._task
        if not any(kind == RUN for kind, _ in board.merge_rules.values()):
            return []
        rules = map(board.merge_rule, objects.changed_paths(self._git, onto, tree))
        changes_a_source = any(rule and rule.kind in (KEYS, RUN) for rule in rules)
        start = history.existing_commit(self._git, task.record.get("base", ""))
        if not changes_a_source or not start:
            return []
        fork = objects.merge_base(self._git, onto, task.record["package"]["tip"])
        taken_in = filter(self._command_for, objects.changed_paths(self._git, start, fork))
        return [path for path in taken_in if objects.object_id(self._git, f"{tree}:{path}")]

    def _command_for(self, path: str) -> str:
        rule = self._state.board.merge_rule(path)
        return rule.command if rule else ""

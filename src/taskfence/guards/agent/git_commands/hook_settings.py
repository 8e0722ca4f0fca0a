"""Git commands that would take the clients' hook settings out of a checkout, with other files.

Conversations that began afterwards would not be guarded. Each refusal prints a way to do the rest.
"""

from __future__ import annotations

import os

from taskfence.core import acts, layout
from taskfence.core.text import BLANK
from taskfence.git import objects, working_tree
from taskfence.git.cleaning import stash_sparing
from taskfence.git.process import Git
from taskfence.shell.effects import UNKNOWN
from taskfence.store.hook_settings import calls_the_guard, hook_settings
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from taskfence.git.checkout import Checkout
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import GitAction

_THE_REST = "To do the same to everything else"
_COMMIT_FIRST = "To commit the hooks first, so that your command cannot take them"


class HookSettings:
    """Each `check_` method raises `Refused`. `dirty` is what the command finds uncommitted."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout, repository: Checkout) -> None:
        self._hook = hook
        self._guarded = guarded
        self._root = guarded.checkout.root
        self._names = hook_settings(repository) if repository.root == self._root else []

    def check_clean(self, action: GitAction) -> None:
        clean = action.as_clean()
        has_project = os.path.exists(f"{self._root}/{layout.PROJECT_FILE}")
        wanted = [*self._names, *[layout.PROJECT_FILE] * has_project]
        lost = clean.removes(action.cwd, self._root, wanted) if self._names else []
        if lost:
            # The reader gives a pattern that it cannot read as one of these two.
            typed = tuple(BLANK if each in ("", "*") else each for each in clean.excluded)
            spared = [each for name in lost for each in self._to_spare(name)]
            rest = clean.replace(excluded=typed).sparing(spared).arguments
            self._judge(lost, _THE_REST, self._git_argv(action, rest))

    def check_stash(self, action: GitAction, dirty: Mapping[str, str]) -> None:
        if action.ignored and self._names:
            dirty = working_tree.dirty_paths(Git(action.cwd), action.paths, ignored=True)
        lost = self._unhooked_in("HEAD", dirty)
        if lost and layout.PROJECT_FILE in dirty:
            lost.append(layout.PROJECT_FILE)
        if lost and action.staged_only:
            self._judge(lost, _COMMIT_FIRST, self._commit_argv(lost))
        elif lost:
            rest = stash_sparing(lost, action.paths, action.untracked, action.ignored)
            self._judge(lost, _THE_REST, self._git_argv(action, rest))

    def check_discard(self, action: GitAction, dirty: Mapping[str, str]) -> None:
        if action.paths and not action.target:  # It takes the files from the index.
            dirty = {path: code for path, code in dirty.items() if working_tree.is_unstaged(code)}
        if lost := self._unhooked_in("HEAD", dirty):
            self._judge(lost, _COMMIT_FIRST, self._commit_argv(lost))

    def check_reset(self, action: GitAction) -> None:
        """After a checkout git's own hook puts the settings back, but a reset runs none."""
        git = self._guarded.checkout.git
        if not (self._names and objects.commit_id(git, action.target)):
            return
        tracked = objects.find_blobs(git, [f"HEAD:{name}" for name in self._names])
        if lost := self._unhooked_in(action.target, [name.partition(":")[2] for name in tracked]):
            spared = (f":(top,exclude){name}" for name in (*lost, layout.FOLDER))
            source = (f"--source={action.target}", "--staged", "--worktree")
            rest = self._git_argv(action, ("restore", *source, "--", ":/", *spared))
            self._judge(lost, _THE_REST, rest, self._git_argv(action, ("reset", action.target)))

    def check_narrowing(self, action: GitAction) -> None:
        if not (lost := [name for name in self._names if f"{self._root}/{name}" in action.paths]):
            return
        if "--no-cone" in action.selection or action.selection[0] == "add":
            more = [f"/{name}" for name in lost]
        else:
            folders = (os.path.dirname(f"{self._root}/{name}") for name in lost)
            more = [os.path.relpath(folder, action.cwd) for folder in dict.fromkeys(folders)]
        typed = (BLANK if UNKNOWN in word else word for word in action.selection)
        wider = self._git_argv(action, ("sparse-checkout", *typed, *more))
        self._judge(lost, "To narrow the checkout, and keep them", wider)

    def _to_spare(self, name: str) -> list[str]:
        """A linked worktree's settings come with a `.gitignore`, which may be all that is there."""
        folder = os.path.dirname(name)
        files = [name, f"{folder}/.gitignore"] if self._guarded.checkout.name else [name]
        return [each for each in files if os.path.exists(f"{self._root}/{each}")] or [folder]

    def _unhooked_in(self, revision: str, among: Collection[str]) -> list[str]:
        """The settings that would lose their hooks if they were as this revision has them."""
        if not (changed := [name for name in self._names if name in among]):
            return []
        git = self._guarded.checkout.git
        entries = objects.find_blobs(git, [f"{revision}:{name}" for name in changed])
        texts = objects.read_blobs(git, [entry.id for entry in entries.values()])
        hooked = [name for name, entry in entries.items() if calls_the_guard(texts[entry.id])]
        return [name for name in changed if f"{revision}:{name}" not in hooked]

    def _commit_argv(self, names: Sequence[str]) -> tuple[str, ...]:
        return self._hook.denial(self._guarded, []).suggest.commit(names, "Add taskfence's hooks")

    def _git_argv(self, action: GitAction, arguments: Sequence[str]) -> tuple[str, ...]:
        is_here = resolved(self._hook.call.cwd) == action.cwd
        return ("git", *(() if is_here else ("-C", action.cwd)), *arguments)

    def _judge(self, lost: Sequence[str], purpose: str, *way_out: Sequence[str]) -> None:
        """The project's file may be among the `lost`, so that the way out spares it too."""
        fence = self._guarded.fence(self._hook.actor(self._guarded))
        if violations := fence.for_people(dict.fromkeys(lost, acts.REMOVE)):
            from taskfence.core.hints import Hint
            from taskfence.core.reasons.writes import CommandRefused

            denial = self._hook.denial(self._guarded, violations)
            raise denial.refusal(
                CommandRefused(denial.verdict), Hint(purpose, *map(tuple, way_out))
            )

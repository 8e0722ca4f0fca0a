"""Git commands in an agent's shell that would sweep up, wreck or commit somebody else's work."""

from __future__ import annotations

import os

from taskfence.core.ownership import Fence
from taskfence.guards.tool_writes import keep_borrowed_rights
from taskfence.guards.watch import undo_permits
from taskfence.repo import activity, working_tree
from taskfence.repo.checkout import checkouts_around
from taskfence.repo.git import Git
from taskfence.repo.working_tree import UNMERGED, UNTRACKED
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.core.ownership import Violation
    from taskfence.guards.denials import Denial
    from taskfence.guards.scene import Scene
    from taskfence.guards.visit import Visit
    from taskfence.shell.effects import GitAction

DESTROYS_FOREIGN_WORK = "destroys_foreign_work"


def guard_git(
    visit: Visit, actions: Sequence[GitAction], written: dict[Scene, dict[str, str]]
) -> None:
    guards: dict[Scene, _GitGuard] = {}
    for action in actions:
        # Git acts on the innermost repository, which may be a plain one inside the project.
        checkout = next(checkouts_around(action.cwd), None)
        if checkout and os.path.isdir(action.cwd) and (scene := visit.scenes.of(checkout)):
            if scene not in guards:
                guards[scene] = _GitGuard(visit, scene, written.get(scene, {}))
            guards[scene].check(action)


class _GitGuard:
    """Follows one command line's git commands in one checkout, in order."""

    def __init__(self, visit: Visit, scene: Scene, written: Collection[str]) -> None:
        self._visit = visit
        self._scene = scene
        self._actor = visit.actor(scene)
        self._written = written
        self._added: set[str] = set()
        self._unstaged: set[str] = set()

    def check(self, action: GitAction) -> None:
        checks = {
            kinds.STAGE: self._stage,
            kinds.UNSTAGE: self._unstage,
            kinds.COMMIT: self._commit,
            kinds.DISCARD: self._discard,
            kinds.CLEAN: self._clean,
            kinds.SWITCH: self._switch,
            kinds.TAKE_STASH: self._take_stash,
            kinds.REMOVE_WORKTREE: self._remove_worktree,
        }
        if check := checks.get(action.kind):
            check(action)
        if action.kind in (kinds.DISCARD, kinds.CLEAN, kinds.TAKE_STASH):
            activity.note(self._scene.checkout, self._actor, [self._scene.checkout.root])

    def _stage(self, action: GitAction) -> None:
        dirty = self._dirty(action, untracked=action.untracked)
        # How a conflict was settled is judged by the commit that ends the merge.
        paths = [path for path, code in dirty.items() if code[1] != " " and code not in UNMERGED]
        if foreign := self._foreign(paths):
            from taskfence.core.text import step

            denial, refused = self._denial(foreign), {violation.path for violation in foreign}
            own = [path for path in dict.fromkeys([*paths, *self._written]) if path not in refused]
            narrower = (
                step("To stage your own changes alone", f"git add {denial.pathspecs(own)}")
                if own
                else ""
            )
            headline = "refused this `git add`: it would sweep others' changes into your commit."
            raise denial.refusal(headline, narrower, reason=DESTROYS_FOREIGN_WORK)
        self._added.update(paths)

    def _unstage(self, action: GitAction) -> None:
        paths = self._dirty(action).keys()
        self._unstaged.update(paths)
        self._added.difference_update(paths)

    def _commit(self, action: GitAction) -> None:
        """Gemini CLI's shell runs no git hooks, so the commit gate is asked here too."""
        from taskfence.guards.commit import PendingCommit

        pending, added = PendingCommit(self._scene), self._added
        pending.staged = [path for path in pending.staged if path not in self._unstaged]
        if action.paths or action.everything:
            dirty = self._dirty(action)
            named = {
                path
                for path, code in dirty.items()
                if code[1] != " " and (code != UNTRACKED or path in added)
            }
            if action.paths and action.target != "include":
                pending.staged = [path for path in pending.staged if path in dirty]
                added = set()
            added = added | named
        if violations := pending.judge(self._actor, added):
            raise self._denial(violations).of_commit(
                sorted({*pending.staged, *added}), pending.merging
            )
        keep_borrowed_rights(self._visit, self._scene, [*pending.staged, *added])

    def _discard(self, action: GitAction) -> None:
        paths = list(self._dirty(action, untracked=action.untracked or action.ignored))
        self._protect(paths, "throw away or hide")
        if action.paths and action.target not in ("", "HEAD"):
            names = ("diff", "-z", "--name-only", "--no-renames", "--no-relative")
            differing = Git(action.cwd).attempt(
                *names, "--end-of-options", action.target, "--", *action.paths
            )
            if foreign := self._foreign(differing.fields):
                raise self._denial(foreign).of_write("change", "nothing was run or changed")

    def _clean(self, action: GitAction) -> None:
        checkout = self._scene.checkout
        if action.untracked:
            flags = () if action.everything or action.paths else ("--untracked-files=normal",)
            listing = Git(action.cwd).attempt(
                *working_tree.STATUS, *flags, "--", *(action.paths or ["."])
            )
            dirty = working_tree.parse_status(listing.output)
            files = [path for path in dirty if not os.path.isdir(f"{checkout.root}/{path}")]
            self._protect([path for path in files if dirty[path] == UNTRACKED], "delete")
        if action.nested and action.ignored:
            folders = [
                os.path.normpath(os.path.join(action.cwd, path)) for path in action.paths or ["."]
            ]
            for worktree in checkout.linked_worktrees():
                if worktree.root != checkout.root and any(
                    f"{worktree.root}/".startswith(f"{each}/") for each in folders
                ):
                    self._protect_worktree(worktree.root)

    def _switch(self, action: GitAction) -> None:
        from taskfence.repo.objects import current_branch

        git = self._scene.checkout.git
        if action.target != current_branch(git):
            self._protect(working_tree.dirty_paths(git), "switch the branch under")

    def _take_stash(self, action: GitAction) -> None:
        git = self._scene.checkout.git
        every = (
            git.attempt("stash", "list", "--format=%gd").text.split() if action.everything else []
        )
        for stash in every or [action.target or "stash@{0}"]:
            shown = git.attempt(
                "stash", "show", "-z", "--name-only", "--no-renames", "--include-untracked", stash
            )
            self._protect(shown.fields, f"take {stash}, which holds", anywhere=True)

    def _remove_worktree(self, action: GitAction) -> None:
        named = os.path.realpath(os.path.join(action.cwd, action.target))
        for worktree in self._scene.checkout.linked_worktrees():
            # Git also takes the last parts of a worktree's path.
            if worktree.root == named or worktree.root.endswith("/" + action.target.strip("/")):
                self._protect_worktree(worktree.root)

    def _protect_worktree(self, root: str) -> None:
        scene = self._visit.scenes.around(root)
        if scene and (violation := scene.fence(self._actor).judge(".", ignored=True)):
            from taskfence.guards.denials import Denial

            denial = Denial(
                scene.checkout, scene.board, self._actor, [violation], self._visit.call.cwd
            )
            raise denial.refusal(
                f"refused this command: it would remove {root}.", reason=DESTROYS_FOREIGN_WORK
            )

    def _protect(self, paths: Collection[str], verb: str, anywhere: bool = False) -> None:
        root = self._scene.checkout.root
        permits = undo_permits(self._scene, self._actor.conversation)
        if foreign := self._foreign(
            [path for path in paths if f"{root}/{path}" not in permits], anywhere
        ):
            headline = f"refused this command: it would {verb} uncommitted work that is not yours."
            advice = "Name your own paths instead, or leave this until that work is committed."
            raise self._denial(foreign).refusal(headline, advice, reason=DESTROYS_FOREIGN_WORK)

    def _foreign(self, paths: Collection[str], anywhere: bool = False) -> list[Violation]:
        fence = (
            Fence(self._scene.board, self._actor) if anywhere else self._scene.fence(self._actor)
        )
        return fence.judge_all(paths, lambda _task: True)

    def _dirty(self, action: GitAction, untracked: bool = True) -> dict[str, str]:
        flags = () if untracked else ("--untracked-files=no",)
        return working_tree.dirty_paths(Git(action.cwd), action.paths, *flags)

    def _denial(self, violations: list[Violation]) -> Denial:
        from taskfence.guards.denials import Denial

        return Denial(
            self._scene.checkout, self._scene.board, self._actor, violations, self._visit.call.cwd
        )

"""Telling the model of a foreign write that has happened, and what it may do about it."""

import os
from collections.abc import Collection

from taskfence.core.ownership import Violation
from taskfence.core.text import command, listed, step
from taskfence.guards.agent.visit import Visit
from taskfence.guards.denials import Denial
from taskfence.guards.scene import Scene
from taskfence.repo import journal, undo
from taskfence.repo.working_tree import UNTRACKED
from taskfence.shell.effects import DELETE, RESTORE

_MOST_TO_NAME = 30


def blame(
    visit: Visit,
    scene: Scene,
    violations: list[Violation],
    restorable: dict[str, str],
    committed: Collection[str],
) -> str:
    """`restorable` has the status letters of the paths that were clean before the call."""
    checkout, actor = scene.checkout, visit.actor(scene)
    denial = visit.denial(scene, violations)
    paths = [violation.path for violation in violations]
    new = [path for path in paths if restorable.get(path) == UNTRACKED]
    spoiled = [path for path in paths if restorable.get(path, UNTRACKED) != UNTRACKED]
    for kind, group in ((DELETE, new), (RESTORE, spoiled)):
        undo.permit(checkout, actor.conversation, {f"{checkout.root}/{at}": kind for at in group})

    steps = []
    commands = [_restore(denial, spoiled), *_remove(checkout.root, new, visit.call.cwd)]
    if any(commands):
        purpose = "If your command did this, undo it (if not, leave it)"
        steps.append(step(purpose, *filter(None, commands)))
    if landed := [path for path in paths if path in committed]:
        steps.append(f"The change to {listed(landed)} is committed already. Tell the owner.")
    if at_risk := [path for path in paths if path not in restorable and path not in committed]:
        steps.append(
            f"Do not restore {listed(at_risk)}: uncommitted work may be in it. Tell the owner."
        )
    refusal = denial.refusal(
        f"{listed(paths)} changed while your command ran, and "
        f"{'is' if len(paths) == 1 else 'are'} not yours to write. Nothing was reverted.",
        *steps,
    )
    journal.record(
        checkout, "foreign_write", actor.name, refusal, door="tool", conversation=actor.conversation
    )
    return f"taskfence: {refusal}"


def _restore(denial: Denial, paths: list[str]) -> str:
    return denial.spelling.git("restore --source=HEAD --staged --worktree", paths) if paths else ""


def _remove(root: str, paths: list[str], here: str) -> list[str]:
    if not paths:
        return []
    names = [os.path.relpath(f"{root}/{path}", here) for path in paths[:_MOST_TO_NAME]]
    more = len(paths) - len(names)
    return [command("rm", "--", *names), f"# and {more} more: see git status" if more else ""]

"""The files that a tool call writes: judging them, and remembering those that were allowed."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.guards import identity
from taskfence.guards.writes import by_scene, judge_files
from taskfence.repo import activity, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.guards.agent.visit import Visit
    from taskfence.guards.scene import Scene

NOTHING_RAN = "nothing was run or changed"


def judge_paths(
    visit: Visit, paths: Collection[str], verb: str, moves: bool
) -> dict[Scene, dict[str, str]]:
    """Raises `Refused`, or returns the paths by scene."""
    written = by_scene(visit.scenes, paths)
    for scene, names in written.items():
        actor = visit.actor(scene)
        if violations := judge_files(scene, actor, names, moves):
            from taskfence.guards.agent.conflicts import without_conflicts

            violations = without_conflicts(scene, actor, violations)
        if violations:
            outcome = "the file is unchanged" if verb == "edit" and len(paths) == 1 else NOTHING_RAN
            raise visit.denial(scene, violations).of_write(verb, outcome)
    return written


def note_writes(visit: Visit, written: dict[Scene, dict[str, str]]) -> None:
    for scene, names in written.items():
        activity.note(scene.checkout, visit.actor(scene), names.values())
        keep_borrowed_rights(visit, scene, names)


def keep_borrowed_rights(visit: Visit, scene: Scene, paths: Collection[str]) -> None:
    """The conversation that writes the contracts stays the integrator once they make claims."""
    actor = visit.actor(scene)
    borrowed = actor.is_integrator and actor.name != scene.board.integrator and actor.conversation
    if borrowed and any(layout.is_inside(path, layout.FOLDER) for path in paths):
        holder = actor.conversation if actor.name else identity.session_of(actor.conversation)
        presence.bind(scene.checkout, holder, scene.board.integrator)

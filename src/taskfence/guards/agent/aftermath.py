"""After a shell call: closing its records, and checking the checkouts that were watched."""

from __future__ import annotations

import os

from taskfence.core.actor import Actor
from taskfence.repo import activity, calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.visit import Visit
    from taskfence.guards.scene import Scene
    from taskfence.repo.calls import Call


def review(visit: Visit) -> str:
    """What to tell the model, if anything."""
    if not visit.scenes.open([visit.call.folder, visit.call.cwd]):
        _open_where_it_went(visit)
    reports = []
    for scene in visit.scenes.repositories:
        if call := calls.find(scene.checkout, visit.call.id):
            reports += _close(visit, scene, call)
    return "\n".join(reports)


def _open_where_it_went(visit: Visit) -> None:
    """A conversation that stands outside every project may have walked into one."""
    effects = visit.effects_of(visit.call.command, visit.call.folder)
    folders = [each.cwd for each in effects.calls] + [each.cwd for each in effects.git]
    visit.scenes.open(effects.opaque + folders)


def _close(visit: Visit, home: Scene, call: Call) -> list[str]:
    reports = []
    try:
        for root in call.watched:
            has_baseline = os.path.exists(calls.baseline_of(home.checkout, call, root))
            if has_baseline and (scene := visit.scenes.around(root)):
                from taskfence.guards.agent.inquest import Inquest

                visit.must_be_judged = True
                reports.append(Inquest(visit, scene, call).report())
    finally:
        activity.note(home.checkout, Actor(*call.actor), call.watched)
        calls.end(home.checkout, call)
    return list(filter(None, reports))

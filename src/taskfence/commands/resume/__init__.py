"""`resume`: may another tool go on from a delivery? It changes nothing."""

from dataclasses import asdict

from taskfence.commands.resume.advice import ADVICE, reading_list
from taskfence.commands.resume.facts import Situation
from taskfence.core.gates import handoff
from taskfence.errors import Refused
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.tasks.context import Context


def resume(context: Context, task_id: str, tool: str, next_id: str, external: bool) -> Outcome:
    state = State(context.checkout).sound()
    situation = Situation(state, state.task(task_id), tool, context.name, next_id, external)
    verdict = handoff.assess(situation.facts())
    advice, following = ADVICE[verdict.code](situation), situation.following
    data = asdict(verdict) | {"advice": advice, "next_task": following.id if following else None}
    del data["status"]
    text = f"{verdict.status} ({verdict.code}): {advice}"
    if verdict.status != "ready_to_resume":
        raise Refused(text, verdict.code, status=verdict.status, **data)
    return Outcome(verdict.status, text, data | {"read": reading_list(situation)})

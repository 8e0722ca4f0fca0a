"""`restore --lost`: putting a loss's lines back, and keeping all that was written since."""

import os
import time
from collections.abc import Mapping, Sequence

from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import is_inside
from taskfence.core.reasons import Reason
from taskfence.core.reasons.work import seams_in_words
from taskfence.core.reasons.writes import NothingSaved
from taskfence.core.text import counted, listed, paragraphs
from taskfence.errors import TaskfenceError, refused
from taskfence.guards import losses
from taskfence.guards.put_back_plan import Plan, Step
from taskfence.guards.writes import real_path
from taskfence.messages.outcome import Outcome
from taskfence.store.record.losses import FileLoss, Losses
from taskfence.tasks.context import Context

_ATTEMPTS, _PAUSE = 10, 0.2
_FILES_AT_ONCE = 50
_MOST_NAMED = 20


def put_back(
    context: Context, loss_ids: Sequence[int], typed_paths: Sequence[str], dry_run: bool
) -> Outcome:
    by_path: dict[str, list[FileLoss]] = {}
    for loss in _wanted(context, loss_ids, typed_paths):
        by_path.setdefault(loss.path, []).append(loss)
    files = list(by_path.values())
    parts = [
        [loss for each in files[start : start + _FILES_AT_ONCE] for loss in each]
        for start in range(0, len(files), _FILES_AT_ONCE)
    ]
    for part in parts[1:] if not dry_run else ():  # A refusal comes before any write.
        _settle(context, part, dry_run=True)
    plans: list[Plan] = []
    for part in parts:
        time.sleep(_PAUSE if plans else 0)  # For the hooks that have been waiting.
        plans.append(_settle(context, part, dry_run))
    steps = {path: step for plan in plans for path, step in plan.steps.items()}
    left_out = [loss for plan in plans for loss in plan.left_out]
    elsewhere = losses.from_saves([e for e in left_out if losses.is_saved(context.guarded, e)])
    if left_out and not steps:
        typed = _typed(context, left_out[0].path)
        is_there = os.path.lexists(left_out[0].path)
        why = "comes back only whole, and has changed" if is_there else "has been moved or deleted"
        text = f"{typed} {why} since. Nothing was restored."
        reason = Reason("entangled", text, "entangled") if elsewhere else NothingSaved(typed)
        raise refused(reason, elsewhere)
    outcome = _outcome(context, steps, left_out, dry_run)
    if not steps:
        wanted = (loss for each in files for loss in each)
        if changed := [each for each in wanted if losses.has_changed_again(context.guarded, each)]:
            text = "Those lines came back once, and have changed since. Nothing was restored."
            outcome, elsewhere = outcome.replace(text=text), losses.from_saves(changed)
    return outcome.replace(hints=[elsewhere]) if elsewhere else outcome


def _settle(context: Context, wanted: Sequence[FileLoss], dry_run: bool) -> Plan:
    """In one transaction, during which no hook can allow another write."""
    for _ in range(_ATTEMPTS):
        with context.guarded.record:
            plan = Plan(context.guarded, context.actor, context.here, wanted)
            busy = [] if dry_run else plan.being_written()
            if dry_run or (not busy and plan.carry_out()):
                return plan
        time.sleep(_PAUSE)
    names = listed([_typed(context, path) for path in busy or plan.steps])
    text = f"somebody is still writing {names}, so that was not restored."
    raise refused(Reason("held_by_other", text), remark="Run this again in a moment.")


def _wanted(context: Context, loss_ids: Sequence[int], typed: Sequence[str]) -> list[FileLoss]:
    """Newest first, since a later loss may have taken the place of an earlier one's lines."""
    found = []
    for loss_id in sorted(set(loss_ids), reverse=True):
        if not (files := Losses(context.guarded.record).named(loss_id)):
            look = Hint("To see the losses, and all saves", taskfence("status"), taskfence("saves"))
            raise TaskfenceError(f"there is no loss {loss_id}.", look)
        found += files
    tops = {each: real_path(context.here, each) for each in typed}
    for name, top in tops.items():
        if not any(is_inside(each.path, top) for each in found):
            names = listed([_typed(context, each.path) for each in found])
            raise TaskfenceError(f"that loss is not in {name}.", f"It is in {names}.")
    return [e for e in found if not tops or any(is_inside(e.path, top) for top in tops.values())]


def _outcome(
    context: Context, steps: Mapping[str, Step], left_out: Sequence[FileLoss], dry_run: bool
) -> Outcome:
    mended = [each for step in steps.values() for each in step.losses]
    names = listed([_typed(context, path) for path in steps], _MOST_NAMED)
    lines = counted(sum(each.lines for each in mended), "line")
    if not steps:
        status, headline = "nothing_to_restore", "Those lines are back already."
    elif dry_run:
        status, headline = "dry_run", f"Would put back {lines} in {names}. Nothing was changed."
    else:
        status, headline = "restored", f"Put back {lines} in {names}. Later work is kept."
    seams = [f"{_typed(context, path)}:{at}" for path, step in steps.items() for at in step.seams]
    left = [_typed(context, each.path) for each in left_out]
    text = paragraphs(
        headline,
        seams_in_words(seams),
        f"Left alone, since they cannot be joined or were not saved: {listed(left)}"
        if left
        else "",
    )

    def described(loss: FileLoss, **more: str) -> dict[str, str]:
        return {"id": loss.save, "path": loss.name, "checkout": loss.root, **more}

    data = {
        "restored": [described(each, to=each.path) for each in mended],
        "left_out": [described(each, reason="changed_since") for each in left_out],
    }
    return Outcome(status, text, data)


def _typed(context: Context, path: str) -> str:
    return os.path.relpath(path, context.here)

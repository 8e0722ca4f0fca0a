"""`undo`: taking one author's work out of the files, and keeping everybody else's."""

from collections.abc import Sequence

from taskfence.core.hints import Hint, taskfence
from taskfence.core.lines import undoing
from taskfence.core.reasons import Reason
from taskfence.core.reasons.work import seams_in_words, ties_in_words
from taskfence.core.text import listed, paragraphs
from taskfence.core.work import handle_of
from taskfence.errors import TaskfenceError, refused
from taskfence.guards.undo_plan import Plan
from taskfence.guards.undo_preparation import Preparation
from taskfence.messages.outcome import Outcome
from taskfence.tasks.context import Context
from taskfence.tasks.undoing import carry_out
from taskfence.tasks.whose_work import left_out_in_words, point_to_other_checkouts

_MOST_NAMED = 20


def undo(
    context: Context,
    of: Sequence[str],
    typed_paths: Sequence[str],
    turn: bool,
    change: int | None,
    dry_run: bool,
) -> Outcome:
    def make_plan() -> Plan:
        return Plan(context.scope(of, typed_paths), turn, change).judged()

    point_to_other_checkouts(context, of)
    plan, done = (make_plan(), None) if dry_run else carry_out(context.guarded, make_plan)
    named = listed([handle_of(each) for each in plan.scope.authors.values()])
    part = "latest turn" if turn else "work"
    what = f"change {change}" if change else f"the {part} of {named}" if of else f"your {part}"
    return _outcome(context, plan, what, done)


def _outcome(context: Context, plan: Plan, what: str, done: Preparation | None) -> Outcome:
    scope, relative = plan.scope, context.checkout.relative
    names = listed([scope.as_typed(path) for path in plan.steps], _MOST_NAMED)
    victims = {each.conversation: each for step in plan.steps.values() for each in step.victims}
    others = [handle_of(victims[each]) for each in victims if each != context.actor.conversation]
    whose = what
    if others and plan.is_one_change:
        whose = f"{what}, and with it lines of {listed(others)},"
    elif not set(others) <= set(map(handle_of, scope.authors.values())):
        whose = f"the work of {listed(others)}"
    if not plan.steps:
        status, headline = "nothing_to_undo", "There is nothing to undo. Committed work is git's."
    elif done:
        status, headline = "undone", f"Undid {whose} in {names}. All else is as it was."
    else:
        status, headline = "dry_run", f"Would undo {whose} in {names}. Nothing was changed."
    unsaved = done.unsaved if done else []
    if unsaved and not plan.steps:
        raise TaskfenceError(
            f"nothing was undone, since no copy of {scope.as_typed(unsaved[0].path)} can be saved: "
            f"{unsaved[0].unsaved}.",
            "If that work really must go, change or remove the file yourself.",
        )
    remarks = _remarks(plan, done)
    change = done.id if done and plan.steps else None
    back = context.own_argv("undo", "--change", str(change))
    hints = [Hint("To undo this undo", back)] if change else []
    if plan.is_turn and not (plan.steps or plan.kept):
        hints = [Hint("To find an earlier change for `undo --change`", taskfence("log"))]
    data = {
        "paths": list(map(relative, plan.steps)),
        "change": change,
        "left_out": [relative(path) for path in (*plan.left_out, *(f.path for f in unsaved))],
    }
    if not plan.kept:
        return Outcome(status, paragraphs(headline, *remarks), data, hints)
    text = paragraphs(
        "later work builds on some of these lines, so those places stay as they are now.",
        ties_in_words(plan.kept),
        f"{'Undid' if done else 'Would undo'} the rest, in {names}." if plan.steps else "",
        *remarks,
    )
    details = data | {"entangled": [tie.as_json() for tie in plan.kept]}
    raise refused(Reason("entangled", text, "entangled", details), plan.earlier_versions(), *hints)


def _remarks(plan: Plan, done: Preparation | None) -> list[str]:
    as_typed, steps = plan.scope.as_typed, plan.steps.items()
    seams = [f"{as_typed(p)}:{at}" for p, s in steps for at in undoing.seams(s.after, s.undone)]
    exposed = listed(list(map(as_typed, done.exposed() if done else ())), _MOST_NAMED)
    return [
        "What is committed of that turn stays." if plan.is_partly_committed and steps else "",
        seams_in_words(seams),
        f"Git no longer ignores {exposed}, so keep that out of commits." if exposed else "",
        left_out_in_words(list(map(as_typed, plan.left_out))) if plan.left_out else "",
        *(
            f"Left alone, since no copy can be saved ({file.unsaved}): {as_typed(file.path)}"
            for file in (done.unsaved[:_MOST_NAMED] if done else ())
        ),
    ]

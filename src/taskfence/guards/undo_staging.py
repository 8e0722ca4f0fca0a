"""Taking what is undone out of the index, or the next plain commit would bring it back."""

from collections.abc import Mapping

from taskfence.core.lines import moving
from taskfence.core.lines.text import Text
from taskfence.git.process import Git
from taskfence.git.texts import Texts
from taskfence.guards.file_lines import compact
from taskfence.guards.scope import Scope
from taskfence.guards.undo_plan import Plan, Step


def unstage(plan: Plan) -> None:
    by_repository: dict[str, dict[str, Step]] = {}
    for path, step in plan.steps.items():
        root = plan.scope.repository_of(path)
        by_repository.setdefault(root, {})[path[len(root) + 1 :]] = step
    for root, steps in by_repository.items():
        _unstage_in(plan.scope, Texts(Git(root)), steps)


def _unstage_in(scope: Scope, texts: Texts, steps: Mapping[str, Step]) -> None:
    staged = {name: compact(text) for name, text in texts.staged(steps).items()}
    left = {name: _less_undone(text, steps[name]) for name, text in staged.items() if text}
    leaving = [staged[name] for name in left if not left[name]]
    for name in staged.keys() - left.keys():
        step, head = steps[name], steps[name].lines.weave.project(())
        # Else `git mv` would stay half staged, where a new file has taken the old name.
        is_back = head in leaving or _undoes_a_deletion(scope, step)
        left[name] = head if is_back and step.after.text() else None
    if changed := [name for name in sorted(left) if left[name] != staged[name]]:
        texts.stage({n: scope.work.in_full(steps[n].lines.path, left[n]) for n in changed})


def _less_undone(staged: Text, step: Step) -> Text | None:
    weave = step.lines.weave
    if staged == weave.project(()):
        return staged
    return moving.without(staged, weave, step.after, step.undone, step.lines.author_of)


def _undoes_a_deletion(scope: Scope, step: Step) -> bool:
    changes = scope.guarded.files.changes_to(step.lines.path)
    is_missing = not step.lines.weave.text()
    return is_missing or any(each.is_missing and each.id in step.undone for each in changes)

"""`restore`: putting saved versions back, as a write like any other."""

import os
import time
from collections.abc import Sequence
from functools import cache, partial

from taskfence.core import acts, last_loss
from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.core.reasons.writes import NothingSaved, RestoreRefused
from taskfence.core.text import as_operand, listed, paragraphs
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.guards import losses
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.denials import Denial
from taskfence.guards.spellings import as_among
from taskfence.guards.stakes import NewContents
from taskfence.guards.writes import by_checkout, real_path
from taskfence.messages.notices import from_options, way_back
from taskfence.messages.outcome import Outcome
from taskfence.store.saves import catalog
from taskfence.store.saves.catalog import Save
from taskfence.store.saves.lost_versions import losses_among
from taskfence.store.saves.outside import out_of_reach
from taskfence.system.paths import resolved
from taskfence.tasks.context import Context
from taskfence.tasks.restoring import Restorer

_MOST_IN_A_HINT = 20
_NOT_YOURS = "not_yours"
_LEFT_OUT = {
    last_loss.CHANGED_SINCE: "Left alone, since they have newer changes",
    last_loss.EARLIER_LOSS: "Left out, since they were lost earlier",
    last_loss.ON_PURPOSE: "Left out, since their authors removed them",
    _NOT_YOURS: "Left for others to restore",
}


def restore(
    context: Context,
    typed_paths: Sequence[str],
    save_ids: Sequence[str],
    into: str,
    dry_run: bool = False,
) -> Outcome:
    paths = [real_path(context.here, typed) for typed in typed_paths]
    checkouts, into = GuardedCheckouts(), into and resolved(os.path.join(context.here, into))
    plan = _Plan(context, checkouts, paths, into)
    paths = list(map(plan.as_saved, paths))
    for save_id in save_ids:
        plan.add_version(save_id, paths)
    for path, typed in zip(paths, typed_paths, strict=True):
        if path not in plan.covered and not plan.add(path):
            look = Hint("To see what is saved", context.own_argv("saves"))
            ways, hidden = _ways_to_get(context, plan.left_out()), out_of_reach(context.checkout)
            raise refused(NothingSaved(typed), *ways, look, remark=hidden)
    plan.judge()
    # A dry run stops when it has found every copy whole.
    contents = {file: catalog.content_of(context.checkout, s) for file, s in plan.files.items()}
    replaced = [] if dry_run else Restorer(context, checkouts, plan.files, into).carry_out(contents)
    return _outcome(context, plan.files, plan.left_out(), replaced, dry_run)


def _outcome(
    context: Context,
    files: dict[str, Save],
    left_out: dict[str, list[Save]],
    replaced: list[Save],
    dry_run: bool,
) -> Outcome:
    def described(save: Save, **more: str) -> dict[str, str]:
        return {"id": save.id, "path": save.path, "checkout": save.checkout, **more}

    names = [os.path.relpath(file, context.here) for file in files]
    text = paragraphs(
        f"Would restore {listed(names, len(names))}. Nothing was changed."
        if dry_run
        else f"Restored {listed(names, 20)}.{' What was there is saved.' * bool(replaced)}",
        *(
            f"{_LEFT_OUT[reason]}: {listed([_typed(context, save.file) for save in saves])}"
            for reason, saves in left_out.items()
        ),
    )
    data = {
        "restored": [described(save, to=file) for file, save in files.items()],
        "left_out": [described(save, reason=why) for why in left_out for save in left_out[why]],
    }
    hints = _ways_to_get(context, left_out)
    if 0 < len(replaced) <= _MOST_IN_A_HINT:
        back = context.own_argv("restore", *_naming(context, replaced))
        hints.append(Hint("To go back to what was there", back))
    return Outcome("dry_run" if dry_run else "restored", text, data, hints)


def _ways_to_get(context: Context, left_out: dict[str, list[Save]]) -> list[Hint]:
    """Into a folder, where a file has newer changes or its worktree is gone."""
    purposes = {
        last_loss.CHANGED_SINCE: "To get the earlier versions of files that have newer changes",
        last_loss.EARLIER_LOSS: "To bring back what was lost earlier",
        last_loss.ON_PURPOSE: "To bring back what its authors removed",
    }
    hints = []
    for reason in filter(purposes.__contains__, left_out):
        saves = left_out[reason][:_MOST_IN_A_HINT]
        words = _naming(context, saves)
        if reason == last_loss.CHANGED_SINCE or not os.path.isdir(saves[0].checkout):
            words += ["--into", f"restored-{saves[0].id}"]
        hints.append(Hint(purposes[reason], context.own_argv("restore", *words)))
    return hints


def _naming(context: Context, saves: list[Save]) -> list[str]:
    """The arguments with which `restore` puts back exactly these."""
    versions = from_options(save.id for save in saves)
    return [*(_typed(context, save.file) for save in saves), *versions]


def _typed(context: Context, file: str) -> str:
    return as_operand(os.path.relpath(file, context.here))


class _Plan:
    """Which version goes into which file."""

    def __init__(
        self, context: Context, checkouts: GuardedCheckouts, paths: Sequence[str], into: str
    ) -> None:
        self._context, self._into = context, into
        self._saves = catalog.read(context.checkout, paths)
        self._histories = catalog.by_file(self._saves)
        self._checkouts = checkouts
        self._real_path = cache(partial(real_path, "/"))
        self._from_folders: set[str] = set()
        self._reasons: dict[Save, str] = {}
        self.files: dict[str, Save] = {}
        self.covered: set[str] = set()  # The files that have their version, and their folders.

    def as_saved(self, path: str) -> str:
        return as_among(self._context.guarded, path, self._histories)

    def add_version(self, save_id: str, paths: list[str]) -> None:
        save = catalog.find(self._context.checkout, self._saves, save_id)
        here = f"{self._context.checkout.root}/{save.path}"  # It may be another checkout's save.
        named = (file for file in (save.file, here) if any(is_inside(file, top) for top in paths))
        if (source := next(named, None)) is None:
            right = self._context.own_argv("restore", save.file, "--from", save.id)
            raise TaskfenceError(
                f"save {save.id} is of {save.file}.", Hint("To restore that", right)
            )
        self._choose(save, source)

    def add(self, path: str) -> bool:
        """Returns whether there is anything to restore at or below the path."""
        saves = self._histories.get(path) or [s for s in self._saves if is_inside(s.file, path)]
        if not saves and self._into:  # The worktree is gone, so it is named as if it were here.
            root = self._context.checkout.root
            saves = [save for save in self._saves if is_inside(f"{root}/{save.path}", path)]
            saves = [save for save in saves if save.checkout == saves[0].checkout]
            path = saves[0].checkout + path.removeprefix(root) if saves else path
        saves = catalog.that_git_lacks(self._context.checkout, saves)
        if any(save.file == path for save in saves):
            chosen = [save for save in saves if save.file == path and self._differs(save)][:1]
        else:
            chosen = self._last_loss(saves)
            self._from_folders.update(self._destination(save, save.file) for save in chosen)
        for save in chosen:
            self._choose(save, save.file)
        return bool(chosen)

    def left_out(self) -> dict[str, list[Save]]:
        """The versions that a folder has lost and does not get back, by reason."""
        found: dict[str, list[Save]] = {reason: [] for reason in _LEFT_OUT}
        chosen = {save.file for save in self.files.values()}
        for save, reason in reversed(self._reasons.items()):
            if save.file not in chosen:
                found[reason].append(save)
        return {reason: saves for reason, saves in found.items() if saves}

    def judge(self) -> None:
        """Leaves out the files of a folder that are not the asker's to write."""
        refusal = None
        for guarded, paths in by_checkout(self._checkouts, self.files).items():
            actor, checkout = self._context.actor, self._context.checkout
            shared = guarded.authors.of(paths.values())
            contents = {path: catalog.content_of(checkout, self.files[path]) for path in shared}
            content = NewContents(guarded, actor.conversation, contents)
            if violations := guarded.fence(actor).verdict_on(acts.REPLACE, paths, content):
                denial = guarded.denial(actor, violations, self._context.here)
                way_out = self._keeping_both(guarded, denial)
                refusal = denial.refusal(RestoreRefused(denial.verdict), way_out)
                if not self._from_folders.issuperset(paths[name] for name in denial.paths):
                    raise refusal
                for file in {paths[name] for name in denial.paths}:
                    self._reasons[self.files.pop(file)] = _NOT_YOURS
        if isinstance(refusal, Refused) and not self.files:
            raise refusal

    def _keeping_both(self, guarded: GuardedCheckout, denial: Denial) -> Hint | None:
        """For when another conversation's work is in the way."""
        violations = denial.verdict.violations
        if self._into or self._from_folders or not all(each.author for each in violations):
            return None
        save_ids = [save.id for save in self.files.values()]
        lost = losses.unmended(guarded, lambda each: each.save in save_ids)
        if {each.save for each in lost} == set(save_ids):
            purpose = "To put back only the lines that were lost, and keep theirs"
            return Hint(purpose, way_back(each.id for each in lost))
        return losses.beside([_typed(self._context, file) for file in self.files], save_ids)

    def _choose(self, save: Save, source: str) -> None:
        if not self._into and not os.path.isdir(save.checkout) and source == save.file:
            words = ("restore", save.file, "--from", save.id, "--into", "restored")
            elsewhere = Hint("To put it into a folder", self._context.own_argv(*words))
            raise TaskfenceError(f"the worktree {save.checkout} is gone.", elsewhere)
        self.covered.update(source[:at] for at, char in enumerate(f"{source}/") if char == "/")
        self.files[self._destination(save, source)] = save

    def _destination(self, save: Save, source: str) -> str:
        return self._real_path(f"{self._into}/{save.path}" if self._into else source)

    def _differs(self, save: Save) -> bool:
        return not save.is_in(self._destination(save, save.file))

    def _last_loss(self, saves: list[Save]) -> list[Save]:
        """The versions to put back. Those that are left out get their reason."""
        actor = self._context.actor
        asker = (actor.name or actor.conversation) if actor.conversation else ""
        lost = losses_among(self._context.checkout, saves, asker)
        reasons, chosen = last_loss.sort_out(lost, time.time()), []
        for save in (save for save in reversed(saves) if save.id in reasons):
            reason = reasons[save.id]
            if reason and not (self._into and reason == last_loss.CHANGED_SINCE):
                self._reasons[save] = reason
            elif self._differs(save):
                chosen.append(save)
        return chosen

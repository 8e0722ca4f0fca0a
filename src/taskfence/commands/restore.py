"""`restore`: putting saved versions back, as a write like any other."""

import os
import time
from collections.abc import Sequence
from functools import cache, partial

from taskfence.core import acts, last_loss
from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.core.reasons.writes import NothingSaved, RestoreRefused
from taskfence.core.text import listed, paragraphs
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git import working_tree
from taskfence.guards import losses
from taskfence.guards.change_log import RESTORING
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.denials import Denial
from taskfence.guards.ignored import IgnoredFiles, ignored_among
from taskfence.guards.spellings import as_among
from taskfence.guards.stakes import NewContents
from taskfence.guards.writes import by_checkout, real_path
from taskfence.messages.notices import way_back
from taskfence.messages.outcome import Outcome
from taskfence.store.record.calls import Call
from taskfence.store.record.losses import Losses
from taskfence.store.saves import catalog
from taskfence.store.saves.catalog import Save
from taskfence.store.saves.lost_versions import losses_among
from taskfence.store.saves.outside import out_of_reach
from taskfence.system import drafts, storage
from taskfence.system.open_files import is_open_for_writing
from taskfence.system.paths import resolved
from taskfence.tasks.context import Context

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
    plan = _Plan(context, paths, into and resolved(os.path.join(context.here, into)))
    paths = list(map(plan.as_saved, paths))
    for save_id in save_ids:
        plan.add_version(save_id, paths)
    for path, typed in zip(paths, typed_paths, strict=True):
        if path not in plan.covered and not plan.add(path):
            look = Hint("To see what is saved", context.own_argv("saves"))
            ways, hidden = _ways_to_get(context, plan.left_out()), out_of_reach(context.checkout)
            raise refused(NothingSaved(typed), *ways, look, remark=hidden)
    plan.judge()
    plan.carry_out(dry_run)
    return _outcome(context, plan.files, plan.left_out(), dry_run)


def _outcome(
    context: Context, files: dict[str, Save], left_out: dict[str, list[Save]], dry_run: bool
) -> Outcome:
    def described(save: Save, **more: str) -> dict[str, str]:
        return {"id": save.id, "path": save.path, "checkout": save.checkout, **more}

    names = [os.path.relpath(file, context.here) for file in files]
    text = paragraphs(
        f"Would restore {listed(names, len(names))}. Nothing was changed."
        if dry_run
        else f"Restored {listed(names, 20)}. What was there is saved.",
        *(
            f"{_LEFT_OUT[reason]}: {listed([_typed(context, save.file) for save in saves])}"
            for reason, saves in left_out.items()
        ),
    )
    data = {
        "restored": [described(save, to=file) for file, save in files.items()],
        "left_out": [described(save, reason=why) for why in left_out for save in left_out[why]],
    }
    return Outcome(
        "dry_run" if dry_run else "restored", text, data, _ways_to_get(context, left_out)
    )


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
        words = [_typed(context, save.file) for save in saves]
        words += [word for save in saves for word in ("--from", save.id)]
        if reason == last_loss.CHANGED_SINCE or not os.path.isdir(saves[0].checkout):
            words += ["--into", f"restored-{saves[0].id}"]
        hints.append(Hint(purposes[reason], context.own_argv("restore", *words)))
    return hints


def _typed(context: Context, file: str) -> str:
    name = os.path.relpath(file, context.here)
    return f"./{name}" if name.startswith("-") else name


class _Plan:
    """Which version goes into which file. Nothing is written until all of it has been judged."""

    def __init__(self, context: Context, paths: Sequence[str], into: str) -> None:
        self._context, self._into = context, into
        self._saves = catalog.read(context.checkout, paths)
        self._histories = catalog.by_file(self._saves)
        self._checkouts = GuardedCheckouts()
        self._real_path = cache(partial(real_path, "/"))
        self._from_folders: set[str] = set()
        self._reasons: dict[Save, str] = {}
        self._ignored: set[str] = set()
        self._watched: set[str] = set()  # Those in a checkout, unless git ignores them.
        self._unsaved: dict[str, str] = {}  # Why, for files that are to be replaced.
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

    def carry_out(self, dry_run: bool) -> None:
        """A dry run stops when it has found every copy whole."""
        context = self._context
        contents = {
            file: catalog.content_of(context.checkout, save) for file, save in self.files.items()
        }
        if dry_run:
            return
        self._require_closed()
        inside = by_checkout(self._checkouts, self.files)
        self._keep_secrets_ignored(inside)
        call = Call(f"{RESTORING}{os.getpid()}", context.actor.conversation, time.time())
        for guarded, paths in inside.items():
            ignored = ignored_among(guarded.checkout, paths.values())
            self._save_ignored(guarded, ignored)
            watched = [path for path in paths.values() if path not in ignored]
            self._watched.update(watched)
            self._announce(guarded, call, watched)
        try:
            self._write_all(contents)
        finally:
            for guarded in inside:
                guarded.authors.look_after(call)
                guarded.calls.end(call.id)

    def _write_all(self, contents: dict[str, bytes]) -> None:
        self._require_nothing_at_stake()
        for folder in set(map(os.path.dirname, self.files)):
            drafts.remove_abandoned(folder)
        returning = [
            save for file, save in self.files.items() if file == save.file and self._differs(save)
        ]
        for file, save in self.files.items():
            drafts.write(file, contents[file], save.mode)
        catalog.note_restored(returning)
        # What has lost its worktree has no other way back than into a folder.
        homeless = [save for save in self.files.values() if not os.path.isdir(save.checkout)]
        with self._context.guarded.record as record:
            for save in (*returning, *homeless):
                Losses(record).note_restored(save.file, save.id)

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

    def _require_closed(self) -> None:
        if opened := list(filter(is_open_for_writing, self.files)):
            raise TaskfenceError(
                f"a program has {listed(opened)} open for writing, so nothing was restored.",
                "What it wrote next would be lost. End it first, or restore --into a new folder.",
            )

    def _keep_secrets_ignored(self, inside: dict[GuardedCheckout, dict[str, str]]) -> None:
        """Under another name, git might not ignore an ignored file, and it would be committed."""
        copied = {file for file, save in self.files.items() if save.is_ignored and self._into}
        for guarded, paths in inside.items():
            here = copied.intersection(paths.values())
            if not (exposed := here - ignored_among(guarded.checkout, here)):
                continue
            if storage.names_in(self._into):
                raise TaskfenceError(
                    f"git would not ignore {min(exposed)}, which may hold secrets.",
                    "Restore it --into a new folder, which git will be told to ignore.",
                )
            storage.put(f"{self._into}/.gitignore", b"*\n")

    def _save_ignored(self, guarded: GuardedCheckout, paths: set[str]) -> None:
        files = IgnoredFiles(guarded)
        self._ignored |= paths
        for file in files.save(list(filter(storage.stamp, paths))):
            self._unsaved[file.path] = file.unsaved
            files.note_replaced(file, "a restore", deliberate=True)
        if conversation := self._context.actor.conversation:
            files.note_found(paths, conversation)

    def _announce(self, guarded: GuardedCheckout, call: Call, paths: list[str]) -> None:
        """Saves what is there now."""
        authors, actor = guarded.authors, self._context.actor
        with guarded.record:
            files = authors.save_before(guarded.checkout, paths)
            for file in files.values():
                self._unsaved[file.path] = file.unsaved
                authors.observer.saver.note_replaced(file, "a restore")
            if actor.conversation:
                writes = dict.fromkeys(paths, acts.REPLACE)
                authors.announce(call, files, writes, guarded.fence(actor).is_free)

    def _require_nothing_at_stake(self) -> None:
        """Whatever is there now must be saved, or be in git."""
        present = [file for file in self.files if os.path.lexists(file)]
        plain = {file for file in present if file in self._watched and storage.stamp(file)}
        committed = plain - working_tree.uncommitted_among(plain)
        present = [file for file in present if file not in committed]
        saves = catalog.by_file(catalog.read(self._context.checkout, present) if present else ())
        for file in present:
            version = catalog.version_in(file, file in self._ignored)
            is_saved = any(save.version == version and save.has_copy for save in saves[file])
            if not (
                is_saved or version == self.files[file].version or working_tree.is_committed(file)
            ):
                why = f": {self._unsaved[file]}" if self._unsaved.get(file) else ""
                raise TaskfenceError(
                    f"what is in {file} now cannot be saved, so nothing was restored{why}.",
                    "Move it aside or make room on the disk, or restore --into an empty folder.",
                )

"""Git commands that discard files without naming them: whose work would they take?"""

from __future__ import annotations

import os
from itertools import takewhile

from taskfence.core import sweeps
from taskfence.core.sweeps import Part
from taskfence.core.work import PERSON, Owner
from taskfence.git import working_tree
from taskfence.git.process import Git
from taskfence.guards.facts import CheckoutFacts
from taskfence.guards.spellings import as_recorded
from taskfence.shell import effects as kinds
from taskfence.store.record.conversations import TEST_LITTER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from taskfence.core.hints import Hint
    from taskfence.errors import Refused
    from taskfence.git.checkout import Checkout
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import FileLines
    from taskfence.shell.effects import GitAction
    from taskfence.store.record.files import File


class Sweep:
    """One action in one repository, a checkout or a submodule, from whose root paths are given.

    `reached` has git's status letters for each file in its reach.
    """

    def __init__(
        self,
        hook: HookCall,
        guarded: GuardedCheckout,
        repository: Checkout,
        action: GitAction,
        reached: Mapping[str, str],
    ) -> None:
        self._hook, self._guarded, self._repository = hook, guarded, repository
        self._action, self._reached = action, reached
        self._actor = hook.actor(guarded)
        self._facts = CheckoutFacts(guarded, self._actor)
        self._earlier = _earlier_in_line(hook, action, repository)
        self._keeps_staged = (
            action.kind == kinds.DISCARD
            and bool(action.paths)
            and not action.target
            and all(each.kind != kinds.UNSTAGE for each in self._earlier)
        )
        self.in_the_way: list[Part] = []
        self.unsaved: list[File] = []

    def save_and_judge(self) -> None:
        """Fills in `in_the_way` and `unsaved`."""
        guarded = self._guarded
        may_be_refused = self._reached and sweeps.may_be_refused(guarded.board, self._actor)
        if may_be_refused and (lost := self._lost()):
            with guarded.record:
                files = self._saved(lost)
                self.in_the_way = sweeps.in_the_way(self._actor, self._parts(files))
            self.unsaved = [file for file in files.values() if file.unsaved]

    def _saved(self, names: Sequence[str]) -> dict[str, File]:
        guarded, root = self._guarded, self._repository.root
        keys = as_recorded(guarded, (f"{root}/{name}" for name in names))
        files = guarded.authors.save_before(guarded.checkout, list(keys.values()))
        return {name: file for name in names if (file := files.get(keys[f"{root}/{name}"]))}

    def _lost(self) -> list[str]:
        """Those whose uncommitted version is in neither git nor the file afterwards."""
        action, repository, reached = self._action, self._repository, self._reached
        named = set(action.named)
        lost = {name for name in reached if f"{repository.root}/{name}" not in named}
        if self._keeps_staged:
            lost = {name for name in lost if working_tree.is_unstaged(reached[name])}
        elif action.staged_only:
            lost = {name for name in lost if working_tree.is_staged(reached[name])}
        if lost and action.target not in ("", "HEAD") and not action.is_unread:
            lost -= self._as_the_target_has_them(lost)
        if lost and (merge := working_tree.stopped_merge(repository)):
            lost -= merge.untouched
        return sorted(lost - _put_into_git(self._earlier, reached)) if lost else []

    def _as_the_target_has_them(self, names: Iterable[str]) -> set[str]:
        differing = working_tree.differing_from(self._repository.git, self._action.target, ())
        tracked = {name for name in names if self._reached[name] != working_tree.UNTRACKED}
        # With none, there may be no such revision until the line has fetched it.
        return tracked.difference(differing) if differing else set()

    def _parts(self, files: Mapping[str, File]) -> Iterable[Part]:
        guarded = self._guarded
        changes = {name: guarded.files.changes_to(file.path) for name, file in files.items()}
        # Lines are worked out only where a conversation has had a hand in the file.
        touched = {name: files[name] for name in files if any(c.makers for c in changes[name])}
        stakes = self._stakes(touched) if touched else {}
        litter = guarded.conversations.recall(self._actor.conversation, TEST_LITTER)
        for name, file in files.items():
            path, times = guarded.checkout.relative(file.path), {c.id: c.at for c in changes[name]}
            is_litter = file.path in litter and self._reached[name] == working_tree.UNTRACKED
            for owner, ids in stakes.get(name, [(Owner((PERSON,)), list(times))]):
                changed_at = max((times.get(each, 0) for each in ids), default=0)
                yield Part(path, owner, changed_at, self._facts.taken_at(path), is_litter)

    def _stakes(self, files: Mapping[str, File]) -> dict[str, list[tuple[Owner, Collection[int]]]]:
        """In each file, the owners who would lose lines, each with its changes."""
        from taskfence.git.texts import Texts
        from taskfence.guards.work import Work

        lines = Work(self._guarded).as_last_seen(list(files.values()))
        staying = [name for name in files if self._keeps_staged and self._reached[name][0] in "MA"]
        staged = Texts(self._repository.git).staged(staying) if staying else {}
        return {
            name: _losing(lines[file.path], text.content if (text := staged.get(name)) else None)
            for name, file in files.items()
        }

    def refusal(self, parts: Sequence[Part]) -> Refused:
        from taskfence.core.reasons.sweeps import WouldSweep
        from taskfence.errors import refused
        from taskfence.git.suggestions import Suggestions
        from taskfence.guards.denials import take_hint

        suggest = Suggestions(self._guarded.checkout, self._hook.call.cwd)
        keep = self._reset_that_keeps()
        undo = undo_instead(self._hook, self._guarded, self._action)
        return refused(WouldSweep(parts), undo, keep, take_hint([suggest.path(folder_of(parts))]))

    def _reset_that_keeps(self) -> Hint | None:
        """That unstages, so it would lose a version which only the index has."""
        from taskfence.core.hints import Hint
        from taskfence.git.suggestions import Suggestions

        if not is_reset_to_a_commit(self._hook, action := self._action):
            return None
        codes = self._reached.values()
        if any(working_tree.is_staged(each) and working_tree.is_unstaged(each) for each in codes):
            return None
        suggest = Suggestions(self._repository, self._hook.call.cwd)
        purpose = "To move the branch and keep all uncommitted work"
        return Hint(purpose, suggest.git("reset", "--keep", action.target))


def folder_of(parts: Iterable[Part]) -> str:
    """No printed command names the files, so that none can be pasted without a thought."""
    return os.path.commonpath([os.path.dirname(each.path) for each in parts]) or "."


def unstaged_earlier(hook: HookCall, clean: GitAction, repository: Checkout) -> set[str]:
    """The new files that a `clean` finds untracked, since its line has unstaged them."""
    earlier = _earlier_in_line(hook, clean, repository) if clean.untracked else []
    if not (unstagings := [each for each in earlier if each.kind == kinds.UNSTAGE]):
        return set()
    dirty = working_tree.dirty_paths(Git(clean.cwd), clean.paths or ["."], untracked=False)
    new = {name for name, code in dirty.items() if "A" in code}
    return new & set().union(*(_reach(each, untracked=False) for each in unstagings))


def is_reset_to_a_commit(hook: HookCall, action: GitAction) -> bool:
    """Whether a discard is `git reset --hard REVISION`, and not a checkout."""
    refs = hook.effects.refs if hook.effects else []
    resets_to = {each.to for each in refs if each.kind == kinds.MOVE and not each.branch}
    return not (action.is_unread or action.paths) and action.target in resets_to - {"", "HEAD"}


def undo_instead(hook: HookCall, guarded: GuardedCheckout, action: GitAction) -> Hint | None:
    """For the same paths, if the caller has any work and `undo` can be given them."""
    from taskfence.git.suggestions import Suggestions
    from taskfence.guards.denials import undo_hint

    files, me = guarded.files, hook.call.conversation
    shares = (each for path in files.stamps_of_work(me) for each in files.shares(path))
    has_work = any(each.conversation == me and not each.is_unsure for each in shares)
    if not has_work or action.is_unread or any(map(kinds.is_pattern, action.paths)):
        return None
    suggest, relative = Suggestions(guarded.checkout, hook.call.cwd), guarded.checkout.relative
    is_below_root = action.kind == kinds.CLEAN and action.cwd != guarded.checkout.root
    places = action.named or [action.cwd] * is_below_root
    return undo_hint([suggest.path(relative(each) or ".") for each in places])


def _losing(lines: FileLines, staged: bytes | None) -> list[tuple[Owner, Collection[int]]]:
    """If the file goes back to what is `staged`, or with None to what HEAD has."""
    from taskfence.core.lines.recording import substantial

    if staged is None:
        # To settle a conflict may be only to take out its markers.
        changes = substantial(lines.weave) | lines.weave.built_on_by(lines.merges())
        changes &= lines.owners().keys()
    else:
        changes = {stake.change for each in lines.at_stake(staged, "") for stake in each.lines}
    by_owner: dict[str, list[int]] = {}
    for change in sorted(changes):
        by_owner.setdefault(lines.author_of(change), []).append(change)
    return [(lines.owner(each[0]), each) for each in by_owner.values()]


def _earlier_in_line(hook: HookCall, action: GitAction, repository: Checkout) -> list[GitAction]:
    from taskfence.git.checkout import checkouts_around

    line = hook.effects.git if hook.effects else []
    if not any(each is action for each in line):
        return []  # It was widened, since what it is aimed at cannot be read.
    earlier = takewhile(lambda each: each is not action, line)
    inner = ((each, next(checkouts_around(each.cwd), None)) for each in earlier)
    return [each for each, at in inner if at and at.root == repository.root and not each.is_unread]


def _put_into_git(earlier: Sequence[GitAction], codes: Mapping[str, str]) -> set[str]:
    """What these actions leave in a stash or a commit, as in `git stash -u && git clean -fd`."""
    staged = {name for name, code in codes.items() if code[0] not in " ?" and code[1] == " "}
    stashed: set[str] = set()
    committed: set[str] = set()
    for each in earlier:
        if each.kind == kinds.STAGE:
            staged |= _reach(each, each.untracked)
        elif each.kind == kinds.UNSTAGE:
            staged -= _reach(each, untracked=True)
        elif each.kind == kinds.COMMIT and each.paths:
            committed |= _reach(each, untracked=False) | (staged & _reach(each, untracked=True))
        elif each.kind == kinds.COMMIT:
            committed |= staged | (_reach(each, untracked=False) if each.everything else set())
        elif each.kind == kinds.STASH:
            stashed |= staged if each.staged_only else _reach(each, each.untracked)
            stashed |= set() if each.paths else staged
        elif each.kind in (kinds.TAKE_STASH, kinds.APPLY_STASH):
            stashed = set()
    return stashed | committed


def _reach(action: GitAction, untracked: bool) -> set[str]:
    return set(working_tree.dirty_paths(Git(action.cwd), action.paths, untracked=untracked))

"""An agent's commit that would undo others' commits, since the branch moved and the index did not.

That happens in two ways. After a commit through another index, the files are new and the index is
old. After `reset --soft` onto a branch that has gained commits, both are old.
"""

from __future__ import annotations

from taskfence.core import history as rules
from taskfence.core.layout import is_inside
from taskfence.git import objects, stale_index, working_tree
from taskfence.git.checkout import head_of
from taskfence.guards.facts import CheckoutFacts
from taskfence.guards.spellings import renamed_by_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Sequence
    from typing import NoReturn

    from taskfence.core.actor import Actor
    from taskfence.core.history import Reversal
    from taskfence.git.process import Git
    from taskfence.git.stale_index import Move, PathChange
    from taskfence.git.suggestions import Suggestions
    from taskfence.guards.checkouts import GuardedCheckout

_SET_IN_INDEX = "set in index"  # Remembered: HEAD, and a path whose staged version it chose there.
_LATEST_COMMITS = "--max-count=30"  # An index is not left stale for longer.
_MOST_GAINED = "--max-count=500"


def note_set_in_index(guarded: GuardedCheckout, conversation: str, paths: Iterable[str]) -> None:
    """As with `git rm --cached`, after which the index looks stale. `paths` are absolute."""
    head = head_of(guarded.checkout).commit
    guarded.conversations.remember(conversation, _SET_IN_INDEX, (f"{head} {p}" for p in paths))


class UndoneCommits:
    """`git` sees the index that would be committed, once the paths `added` are in it.

    Each `check` method raises `Refused`. `here` is where the reader will paste its commands.
    """

    def __init__(
        self, guarded: GuardedCheckout, actor: Actor, git: Git, added: Collection[str], here: str
    ) -> None:
        self._guarded, self._checkout = guarded, guarded.checkout
        self._actor, self._git, self._added, self._here = actor, git, added, here
        self._head = head_of(guarded.checkout).commit
        self._applies = bool(self._head) and rules.is_guarded(guarded.board, actor)

    def check(self, paths: Collection[str]) -> None:
        """`paths` are those that the commit changes."""
        if not (self._applies and paths) or working_tree.is_merging(self._checkout):
            return
        if move := stale_index.last_move(self._checkout):
            self._check_move(move, paths)
        self._check_index(set(paths).difference(self._added))

    def check_after_soft_reset(self, revision: str) -> None:
        """For a line that has yet to run that reset, and then commits."""
        if self._applies and (new := objects.commit_id(self._git, revision)):
            self._check_move(stale_index.Move(self._head, new, is_reset=True), None)

    def _check_index(self, staged: Collection[str]) -> None:
        git, root = self._git, self._checkout.root
        if not (staged and (doubtful := stale_index.unlike_their_files(git, root, staged))):
            return
        latest = stale_index.steps(git, _LATEST_COMMITS, among=doubtful)
        blobs = stale_index.staged_blobs(git) if latest else {}
        if not (steps := [s for s in latest if s.path in doubtful and s.old == blobs.get(s.path)]):
            return
        # To stop tracking a file, one takes it out of the index and ignores it.
        dropped = [each.path for each in steps if not each.old]
        meant = set(working_tree.ignored_among(self._checkout, dropped))
        meant.update(renamed_by_case(self._checkout, dropped))  # Its old name still finds a file.
        order = stale_index.first_parents(git, _LATEST_COMMITS)
        steps = [each for each in steps if each.path not in meant]
        if undone := self._accidents(steps, lambda step: order[: order.index(step.commit) + 1]):
            mend = self._suggest().unstage(sorted({each.path for each in undone}))
            cause = "The index still has what was there before that commit."
            self._refuse(undone, cause, "To bring the index up to date, and then commit", mend)

    def _check_move(self, move: Move, paths: Collection[str] | None) -> None:
        git = self._git
        if (base := objects.merge_base(git, move.old, move.new)) in ("", move.new):
            return
        if stale_index.was_built_on(self._checkout, move.new):
            return  # As when an amend is taken back.
        lacking = self._lacking(move, base)
        if paths is not None and not self._are_all_uncommitted(lacking):
            return  # The files came along, as with `reset --hard`.
        lacking = lacking.intersection(lacking if paths is None else paths)
        if not (lacking and (lacking := lacking - self._unlike(move.old))):
            return
        gained = stale_index.steps(git, _MOST_GAINED, move.new, f"^{base}")
        steps = [each for each in gained if each.path in lacking]
        if not (undone := self._accidents(steps, lambda _step: [move.new] * (paths is not None))):
            return
        suggest = self._suggest()
        if move.is_reset:
            cause = f"A reset to {move.new[:8]} moves the branch, and brings in none of its files."
            purpose = "To commit on the last commit that both have, and merge or rebase afterwards"
            self._refuse(undone, cause, purpose, suggest.git("reset", "--soft", base[:12]))
        cause = "The branch was moved from elsewhere, and the files here did not follow."
        mend = suggest.git("read-tree", "-m", "-u", move.old[:12], move.new[:12])
        self._refuse(undone, cause, "To bring them up to date, and then commit", mend)

    def _lacking(self, move: Move, base: str) -> set[str]:
        """The paths in which the old commit lacks something that the new one has gained."""
        git = self._git
        lacking = set(objects.changed_paths(git, base, move.new))
        lacking.intersection_update(objects.changed_paths(git, move.old, move.new))
        own = stale_index.steps(git, _MOST_GAINED, move.old, f"^{base}") if lacking else []
        if own := [each for each in own if each.path in lacking]:
            # The gain may be the branch's own work, which was squashed or picked and then went on.
            theirs = objects.entries_at(git, move.new, {each.path for each in own})
            lacking -= {s.path for s in own if s.path in theirs and s.new == theirs[s.path].id}
            merged, _ = objects.merge_trees(git, move.old, move.new)
            lacking.intersection_update(objects.changed_paths(git, move.old, merged))
        return lacking

    def _are_all_uncommitted(self, paths: set[str]) -> bool:
        return bool(paths) and paths <= working_tree.dirty_paths(self._checkout.git).keys()

    def _unlike(self, commit: str) -> set[str]:
        """The paths that the commit to be made would not have as this one does."""
        if not self._added:
            return set(working_tree.staged_paths(self._git, commit))
        from taskfence.git.trial_index import index_after_adding

        with index_after_adding(self._checkout, self._added) as copy:
            return set(working_tree.staged_paths(self._git.with_env(GIT_INDEX_FILE=copy), commit))

    def _accidents(
        self, steps: Sequence[PathChange], heads_since: Callable[[PathChange], Collection[str]]
    ) -> list[Reversal]:
        if not steps:
            return []
        from taskfence.guards.history import History

        guarded, root = self._guarded, self._checkout.root
        makers, facts = History(guarded, self._actor).makers, CheckoutFacts(guarded, self._actor)
        notes = guarded.conversations.recall(self._actor.conversation, _SET_IN_INDEX)
        set_in_index = [note.partition(" ")[2] for note in notes if note.startswith(self._head)]
        guarded.authors.observer.look_at_known({f"{root}/{each.path}" for each in steps})
        return rules.accidents(
            self._actor,
            (
                rules.Reversal(
                    each.commit,
                    each.path,
                    makers.get(each.commit),
                    was_put_back=self._was_put_back(each.path, heads_since(each))
                    or any(is_inside(f"{root}/{each.path}", top) for top in set_in_index),
                    was_taken=facts.taken_at(each.path) > each.at,
                )
                for each in steps
            ),
        )

    def _was_put_back(self, path: str, heads: Collection[str]) -> bool:
        """Whether a conversation gave the file what would be committed, on one of these heads."""
        from taskfence.git.texts import Texts
        from taskfence.guards.file_lines import compact, version_of

        changes = self._guarded.files.changes_to(f"{self._checkout.root}/{path}")
        if not (made := [each for each in changes if each.makers and each.head in heads]):
            return False
        if path in self._added:
            return True
        staged = version_of(compact(Texts(self._git).staged([path])[path]))
        return any((each.after.copy if each.after else "") == staged for each in made)

    def _suggest(self) -> Suggestions:
        from taskfence.git.suggestions import Suggestions

        return Suggestions(self._checkout, self._here)

    def _refuse(
        self, undone: Sequence[Reversal], cause: str, purpose: str, mend: tuple[str, ...]
    ) -> NoReturn:
        from taskfence.core.hints import Hint, taskfence
        from taskfence.core.reasons.undone import WouldUndoCommits
        from taskfence.errors import refused
        from taskfence.git.commits import subject_of

        names = sorted({each.path for each in undone})
        take = taskfence("take", *self._suggest().paths_or_their_folder(names))
        raise refused(
            WouldUndoCommits(undone, subject_of(self._git, undone[0].commit), cause),
            Hint(purpose, mend),
            Hint("Only if you were asked to undo that", take),
        )

"""`diff`: each author's uncommitted work, as a patch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from taskfence.core.authorship import Author
from taskfence.core.lines.text import Text
from taskfence.core.reasons.work import ties_in_words
from taskfence.core.work import handle_of
from taskfence.git.checkout import checkouts_around
from taskfence.git.patches import Files, Patch, patch_between
from taskfence.guards.last_turn import last_turn
from taskfence.guards.scope import Scope
from taskfence.tasks.context import Context
from taskfence.tasks.whose_work import (
    SelectedWork,
    everybody,
    left_out_in_words,
    others_in_words,
    point_to_other_checkouts,
    selection_of,
)

Changes = Mapping[str, frozenset[int]]  # By path from the root.


@dataclass
class AuthorsPatch:
    author: Author
    selection: SelectedWork
    earlier: Changes  # Those of its changes that come before the turn asked for.


class Diff:
    """With no author asked for, a person gets everybody's."""

    def __init__(
        self, context: Context, of: Sequence[str], typed_paths: Sequence[str], turn: bool
    ) -> None:
        self._context, self._checkout = context, context.checkout
        self._scope = scope = Scope(context.guarded, context.actor, context.here, of, typed_paths)
        self._is_turn = turn
        point_to_other_checkouts(context, of)
        with context.guarded.record:
            self._found = scope.look()
            authors = list(scope.authors.values()) or everybody(self._found)
            self._parts = list(map(self._part, authors))

    def as_json(self) -> dict[str, object]:
        """Each patch applies alone."""
        work = []
        for part in self._parts:
            patch = self._patch(part.earlier, part.selection.changes)
            work += [_entry(part, patch)] if patch.text else []
        return {"work": work, "left_out": self._left_out()}

    def patches(self) -> list[tuple[Author, Patch]]:
        """Each applies after those before it, so that together they are one patch."""
        found, shown = [], dict[str, frozenset[int]]()
        for part in self._parts:
            own = part.selection.changes
            if self._is_turn or len(self._parts) == 1:
                patch = self._patch(part.earlier, own)
            else:
                before = {name: shown.get(name, frozenset()) for name in own}
                shown |= {name: before[name] | self._less_others(name, part) for name in own}
                patch = self._patch(before, {name: shown[name] for name in own})
            found += [(part.author, patch)] if patch.text else []
        return found

    def remarks(self) -> list[str]:
        told = [left_out_in_words(names)] if (names := self._left_out()) else []
        if len(self._parts) > 1:
            return told
        for selection in (part.selection for part in self._parts):
            told = selection.remarks()
            if selection.entangled:
                told += ["It builds on these lines, which it is shown without:"]
                told += [ties_in_words(selection.entangled)]
            if not selection.changes and not self._scope.is_narrowed:
                others = others_in_words(self._context, selection.authors)
                told += [f"You have no uncommitted work. {others}"] * bool(others)
        return told

    def _less_others(self, name: str, part: AuthorsPatch) -> frozenset[int]:
        """What it builds on is shown under its own author, if that is one of those shown."""
        lines = self._found[f"{self._checkout.root}/{name}"]
        others = {each.author.conversation for each in self._parts if each is not part}
        return frozenset(
            c for c in part.selection.changes[name] if lines.author_of(c) not in others
        )

    def _left_out(self) -> list[str]:
        return sorted({name for part in self._parts for name in part.selection.left_out})

    def _part(self, author: Author) -> AuthorsPatch:
        selection = selection_of(self._scope, self._found, [author])
        if not self._is_turn:
            return AuthorsPatch(author, selection, {})
        turn = last_turn(self._scope, author)
        earlier = {
            name: changes - turn.get(f"{self._checkout.root}/{name}", set())
            for name, changes in selection.changes.items()
        }
        return AuthorsPatch(author, selection, earlier)

    def _patch(self, old: Changes, new: Changes) -> Patch:
        """One for each repository, since a submodule's files are counted against its own HEAD."""
        by_repository: dict[str, list[str]] = {}
        for name in sorted(name for name in new if old.get(name) != new[name]):
            folder = os.path.dirname(f"{self._checkout.root}/{name}")
            by_repository.setdefault(next(checkouts_around(folder)).root, []).append(name)
        patch = Patch()
        for root, names in by_repository.items():
            prefix = f"{root}/".removeprefix(f"{self._checkout.root}/")
            before, after = (self._files(side, names, prefix) for side in (old, new))
            patch += patch_between(next(checkouts_around(root)), before, after, prefix)
        return patch

    def _files(self, changes: Changes, names: list[str], prefix: str) -> Files:
        def text(name: str) -> Text | None:
            lines = self._found[f"{self._checkout.root}/{name}"]
            return self._scope.work.in_full(lines.path, lines.weave.project(changes[name]))

        return {name.removeprefix(prefix): text(name) for name in names if changes.get(name)}


def _entry(part: AuthorsPatch, patch: Patch) -> dict[str, object]:
    return {
        "id": part.author.conversation,
        "handle": handle_of(part.author),
        "paths": sorted(patch.paths),
        "added": patch.added,
        "removed": patch.removed,
        "patch": patch.text.decode(errors="surrogateescape"),
        "included": [tie.as_json() for tie in part.selection.included],
        "entangled": [tie.as_json() for tie in part.selection.entangled],
    }

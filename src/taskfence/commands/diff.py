"""`diff`: each author's uncommitted work, as a patch."""

import os
from collections.abc import Mapping, Sequence

from taskfence.core.authorship import Author
from taskfence.core.lines.text import Text
from taskfence.core.reasons.work import ties_in_words
from taskfence.core.value import Value
from taskfence.core.work import handle_of
from taskfence.git.checkout import require_checkout
from taskfence.git.patches import Files, Patch, patch_maker
from taskfence.guards.file_lines import FileLines
from taskfence.guards.last_turn import last_turn
from taskfence.tasks.context import Context
from taskfence.tasks.whose_work import (
    SelectedWork,
    everybody,
    files_by_author,
    left_out_in_words,
    others_in_words,
    point_to_other_checkouts,
    selection_of,
)

Changes = Mapping[str, frozenset[int]]  # By path from the root.
Step = tuple[Changes, Changes]  # What HEAD has before a patch, and after it.


class AuthorsPatch(Value):
    author: Author
    selection: SelectedWork
    earlier: Changes  # Those of its changes that come before the turn asked for.


class Diff:
    """With no author asked for, a person gets everybody's."""

    def __init__(
        self, context: Context, of: Sequence[str], typed_paths: Sequence[str], turn: bool
    ) -> None:
        self._context, self._checkout = context, context.checkout
        self._scope = scope = context.scope(of, typed_paths)
        self._is_turn = turn
        point_to_other_checkouts(context, of)
        with context.guarded.record:
            self._found = scope.look(in_brief=not scope.is_narrowed)
            authors = list(scope.authors.values()) or everybody(self._found)
            files = files_by_author(self._found)
            self._parts = [self._part(each, files.get(each.conversation, {})) for each in authors]
        self._shown = {each.conversation for each in authors}

    def as_json(self) -> dict[str, object]:
        """Each patch applies alone."""
        patches = self._patches([(part.earlier, part.selection.changes) for part in self._parts])
        work = [_entry(*each) for each in zip(self._parts, patches, strict=True) if each[1].text]
        passed_over = map(self._checkout.relative, self._scope.passed_over)
        return {"work": work, "left_out": sorted({*self._left_out(), *passed_over})}

    def patches(self) -> list[tuple[Author, Patch]]:
        """Each applies after those before it, so that together they are one patch."""
        steps: list[Step] = []
        shown: dict[str, frozenset[int]] = {}
        for part in self._parts:
            own = part.selection.changes
            if self._is_turn or len(self._parts) == 1:
                steps.append((part.earlier, own))
            else:
                before = {name: shown.get(name, frozenset()) for name in own}
                shown |= {name: before[name] | self._less_others(name, part) for name in own}
                steps.append((before, {name: shown[name] for name in own}))
        patches = zip(self._parts, self._patches(steps), strict=True)
        return [(part.author, patch) for part, patch in patches if patch.text]

    def remarks(self) -> list[str]:
        told = self._remarks_on_the_work()
        if crowd := self._scope.passed_over:
            folder = self._scope.as_typed(os.path.commonpath([min(crowd), max(crowd)]))
            told.append(
                f"Left out, since they are too many: {len(crowd):,} of your files in {folder}. "
                "Name that folder to see them all."
            )
        return told

    def _remarks_on_the_work(self) -> list[str]:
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
        others = self._shown - {part.author.conversation}
        return frozenset(
            c for c in part.selection.changes[name] if lines.author_of(c) not in others
        )

    def _left_out(self) -> list[str]:
        return sorted({name for part in self._parts for name in part.selection.left_out})

    def _part(self, author: Author, files: Mapping[str, FileLines]) -> AuthorsPatch:
        selection = selection_of(self._scope, files, [author])
        if not self._is_turn:
            return AuthorsPatch(author, selection, {})
        turn = {each.id for each in last_turn(self._scope, author)}
        earlier = {name: changes - turn for name, changes in selection.changes.items()}
        return AuthorsPatch(author, selection, earlier)

    def _patches(self, steps: Sequence[Step]) -> list[Patch]:
        """Made in each repository, since a submodule's files are counted against its own HEAD."""
        changed = [{name for name in new if old.get(name) != new[name]} for old, new in steps]
        by_repository: dict[str, set[str]] = {}
        for name in sorted(set().union(*changed)):
            root = self._scope.repository_of(f"{self._checkout.root}/{name}")
            by_repository.setdefault(root, set()).add(name)
        patches = [Patch() for _ in steps]
        for root, names in by_repository.items():
            prefix = f"{root}/".removeprefix(f"{self._checkout.root}/")
            inner_names = {name.removeprefix(prefix) for name in names}
            with patch_maker(require_checkout(root), inner_names, prefix) as maker:
                for at, step in enumerate(steps):
                    old, new = (self._files(side, changed[at] & names, prefix) for side in step)
                    patches[at] += maker.between(old, new) if old != new else Patch()
        return patches

    def _files(self, changes: Changes, names: set[str], prefix: str) -> Files:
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

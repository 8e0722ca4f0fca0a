"""The work that `diff`, `commit` and `try` are asked for: HEAD plus some authors' lines."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from taskfence.core import work
from taskfence.core.authorship import Author
from taskfence.core.lines import nesting, renaming
from taskfence.core.lines.recording import still_showing
from taskfence.core.lines.text import Text
from taskfence.core.lines.weave import Stake
from taskfence.core.reasons.work import Tie
from taskfence.core.text import command, listed
from taskfence.core.work import Choice, Owner
from taskfence.git import working_tree
from taskfence.git.checkout import require_checkout
from taskfence.guards.file_lines import FileLines
from taskfence.guards.scope import Scope
from taskfence.tasks.context import Context
from taskfence.tasks.tallies import tallies


@dataclass
class SelectedWork:
    """Paths are from the checkout's root. `files` are as they would be on disk, with git's modes,
    and None for one that is deleted. They lack the `entangled` lines that they build on, and are
    those of one repository: the checkout, or the submodule that the asker stands in."""

    authors: list[Author]  # Those asked for.
    files: dict[str, Text | None] = field(default_factory=dict)
    folder: str = ""  # Of that submodule, with a final slash.
    elsewhere: dict[str, str] = field(default_factory=dict)  # Other paths, and their repositories.
    contributors: dict[str, list[Author]] = field(default_factory=dict)  # By path: to tell.
    included: list[Tie] = field(default_factory=list)  # Finished conversations' and the person's.
    showing: dict[str, list[str]] = field(default_factory=dict)  # By name: where any of it is left.
    # By handle, the person or a finished conversation: where it has changed some of these lines.
    outdated: dict[str, list[str]] = field(default_factory=dict)
    # By name: its new files, of which this has only others' lines.
    fragments: dict[str, list[str]] = field(default_factory=dict)
    entangled: list[Tie] = field(default_factory=list)  # Live conversations'.
    free: list[str] = field(default_factory=list)  # Those of `files` that are not entangled.
    left_out: list[str] = field(default_factory=list)  # They have unsure changes.
    changes: dict[str, frozenset[int]] = field(default_factory=dict)

    @property
    def to_stage(self) -> dict[str, Text | None]:
        """`files`, as their own repository names them."""
        return {name.removeprefix(self.folder): text for name, text in self.files.items()}

    def remarks_on_the_rest(self, here: str) -> list[str]:
        return [
            f"Left out, since {os.path.relpath(root, here)} has commits of its own: "
            f"{listed([name for name, its in self.elsewhere.items() if its == root])}. "
            "For those, run this in that folder."
            for root in dict.fromkeys(self.elsewhere.values())
        ]

    def remarks(self) -> list[str]:
        """What the output must say of the work that it has besides, or lacks."""
        told = [
            f"This includes the work of {name} in {listed(names, 20)}, which it builds on."
            for name, names in self.showing.items()
        ]
        told += [
            f"This has lines that {name} has since changed or removed, in {listed(names, 20)}. "
            f"That is other work, which --of {name} selects."
            for name, names in self.outdated.items()
        ]
        told += [
            f"This has only a part of {listed(names, 20)}. The rest is new work of {name}."
            for name, names in self.fragments.items()
        ]
        return told + ([left_out_in_words(self.left_out)] if self.left_out else [])


def select(scope: Scope) -> SelectedWork:
    """On the present HEAD."""
    return selection_of(scope, scope.look(), list(scope.authors.values()))


def point_to_other_checkouts(context: Context, of: Sequence[str]) -> None:
    """The board shows the work in every checkout, and a command sees only that in its own."""
    guarded = context.guarded
    named = context.scope(of).authors.values() if of else ()
    for author in named:
        files = filter(
            None, map(guarded.files.get, guarded.files.stamps_of_work(author.conversation))
        )
        roots = {file.root for file in files} - {context.checkout.root}
        for there in filter(None, map(guarded.at, sorted(roots))):
            found = tallies(there, working_tree.all_dirty_paths(there.checkout))
            if any(each.author.conversation == author.conversation for each in found):
                whose, go = work.handle_of(author), command("cd", there.checkout.root)
                context.progress(f"for the work of {whose} in another checkout, first run: {go}")


def selection_of(
    scope: Scope, found: Mapping[str, FileLines], authors: list[Author]
) -> SelectedWork:
    root, repository = scope.guarded.checkout.root, require_checkout(scope.here).root
    selection = SelectedWork(authors, folder=f"{repository}/".removeprefix(f"{root}/"))
    ids = {each.conversation for each in authors}
    choices = {
        path: _choice(lines, found, ids, scope.is_named(path)) for path, lines in found.items()
    }
    halves = _join_renames(found, choices)
    for path, choice in choices.items():
        _add(selection, scope, found[path], choice)
    tied = {path for path, choice in choices.items() if choice.entangled}
    tied |= {half for pair in halves if tied.intersection(pair) for half in pair}
    selection.free = [name for name in selection.files if f"{root}/{name}" not in tied]
    return selection


def everybody(found: Mapping[str, FileLines]) -> list[Author]:
    """In the order in which they began."""
    owners = {change: each for lines in found.values() for change, each in lines.owners().items()}
    in_order = (author for change in sorted(owners) for author in owners[change].authors)
    return list({author.conversation: author for author in in_order}.values())


def files_by_author(found: Mapping[str, FileLines]) -> dict[str, dict[str, FileLines]]:
    """Those that may hold each one's work, with their old names."""
    paths: dict[str, set[str]] = {}
    for lines in found.values():
        names = lines.names(found)
        for owner in lines.owners().values():
            for author in owner.authors:
                paths.setdefault(author.conversation, set()).update(names)
    return {author: {path: found[path] for path in sorted(its)} for author, its in paths.items()}


def others_in_words(context: Context, asked_for: Collection[Author]) -> str:
    """For a caller who has found no work of those that it asked for."""
    scope = context.scope([work.PERSON.handle])
    authors = everybody(scope.look(in_brief=True)) + [work.PERSON] * bool(scope.passed_over)
    known = {each.conversation for each in asked_for}
    others = [work.handle_of(each) for each in authors if each.conversation not in known]
    names = listed([*dict.fromkeys(others)])
    return f"With --of, you can name these who have work here: {names}." if others else ""


def left_out_in_words(names: Sequence[str]) -> str:
    return (
        f"Left out, since it is unsure whose changes they are: {listed(names, 20)}. "
        "Name a file to have them count."
    )


def _choice(
    lines: FileLines, found: Mapping[str, FileLines], authors: Collection[str], is_named: bool
) -> Choice:
    owners, weave = lines.owners(), lines.weave
    renames = (lines.live_rename, *lines.renames(found))  # Its old name may not have been found.
    moves = sorted({each.creation for each in renames if each}, reverse=True)

    def builds_on(changes: set[int]) -> list[Stake]:
        if not changes:
            return []
        stakes = weave.builds_on(changes, lines.author_of) + nesting.needed_by(weave, changes)
        stakes += [
            Stake(each, min(changes), work.NEW_NAME) for each in moves if each not in changes
        ]
        if moves and moves[0] in changes:  # Without them, the move would only empty the file.
            fillers = renaming.fillers(weave, moves[0]) - changes
            stakes += [Stake(each, moves[0], work.NEW_NAME) for each in sorted(fillers)]
        # A live maker of the file holds up nobody who only adds to it. The person's may be private.
        maker = nesting.maker_of_the_file(weave, changes)
        if not (lines.owner(maker).is_live or work.PERSON in lines.owner(maker).authors):
            stakes.append(Stake(maker, min(changes), ""))
        return [stake for stake in stakes if stake.change in owners]

    return work.choose(owners, authors, is_named, builds_on)


def _join_renames(
    found: Mapping[str, FileLines], choices: dict[str, Choice]
) -> list[tuple[str, str]]:
    """The old names go whenever the new one comes."""
    halves = []
    for path, lines in found.items():
        for rename in lines.renames(found):
            halves.append((rename.source, path))
            if rename.creation in choices[path].changes:
                old = choices[rename.source]
                choices[rename.source] = old.replace(
                    changes=old.changes | {rename.deletion}, left_out=frozenset()
                )
    return halves


def _add(selection: SelectedWork, scope: Scope, lines: FileLines, choice: Choice) -> None:
    guarded, weave = scope.guarded, lines.weave
    name = guarded.checkout.relative(lines.path)
    selection.left_out += [name] * bool(choice.left_out)
    if not choice.changes:
        return
    text = weave.project(choice.changes)
    for each in lines.by_owner(choice.entangled):
        selection.entangled.append(Tie(name, each.owner, [stake.line for stake in each.lines]))
    if text == weave.project(()):
        return
    root, repository = guarded.checkout.root, scope.repository_of(lines.path)
    if f"{repository}/" == f"{root}/{selection.folder}":
        selection.files[name] = scope.work.in_full(lines.path, text)
    else:
        selection.elsewhere[name] = repository
    selection.changes[name] = choice.changes
    if (maker := nesting.maker_of_the_file(weave, choice.changes)) and not choice.entangled:
        selection.fragments.setdefault(lines.owner(maker).name, []).append(name)
    sure = (each for each in _owners(lines, choice.changes) if not each.is_unsure)
    selection.contributors[name] = [each.authors[0] for each in sure]
    selection.included += [Tie(name, owner, ()) for owner in _owners(lines, choice.included)]
    for owner in _owners(lines, weave.built_on_by(choice.changes)):
        if not (owner.is_live or owner.is_unsure):
            selection.outdated.setdefault(owner.name, []).append(name)
    if choice.included:
        for owner in _owners(lines, choice.included & still_showing(weave)):
            selection.showing.setdefault(owner.name, []).append(name)


def _owners(lines: FileLines, changes: Collection[int]) -> list[Owner]:
    return list(
        {lines.author_of(change): lines.owner(change) for change in sorted(changes)}.values()
    )

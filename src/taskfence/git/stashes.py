"""What a stash holds. Its commit can still be read once it has been dropped."""

from __future__ import annotations

from taskfence.core.value import Value
from taskfence.git import operations, reflog, working_tree
from taskfence.git.texts import Texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from taskfence.core.lines.text import Text
    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Git

_MOST_COMMITS = 20


class StashedFile(Value):
    text: Text
    base: Text | None  # In the commit that the stash was made on.


class Stash(Value):
    made_at: int
    made_on: str  # A commit.
    files: dict[str, StashedFile]  # Less those that it deletes.


def paths_since(checkout: Checkout, earlier: Collection[str]) -> set[str]:
    """Those in the stashes that are not among the `earlier`."""
    new = (each for each in reflog.stashes(checkout) if each not in earlier)
    return {path for each in new for path in working_tree.stashed_paths(checkout.git, each)}


def paths_of_the_latest(checkout: Checkout) -> set[str]:
    """Those in the newest stash, and in the autostash of a merge or rebase."""
    latest = filter(None, (*reflog.stashes(checkout)[:1], operations.autostash(checkout)))
    return {path for each in latest for path in working_tree.stashed_paths(checkout.git, each)}


def in_autostash(checkout: Checkout, most_files: int) -> dict[str, StashedFile]:
    commit = operations.autostash(checkout)
    return stash.files if commit and (stash := read(checkout.git, commit, most_files)) else {}


def read(git: Git, commit: str, most_files: int) -> Stash | None:
    """None if it has more files than that."""
    if len(paths := working_tree.stashed_paths(git, commit)) > most_files:
        return None
    facts = git.run("rev-list", "--max-count=1", "--timestamp", "--parents", commit, "--")
    made_at, _, base, _index, *untracked = facts.text.split()
    texts, files = Texts(git), {}
    for each in (base, commit, *untracked):
        texts.fetch([(each, path) for path in paths], each)
    for path in paths:
        versions = (texts.at(each, path, each) for each in (commit, *untracked))
        if text := next(filter(None, versions), None):
            files[path] = StashedFile(text, texts.at(base, path, base))
    return Stash(int(made_at), base, files)


def committed_since(git: Git, stash: Stash, path: str, head: str) -> Iterator[Text | None]:
    """The file as the first commits that changed it have it."""
    from taskfence.git.history import commits_touching

    commits = commits_touching(git, path, head, stash.made_on, stash.made_at)
    texts, first = Texts(git), list(commits)[-_MOST_COMMITS:]
    texts.fetch([(each, path) for each in first], head)
    yield from (texts.at(each, path, head) for each in first)

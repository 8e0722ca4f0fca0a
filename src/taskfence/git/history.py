"""Questions about history: above all, whether one line of it holds another's work."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from taskfence.core import layout
from taskfence.git import objects
from taskfence.git.process import MOST_PATHSPECS, Git

_MOST_COMMITS_TO_SEARCH = 100
_RENAME = re.compile(r"(\S+)@\{\d+\} Branch: renamed refs/heads/(\S+) to ")


class MergeCommit(NamedTuple):
    id: str
    before: str
    brought_in: str
    email: str
    subject: str


def commits_touching(
    git: Git, path: str, tip: str, base: str, since: float
) -> dict[str, list[str]]:
    """Those beyond `base` and that moment, newest first, each with its parents."""
    bounds = ("--first-parent", "--ignore-missing", f"--max-age={int(since)}")
    query = ("--literal-pathspecs", "log", "--format=%H %P", "--no-show-signature", *bounds)
    found = git.run(*query, tip, *([f"^{base}"] if base else []), "--", path)
    return {commit: parents for commit, *parents in map(str.split, found.text.splitlines())}


def is_merged(git: Git, trunk: str, tip: str, built_on: Sequence[str] = ()) -> bool:
    """Whether merging `tip` again would change nothing, which is also true after a squash.

    The commits that it is `built_on` are somebody else's, and do not count.
    """

    def changed_by_merging(commit: str) -> list[str]:
        tree, conflicts = objects.merge_trees(git, as_if_merged(git, commit, built_on), tip)
        return conflicts or objects.changed_paths(git, commit, tree)

    if objects.is_ancestor(git, tip, trunk):
        return True
    paths = changed_by_merging(trunk)
    if not paths:
        return True
    # The paths may have been edited again since the squash, so look for the squash itself.
    search = ("--literal-pathspecs", "rev-list", "--first-parent", "--reverse", f"{tip}..{trunk}")
    commits = git.run(*search, "--", *paths[:MOST_PATHSPECS]).text.split()
    if all(map(changed_by_merging, commits[:_MOST_COMMITS_TO_SEARCH])):
        return False
    return not was_undone(git, objects.merge_base(git, tip, trunk, *built_on), tip, trunk)


def as_if_merged(git: Git, commit: str, others: Sequence[str]) -> str:
    """A commit with the files of `commit`, into which git merges only what follows `others`."""
    if not others:
        return commit
    return objects.write_own_commit(git, f"{commit}^{{tree}}", [commit, *others], "")


def merged(git: Git, commit: str, others: Sequence[str]) -> str:
    """A commit that merges `others` into `commit`, with any conflicts left in its files."""
    for other in others:
        if objects.is_ancestor(git, commit, other):
            commit = other
        else:
            tree, _ = objects.merge_trees(git, commit, other)
            commit = objects.write_own_commit(git, tree, [commit, other], "")
    return commit


def newest_shared(git: Git, tip: str, others: Collection[str]) -> list[str]:
    """The newest commits that `tip` shares with any of `others`."""
    return git.run("merge-base", "--all", tip, *others, ok=(0, 1)).text.split() if others else []


def independent(git: Git, commits: Collection[str]) -> list[str]:
    """The commits that are not an ancestor of another of them."""
    if len(commits) < 2:
        return list(commits)
    return git.run("merge-base", "--independent", *commits).text.split()


def commit_lines(git: Git, tip: str, bases: Sequence[str], *filters: str) -> list[str]:
    """The short id and the subject of each commit of `tip` beyond `bases`."""
    span = (*filters, tip, "--not", *bases, "--")
    listing = git.run("rev-list", "--format=%h %s", "--no-commit-header", *span).text
    return listing.split("\n") if listing else []


def was_undone(git: Git, base: str, work: str, trunk: str) -> bool:
    if not existing_commit(git, base) or not existing_commit(git, work):
        return False
    changed = objects.changed_paths(git, base, work)
    paths = [path for path in changed if not layout.is_inside(path, layout.FOLDER)]
    return all_as_before(git, paths, base, trunk)


def all_as_before(git: Git, paths: list[str], base: str, trunk: str) -> bool:
    return bool(paths) and set(paths).isdisjoint(objects.changed_paths(git, base, trunk))


def existing_commit(git: Git, commit: str) -> str:
    """`commit`, or nothing if this clone lacks it."""
    return commit and objects.commit_id(git, commit)


def first_commit_touching(git: Git, tip: str, path: str) -> str:
    return git.run("rev-list", "--reverse", tip, "--", path).text.partition("\n")[0]


def merges_since(git: Git, tip: str, bases: Sequence[str]) -> list[MergeCommit]:
    """The merges of two parents that were made on the branch itself."""
    flags = ("--first-parent", "--min-parents=2", "--max-parents=2", "--no-commit-header")
    listing = git.run("rev-list", *flags, "--format=%H %P %ae %s", tip, "--not", *bases, "--")
    return [MergeCommit(*row.split(" ", 4)) for row in listing.text.split("\n") if row]


def is_on_first_parents(git: Git, commit: str, trunk: str) -> bool:
    """Whether the branch once stood at its ancestor `commit`, and did not merge it in."""
    since = git.run("rev-list", "--first-parent", "--parents", f"{commit}..{trunk}", "--").text
    return not since or since.rpartition("\n")[2].split()[1:2] == [commit]


def was_committed_to(git: Git, ref: str, since: str) -> bool:
    """Whether this clone has put a commit on the branch that `since` lacks."""
    entries = git.run("log", "-g", "--ignore-missing", "--format=%H %gs", ref, "--").text
    made = re.findall(r"^(\w+) (?:commit|cherry-pick|revert|am)\b", entries, re.MULTILINE)
    return bool(made) and not objects.is_ancestor(git, made[0], since)


def last_moved_by(git: Git, ref: str) -> str:
    return git.run("log", "-g", "-1", "--no-show-signature", "--format=%gs", ref, "--").text


def is_branch_name(git: Git, name: str) -> bool:
    is_reserved = name.startswith("-") or name == "HEAD"
    return not is_reserved and git.holds("check-ref-format", f"refs/heads/{name}")


def renames(git: Git) -> dict[str, str]:
    """What each branch that was renamed in this clone is called now, by its former names."""
    flags = ("-g", "--branches", "--grep-reflog=^Branch: renamed ", "--no-show-signature")
    entries = git.run("log", *flags, "--format=%gD %gs", "--").text
    return {old: now.removeprefix("refs/heads/") for now, old in _RENAME.findall(entries)}


def trailer_values(git: Git, tip: str, key: str, bases: Sequence[str] = ()) -> set[str]:
    """Every value that a commit's message gives for `key`, from `bases` up to `tip`."""
    span = (tip, "--not", *bases, "--")
    lines = git.run("rev-list", "--format=%B", f"--grep=^{key}: ", *span).text.splitlines()
    return {line.removeprefix(f"{key}: ").strip() for line in lines if line.startswith(f"{key}: ")}


def files_at(git: Git, commit: str) -> dict[str, objects.Entry]:
    return objects.list_tree(git, commit, "-r")


def staged_files(git: Git) -> dict[str, objects.Entry]:
    rows = (row.split("\t", 1) for row in git.run("ls-files", "-z", "--stage").fields)
    return {path: objects.Entry(info.split()[0], "", info.split()[1]) for info, path in rows}


def start_branch(git: Git, name: str) -> None:
    """Puts the checkout on a new branch at its HEAD."""
    git.run("switch", "--quiet", "--create", name)

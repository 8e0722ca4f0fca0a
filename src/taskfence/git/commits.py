"""Who made which commits, and what they change."""

from __future__ import annotations

import os

from taskfence.git import objects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from taskfence.git.process import Git


_MOST_TO_SEARCH = "--max-count=500"


def paths_by_email(git: Git, tip: str, bases: Sequence[str]) -> dict[str, set[str]]:
    """What each author changed since `bases`, the newest author first."""
    # A merge's author answers for what git would not have done by itself.
    flags = ("--diff-merges=remerge", "--max-parents=2")
    touched: dict[str, set[str]] = {}
    for email, paths in objects.paths_by_commit(git, "%ae", *flags, tip, "--not", *bases, "--"):
        touched.setdefault(email, set()).update(paths)
    return touched


def paths_of(git: Git, commits: Collection[str]) -> dict[str, list[str]]:
    if not commits:
        return {}
    return dict(objects.paths_by_commit(git, "%H", "--no-walk=unsorted", *commits, "--"))


def paths_since(git: Git, base: str, tip: str = "HEAD") -> set[str]:
    """What the latest commits of `tip` beyond `base` change. Either may have been pruned."""
    found = objects.paths_by_commit(git, "%H", _MOST_TO_SEARCH, *_beyond(base, tip))
    return {path for _, paths in found for path in paths}


def paths_beyond(git: Git, base: str, commits: Collection[str]) -> dict[str, list[str]]:
    """As `paths_of`, for those of them that `base` lacks. Of a merge, what no parent has so."""
    if not commits:
        return {}
    found = objects.paths_by_commit(git, "%H", "-c", _MOST_TO_SEARCH, *_beyond(base, *commits))
    return {commit: paths for commit, paths in found if commit in commits}


def paths_between(git: Git, base: str, tip: str) -> set[str]:
    """What any commit of `tip` beyond `base` changes, even if a later one changes it back."""
    found = objects.paths_by_commit(git, "%H", tip, f"^{base}", "--")
    return {path for _, paths in found for path in paths}


def holding(git: Git, base: str, files: Mapping[str, str]) -> set[str]:
    """The paths that `base`, or a commit made since on any branch, has as these files are."""
    if not files:
        return set()
    blobs = blob_ids(git, list(files.values()))
    flags = ("--raw", "-z", "--format=", "--root", "--no-abbrev", "--no-renames", "-m")
    newer = _beyond(base, "HEAD", "--branches", "--remotes")
    rows = git.run("log", *flags, "--no-show-signature", _MOST_TO_SEARCH, *newer).fields
    versions = {(path, row.split()[3]) for row, path in zip(rows[::2], rows[1::2], strict=True)}
    names = [f"{base}:{path}" for path in files if base and "\n" not in path]
    for name, entry in objects.find_blobs(git, names).items():
        versions.add((name.partition(":")[2], entry.id))
    found = {path for path, blob in zip(files, blobs, strict=True) if (path, blob) in versions}
    # A commit holds a file as git's filters and line endings have made it, which takes its path.
    for path in set(rows[1::2]).intersection(files) - found:
        if (path, git.run("hash-object", f"--path={path}", "--", files[path]).text) in versions:
            found.add(path)
    return found


def blob_ids(git: Git, files: Sequence[str]) -> list[str]:
    """The ids that these files would have. No object is written."""
    request = os.fsencode("".join(f"{file}\n" for file in files))
    query = ("hash-object", "--no-filters", "--stdin-paths")
    return git.run(*query, stdin=request).text.split() if files else []


def objects_since(git: Git, moment: float) -> set[str]:
    """The objects of the commits since `moment` that a ref holds, which `git gc` keeps."""
    query = ("rev-list", "--all", "--objects", "--no-object-names", f"--max-age={int(moment)}")
    return set(git.run(*query).text.split())


def _beyond(base: str, *tips: str) -> tuple[str, ...]:
    return ("--ignore-missing", *tips, *([f"^{base}"] if base else []), "--")


def only_in(git: Git, tip: str, holders: Collection[str]) -> list[str]:
    """The commits of `tip` whose change none of `holders` has, newest first."""
    excluded = "".join(f"^{holder}\n" for holder in holders)
    request = f"{tip}\n{excluded}".encode()
    lacking = git.run("rev-list", _MOST_TO_SEARCH, "--stdin", stdin=request).text.split()
    if not lacking or not holders:
        return lacking
    others = "".join(f"{holder}\n" for holder in holders) + f"^{tip}\n"
    newer = git.run("rev-list", _MOST_TO_SEARCH, "--stdin", stdin=others.encode()).text.split()
    changes = patch_ids(git, [*lacking, *newer]) if newer else {}
    kept = {changes[commit] for commit in newer if commit in changes}
    return [commit for commit in lacking if changes.get(commit) not in kept]


def patch_ids(git: Git, commits: Collection[str]) -> dict[str, str]:
    """What identifies each commit's change, wherever it has been rebased to."""
    request = "".join(f"{commit}\n" for commit in objects.present_commits(git, commits)).encode()
    patches = git.run("diff-tree", "--stdin", "-p", "--root", "--full-index", stdin=request).output
    rows = git.run("patch-id", "--stable", stdin=patches).text.splitlines()
    return {commit: change for change, commit in map(str.split, rows)}


def subject_of(git: Git, commit: str) -> str:
    return git.run("log", "-1", "--no-show-signature", "--format=%s", commit, "--").text


def branch_tips(git: Git) -> dict[str, str]:
    """Each local and remote-tracking branch's commit, by its full ref."""
    row = "--format=%(refname) %(objectname) %(symref)"
    rows = map(
        str.split, git.run("for-each-ref", row, "refs/heads", "refs/remotes").text.split("\n")
    )
    return {fields[0]: fields[1] for fields in rows if len(fields) == 2}


def push_target(git: Git, branch: str) -> tuple[str, str]:
    """The remote and the branch that a bare `git push` on this branch would update."""
    row = "--format=%(push:remotename) %(push)"
    remote, _, ref = git.run("for-each-ref", row, f"refs/heads/{branch}").text.partition(" ")
    remote = remote or "origin"
    return remote, ref.removeprefix(f"refs/remotes/{remote}/") or branch


def last_changes(git: Git, tip: str, folder: str, since: float) -> dict[str, float]:
    """When a branch last changed each file in `folder`, for those that it has changed lately."""
    recent = ("--first-parent", f"--max-age={max(int(since) - 1, 0)}", tip)
    found = objects.paths_by_commit(git, "%ct", *recent, "--", folder)
    return {path: float(when) for when, paths in reversed(found) for path in paths}

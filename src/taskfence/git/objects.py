"""Questions about commits, trees and blobs."""

from __future__ import annotations

import os

from taskfence.errors import TaskfenceError
from taskfence.git.process import GitError, if_few, nul_joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from typing import Literal

    from taskfence.core.hints import Hint
    from taskfence.git.process import Git

# Without these, git hides rename sources, and submodule moves that .gitmodules says to ignore.
NAMES_ONLY = ("-z", "--name-only", "--no-renames", "--ignore-submodules=none")

_OWN_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "taskfence"), ("EMAIL", "taskfence@localhost"))
}


class Entry:
    __slots__ = ("id", "kind", "mode", "size")

    def __init__(self, mode: str, kind: str, id: str, size: str = "0") -> None:
        self.mode = mode
        self.kind = kind
        self.id = id
        self.size = int(size) if size.isdigit() else 0


def commit_id(git: Git, revision: str) -> str:
    """The commit that `revision` names, or nothing."""
    name = f"{revision}^{{commit}}"
    return git.run("rev-parse", "-q", "--verify", "--end-of-options", name, ok=(0, 1)).text


def require_commit(git: Git, revision: str) -> str:
    if commit := commit_id(git, revision):
        return commit
    raise TaskfenceError(f"there is no commit {revision} here.", fetch_advice(git))


def is_shallow(git: Git) -> bool:
    return git.run("rev-parse", "--is-shallow-repository").text == "true"


def fetch_advice(git: Git) -> Hint:
    from taskfence.core.hints import Hint

    if not is_shallow(git):
        return Hint("Check the name, or fetch it", ["git", "fetch"])
    return Hint(
        "This is a shallow clone. Fetch the history of both branches (in GitHub Actions set "
        "fetch-depth: 0, in GitLab CI GIT_DEPTH: 0)",
        ["git", "fetch", "--unshallow", "origin", "+refs/heads/*:refs/remotes/origin/*"],
    )


def empty_tree(git: Git) -> str:
    return git.run("hash-object", "-t", "tree", "--stdin").text


def is_ancestor(git: Git, ancestor: str, descendant: str) -> bool:
    is_same = ancestor == descendant != ""
    return is_same or git.holds("merge-base", "--is-ancestor", ancestor, descendant)


def merge_base(git: Git, first: str, *others: str) -> str:
    return git.run("merge-base", first, *others, ok=(0, 1)).text


def changed_paths(git: Git, old: str, new: str) -> list[str]:
    return git.run("diff-tree", "-r", *NAMES_ONLY, old, new, "--").fields


def changed_entries(git: Git, old: str, new: str) -> dict[str, tuple[Entry | None, Entry | None]]:
    """Each of the `changed_paths`, as it is in the one tree and in the other."""

    def entry(mode: str, id: str) -> Entry | None:
        return Entry(mode, "commit" if mode == "160000" else "blob", id) if int(mode) else None

    flags = ("-z", "--raw", "--no-renames", "--ignore-submodules=none")
    fields = git.run("diff-tree", "-r", *flags, old, new, "--").fields
    rows = (row.removeprefix(":").split() for row in fields[::2])
    return {
        path: (entry(old_mode, old_id), entry(new_mode, new_id))
        for path, (old_mode, new_mode, old_id, new_id, _) in zip(fields[1::2], rows, strict=True)
    }


def list_tree(git: Git, tree: str, *flags: str) -> dict[str, Entry]:
    return _entries(git.run("ls-tree", "-z", "--full-tree", *flags, tree).fields)


def all_entries(git: Git, tree: str, sizes: bool = False) -> dict[str, Entry]:
    """The files at every depth of a tree."""
    return list_tree(git, tree, "-r", *["-l"] * sizes)


def kinds_of_paths(git: Git, tree: str) -> dict[str, Literal["file", "folder"]]:
    """At every depth. A submodule counts as a file."""
    rows = git.run("ls-tree", "-z", "--full-tree", "-r", "-t", tree).fields
    return {row.partition("\t")[2]: "folder" if row.startswith("04") else "file" for row in rows}


def entries_on_the_way(git: Git, tree: str, path: str) -> dict[str, Entry]:
    """The entry at `path`, and those of the folders above it, as far as they exist."""
    return _entries(git.run("ls-tree", "-t", "-z", "--full-tree", tree, path).fields)


def entries_at(git: Git, tree: str, paths: Collection[str]) -> dict[str, Entry]:
    """Those of `paths` that are files in `tree`."""
    few = if_few(paths)
    query = ("--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", tree, "--", *few)
    found = _entries(git.run(*query).fields)
    return {path: found[path] for path in paths if path in found}


def _entries(rows: list[str]) -> dict[str, Entry]:
    return {path: Entry(*info.split()) for info, path in (row.split("\t", 1) for row in rows)}


def write_tree(git: Git, entries: Mapping[str, Entry]) -> str:
    rows = (f"{entry.mode} {entry.kind} {entry.id}\t{name}" for name, entry in entries.items())
    return git.run("mktree", "-z", stdin=nul_joined(rows)).text


def present_commits(git: Git, commits: Collection[str]) -> set[str]:
    if not commits:
        return set()
    found = git.run("rev-list", "--no-walk", "--ignore-missing", "--stdin", stdin=_lines(commits))
    return set(found.text.split())


def find_blobs(git: Git, names: Collection[str]) -> dict[str, Entry]:
    """Those that exist among blobs named by id or as `COMMIT:PATH`. Their mode is not known."""
    if not names:
        return {}
    answers = git.run("cat-file", "--batch-check", stdin=_lines(names)).text.split("\n")
    return {
        name: Entry("", "blob", row[0], row[2])
        for name, row in zip(names, map(str.split, answers), strict=True)
        if row[1] == "blob" and row[-1].isdigit()
    }


def _lines(items: Collection[str]) -> bytes:
    return os.fsencode("".join(f"{item}\n" for item in items))


def object_id(git: Git, name: str) -> str:
    """The id of an object named as `COMMIT:PATH`, or nothing."""
    return git.run("rev-parse", "-q", "--verify", "--end-of-options", name, ok=(0, 1)).text


def read_blobs(git: Git, ids: Collection[str]) -> dict[str, bytes]:
    if not ids:
        return {}
    output = git.run("cat-file", "--batch", "--buffer", stdin=_lines(ids)).output
    blobs, position = {}, 0
    for blob in ids:
        start = output.index(b"\n", position) + 1
        size = output[position:start].split()[-1]
        if not size.isdigit():
            raise GitError(["cat-file"], f"object {blob} is missing")
        blobs[blob] = output[start : start + int(size)]
        position = start + int(size) + 1
    return blobs


def read_filtered(git: Git, files: Collection[tuple[str, str]]) -> dict[tuple[str, str], bytes]:
    """Each is a blob and a path, and is read as git would write it there."""
    odd = {(blob, path) for blob, path in files if path != path.strip() or "\n" in path}
    found = {
        (blob, path): git.run("cat-file", "--filters", f"--path={path}", blob).output
        for blob, path in odd  # No line of a batch can name these.
    }
    if batch := [each for each in files if each not in odd]:
        # Git would give each one's size before the filters, so a random heading parts them.
        heading, request = os.urandom(16).hex(), _lines([" ".join(each) for each in batch])
        output = git.run("cat-file", f"--batch={heading}", "--filters", stdin=request).output
        contents = output.split(f"{heading}\n".encode())[1:]
        if len(contents) != len(batch):
            raise GitError(["cat-file"], "an object is missing")
        found |= {each: content[:-1] for each, content in zip(batch, contents, strict=True)}
    return found


def write_blob(git: Git, content: bytes) -> str:
    return git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content).text


def as_taskfence(git: Git) -> Git:
    """Git with an identity for commits that are nobody's work, which need none configured."""
    return git.with_env(**_OWN_IDENTITY)


def write_commit(git: Git, tree: str, parents: Sequence[str], message: str, *flags: str) -> str:
    parent_flags = [word for parent in parents for word in ("-p", parent)]
    text = message.encode("utf-8", "replace")
    return git.run("commit-tree", *flags, *parent_flags, tree, stdin=text).text


def write_own_commit(git: Git, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit that is nobody's work, and so is not signed."""
    return write_commit(as_taskfence(git), tree, parents, message, "--no-gpg-sign")


def merge_trees(git: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The tree that merging two commits gives, and the paths that conflict."""
    flags = ("--write-tree", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories")
    result = git.run("merge-tree", *flags, ours, theirs, ok=(0, 1))
    if not result.fields:
        raise GitError(["merge-tree"], result.error)
    tree, *conflicts = result.fields
    return tree, [path for path in conflicts if path]


def current_branch(git: Git) -> str:
    return git.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).text.removeprefix("refs/heads/")


def branch_name(ref: str) -> str:
    """`task/api`, from `refs/heads/task/api` or `refs/remotes/origin/task/api`."""
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def paths_by_commit(git: Git, label: str, *log_arguments: str) -> list[tuple[str, list[str]]]:
    """Newest first: each commit's `label`, such as %ae, and the paths that it changes."""
    flags = (f"--format=/{label}", "--no-show-signature", "--root", *NAMES_ONLY)
    commits: list[tuple[str, list[str]]] = []
    for field in git.run("log", *flags, *log_arguments).fields:
        if field.startswith("/"):  # No path does.
            commits.append((field[1:], []))
        elif path := field.removeprefix("\n"):
            commits[-1][1].append(path)
    return commits

"""Making a finished commit a checkout's HEAD, with an index that agrees, and no file touched."""

import os
import subprocess
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from taskfence.core.value import Value
from taskfence.git import commits, lock_files, objects, working_tree
from taskfence.git.checkout import Checkout, head_of
from taskfence.git.objects import Entry
from taskfence.git.process import GitError, clean_environment, if_few, nul_joined
from taskfence.system import storage

_PATIENCE = 10.0  # For a lock that another git holds.
_PAUSE = 0.05
_LONGEST = 120.0
# An entry loses these when it is replaced. Each has its tags in `git ls-files -v`.
_FLAGS = {"--assume-unchanged": "hs", "--skip-worktree": "Ss"}

Changes = Mapping[str, tuple[Entry | None, Entry | None]]  # By path: in the old commit and the new.


class _IndexEntry(Value):
    entry: Entry
    tag: str


def advance(checkout: Checkout, branch: str, old: str, new: str, changes: Changes) -> bool:
    """False, with nothing changed, if HEAD is no longer `branch` at the commit `old`.

    The index goes first, while HEAD is locked. A kill between the two steps then leaves the work
    staged. The other order would leave its reverse staged, for the next commit to take.
    """
    git, deadline = checkout.git, time.monotonic() + _PATIENCE
    reason = f"commit{'' if old else ' (initial)'}: {commits.subject_of(git, new)}"

    def has_moved() -> bool:
        return head_of(checkout) != (branch, old) or working_tree.is_merging(checkout)

    while True:
        try:
            with _moving_head(checkout, old, new, reason) as move:
                if has_moved():
                    return False
                _update_index(checkout, changes, "0" * len(new))
                move.commit()
            _refresh(checkout, changes)
            return True
        except GitError as error:
            if has_moved():
                return False
            if ".lock" not in error.reason:
                raise
            if time.monotonic() > deadline:
                locks = [f"{checkout.git_dir}/{name}.lock" for name in ("index", "HEAD")]
                lock_files.require_absent(
                    [*locks, f"{checkout.common_dir}/refs/heads/{branch}.lock"]
                )
                raise
        time.sleep(_PAUSE)


class _Transaction:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def prepare(self, update: str) -> None:
        self._send("start")
        self._send("prepare", after=f"{update}\n")

    def commit(self) -> None:
        self._send("commit")

    def _send(self, verb: str, after: str = "") -> None:
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        with suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), f"{after}{verb}\n".encode())
        if process.stdout.readline() != f"{verb}: ok\n":
            raise GitError(["update-ref"], process.stderr.read().strip())


@contextmanager
def _moving_head(checkout: Checkout, old: str, new: str, reason: str) -> Iterator[_Transaction]:
    """Git has a session of its own, so that it outlives a kill, and then drops its locks."""
    with subprocess.Popen(
        ["git", "update-ref", "-m", reason, "--stdin"],
        cwd=checkout.root,
        env=clean_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        transaction = _Transaction(process)
        transaction.prepare(f"update HEAD {new} {old or '0' * len(new)}")
        yield transaction


def _update_index(checkout: Checkout, changes: Changes, no_id: str) -> None:
    git, staged = checkout.git, _staged_among(checkout, changes)
    rows = []
    for path, (old, new) in changes.items():
        entry = new or Entry("0", "blob", no_id)
        if new and path in staged:
            entry = _with_staged(checkout, path, old, new, staged[path].entry)
        rows.append(f"{entry.mode} {entry.id}\t{path}")
    # With a timeout it has a session of its own, and so is never killed with the lock in hand.
    git.run("update-index", "-z", "--index-info", stdin=nul_joined(rows), timeout=_LONGEST)
    for flag, tags in _FLAGS.items():
        if flagged := [
            path for path, its in staged.items() if changes[path][1] and its.tag in tags
        ]:
            git.run(
                "update-index", flag, "-z", "--stdin", stdin=nul_joined(flagged), timeout=_LONGEST
            )


def _refresh(checkout: Checkout, paths: Collection[str]) -> None:
    """Plumbing such as `git diff-index` takes a file for changed until git has read it."""
    if present := [path for path in paths if os.path.lexists(f"{checkout.root}/{path}")]:
        alone = ("-c", "core.preloadIndex=false")  # Its threads cost more than they save here.
        add = (*alone, "--literal-pathspecs", "add", "--refresh", "--pathspec-from-file=-")
        checkout.git.attempt(
            *add, "--pathspec-file-nul", stdin=nul_joined(present), timeout=_LONGEST
        )


def _staged_among(checkout: Checkout, paths: Collection[str]) -> dict[str, _IndexEntry]:
    wanted, found = set(paths), {}
    listing = ("--literal-pathspecs", "ls-files", "--stage", "-v", "-z", "--", *if_few(paths))
    for row in checkout.git.run(*listing).fields:
        info, _, path = row.partition("\t")
        if path in wanted and info.endswith(" 0"):
            tag, mode, blob, _ = info.split()
            found[path] = _IndexEntry(Entry(mode, "blob", blob), tag)
    return found


def _with_staged(
    checkout: Checkout, path: str, old: Entry | None, new: Entry, staged: Entry
) -> Entry:
    """The committed file, with what else was staged in it."""
    mode = staged.mode if old and old.mode == new.mode else new.mode
    entries = list(filter(None, (old, new, staged)))
    if not all(entry.mode.startswith("100") for entry in entries):
        return new
    if staged.id in (new.id, old and old.id):
        return Entry(mode, "blob", new.id)
    if old and old.id == new.id:
        return Entry(mode, "blob", staged.id)
    from taskfence.core.reapplying import still_staged
    from taskfence.git import three_way

    blobs = objects.read_blobs(checkout.git, {entry.id for entry in entries})
    on_disk = storage.read(f"{checkout.root}/{path}") or b""
    if three_way.is_binary(on_disk, *blobs.values()):
        return new
    text = still_staged(blobs[old.id] if old else b"", blobs[new.id], blobs[staged.id], on_disk)
    return Entry(mode, "blob", objects.write_blob(checkout.git, text))

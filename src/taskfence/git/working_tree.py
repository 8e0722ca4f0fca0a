"""Questions about a checkout's index and files."""

from __future__ import annotations

import os

from taskfence.core.layout import is_draft
from taskfence.git.checkout import checkout_at, checkouts_around
from taskfence.git.listing import STATUS, Listing, Status, parse_status
from taskfence.git.objects import NAMES_ONLY, commit_id, empty_tree
from taskfence.git.process import Git, GitError, if_few, nul_joined
from taskfence.system import storage
from taskfence.system.paths import folded, ignores_case, resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from taskfence.git.checkout import Checkout
    from taskfence.git.stopped_merge import StoppedMerge

UNTRACKED = "??"
_UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")

_LISTING_SECONDS = 2
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or am",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


def staged_paths(git: Git, against: str = "HEAD") -> list[str]:
    args = ("diff-index", "--cached", *NAMES_ONLY, "--ita-invisible-in-index")
    result = git.attempt(*args, against, "--")
    if result.code == 0:
        return result.fields
    if commit_id(git, against):
        raise GitError(args, result.error)
    return git.run(*args, empty_tree(git), "--").fields


def dirty_paths(
    git: Git,
    pathspecs: Sequence[str] = (),
    *flags: str,
    untracked: bool = True,
    ignored: bool = False,
) -> dict[str, str]:
    """Each uncommitted path, from the root, with git's two status letters: index, then file."""
    more = ("--untracked-files=no",) if not untracked else ("--ignored",) if ignored else ()
    # For a part of the files, git's threads cost more than they save.
    threads = ("-c", "core.preloadIndex=false") if pathspecs else ()
    return parse_status(git.run(*threads, *STATUS, *flags, *more, "--", *pathspecs).output)


def uncommitted_among(files: Iterable[str]) -> set[str]:
    """Of these absolute paths. Each is asked of its own repository, which may be a submodule."""
    by_folder: dict[str, str] = {}
    by_root: dict[str, list[str]] = {}

    def root_of(folder: str) -> str:
        if folder not in by_folder:
            is_top = not folder or checkout_at(folder)
            by_folder[folder] = folder if is_top else root_of(folder.rpartition("/")[0])
        return by_folder[folder]

    for file in files:
        by_root.setdefault(root_of(file.rpartition("/")[0]), []).append(file)
    found: set[str] = set()
    for root, group in by_root.items():
        if root:
            names = _uncommitted_in(root, [file[len(root) + 1 :] for file in group])
            found.update(f"{root}/{name}" for name in names)
    return found


def _uncommitted_in(root: str, names: Sequence[str]) -> list[str]:
    """The index may spell a file unlike its folder, and git's answer is in the index's spelling."""
    magic, key = ("literal,icase", folded) if ignores_case(f"{root}/.git") else ("literal", str)
    pathspecs = [f":({magic}){name}" for name in if_few(names)]
    dirty = set(map(key, dirty_paths(Git(root), pathspecs)))
    if not dirty.issuperset(map(key, names)):
        dirty.update(map(key, hidden_edits(Git(root), root, pathspecs)))
    return [name for name in names if key(name) in dirty]


def is_committed(file: str) -> bool:
    """Whether git has this file as it is."""
    checkout = next(checkouts_around(os.path.dirname(file)), None)
    if checkout is None or storage.is_folder(file):
        return False
    return not dirty_paths(checkout.git, [f":(literal){checkout.relative(file)}"], ignored=True)


def uncommitted_of(checkout: Checkout, names: Iterable[str]) -> list[str]:
    found = uncommitted_among(f"{checkout.root}/{name}" for name in names)
    return sorted(map(checkout.relative, found))


def uncommitted_files(checkout: Checkout, dirty: dict[str, str]) -> set[str]:
    """Absolute, from git's listing, and with the files of a submodule in place of its folder.

    Drafts are left out, and what is still as a stopped merge left it.
    """
    inner = _repositories_among(checkout.root, dirty)
    merge = stopped_merge(checkout, dirty)
    left_out = inner.keys() | (merge.untouched if merge else ())
    paths = {f"{checkout.root}/{n}" for n in dirty if n not in left_out and not is_draft(n)}
    for each in inner.values():
        if not each.name:
            paths |= uncommitted_files(each, dirty_paths(each.git))
    return paths


def with_submodules(root: str, dirty: dict[str, str]) -> dict[str, str]:
    """Adds what is uncommitted inside the repositories that `dirty` lists as one path each."""
    found = dict(dirty)
    for name, inner in _repositories_among(root, dirty).items():
        if not inner.name:  # A worktree is a checkout in its own right.
            inside = with_submodules(inner.root, dirty_paths(inner.git))
            found |= {f"{name}/{path}": code for path, code in inside.items()}
    return found


def _repositories_among(root: str, dirty: dict[str, str]) -> dict[str, Checkout]:
    folders = dirty.folders if isinstance(dirty, Status) else dirty
    names = (name for name, code in dirty.items() if code != UNTRACKED or name in folders)
    present = (name for name in names if storage.is_folder(f"{root}/{name}"))
    return {name: inner for name in present if (inner := checkout_at(f"{root}/{name}"))}


def lost_by_reset(
    git: Git, root: str, pathspecs: Sequence[str], untracked: bool, recurse: bool
) -> dict[str, str]:
    """As `dirty_paths`. What is inside a submodule counts only for a command that goes there."""
    shown = f"--ignore-submodules={'none' if recurse else 'all'}"
    dirty = dirty_paths(git, pathspecs, shown, untracked=untracked)
    dirty |= dict.fromkeys(hidden_edits(git, root, pathspecs or [":/"]), " M")
    found = with_submodules(root, dirty) if recurse else dirty
    return {
        path: code
        for path, code in found.items()
        if (untracked or code != UNTRACKED) and not _holds_a_repository(f"{root}/{path}")
    }


def _holds_a_repository(path: str) -> bool:
    return os.path.exists(f"{path}/.git") and storage.is_folder(path)


def conflicted(dirty: dict[str, str]) -> set[str]:
    return {path for path, code in dirty.items() if code in _UNMERGED}


def stopped_merge(checkout: Checkout, dirty: dict[str, str] | None = None) -> StoppedMerge | None:
    """`dirty` spares a question to git, if the caller has just listed the checkout."""
    if not is_merging(checkout):
        return None
    from taskfence.git.stopped_merge import StoppedMerge

    dirty = dirty_paths(checkout.git, untracked=False) if dirty is None else dirty
    staged = {path for path, code in dirty.items() if not is_unstaged(code)}
    return StoppedMerge(checkout, staged, conflicted(dirty))


def has_files_of(git: Git, revision: str) -> bool:
    """Whether HEAD has the same files, so that a switch there changes none."""
    return _tree_of(git, revision) == _tree_of(git, "HEAD") != ""


def is_staged(code: str) -> bool:
    """Whether status letters say that the index is not as HEAD has it."""
    return code[0] not in " ?"


def is_unstaged(code: str) -> bool:
    """Whether status letters say that the file is not as the index has it."""
    return code[1] != " "


def untracked_paths(git: Git, pathspecs: Sequence[str], in_folders: bool) -> list[str]:
    """Without `in_folders`, an untracked folder is listed in place of its files.

    A status would not do: there a file is also deleted, once it has been taken out of the index.
    """
    whole = () if in_folders else ("--directory", "--no-empty-directory")
    return _others(git, *whole, "--", *(pathspecs or [":/"]))


def ignored_paths(git: Git) -> list[str]:
    """A folder that holds nothing else is listed, and what is in it may or may not be."""
    flags = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [path.rstrip("/") for path in git.run("ls-files", *flags).fields]


def untracked_except(git: Git, patterns: Sequence[str]) -> set[str]:
    """From the root: the untracked files that git would show if it ignored these patterns too."""
    return set(_others(git, *(f"--exclude={each}" for each in patterns), "--", ":/"))


def _others(git: Git, *arguments: str) -> list[str]:
    listing = git.run("ls-files", "-z", "--others", "--exclude-standard", "--full-name", *arguments)
    return [path.rstrip("/") for path in listing.fields]


def all_dirty_paths(checkout: Checkout) -> dict[str, str]:
    """`dirty_paths` of a whole checkout, in the quickest way for its size."""
    return Listing(checkout).paths()


def flagged_files(git: Git, pathspecs: Sequence[str] = ()) -> dict[str, str]:
    """The blob of each file that is assume-unchanged or skip-worktree, which `status` omits."""
    tagged = ("ls-files", "-z", "-v", "--full-name")
    listing = git.run(*tagged, "--", *pathspecs).output  # Without blobs it takes half as long.
    if listing.count(b"\0") == (b"\0" + listing).count(b"\0H "):  # None is flagged.
        return {}
    rows = (row.partition("\t") for row in git.run(*tagged, "--stage", "--", *pathspecs).fields)
    return {path: info.split()[2] for info, _, path in rows if info[0] not in "HM"}


def hidden_edits(git: Git, root: str, pathspecs: Sequence[str]) -> list[str]:
    """The flagged files that are there, and differ from the index."""
    flagged = flagged_files(git, pathspecs)
    names = [name for name in flagged if "\n" not in name and os.path.isfile(f"{root}/{name}")]
    if not names:
        return []
    request = os.fsencode("".join(f"{name}\n" for name in names))
    blobs = Git(root).run("hash-object", "--stdin-paths", stdin=request).text.split()
    return [name for name, blob in zip(names, blobs, strict=True) if blob != flagged[name]]


def differing_from(git: Git, revision: str, pathspecs: Sequence[str]) -> list[str]:
    """The files that are not as `revision` has them; none if there is no such revision."""
    if not (tree := _tree_of(git, revision)):
        return []
    return git.run("diff", *NAMES_ONLY, "--no-relative", tree, "--", *pathspecs).fields


def committed_paths(git: Git, pathspecs: Sequence[str]) -> list[str]:
    """The files of HEAD that match; none before the first commit."""
    if not (tree := _tree_of(git, "HEAD")):
        return []
    return git.run("diff-tree", "-r", *NAMES_ONLY, empty_tree(git), tree, "--", *pathspecs).fields


def _tree_of(git: Git, revision: str) -> str:
    query = ("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    return git.run(*query, ok=(0, 1)).text


def stashed_paths(git: Git, commit: str) -> list[str]:
    """Git refuses to show both kinds at once if a file is of both, as after `git rm --cached`."""
    kinds = ("--no-include-untracked", "--only-untracked")
    shown = (git.run("stash", "show", *NAMES_ONLY, kind, commit).fields for kind in kinds)
    return sorted(set().union(*shown))


def files_below(git: Git, folder: str) -> list[str]:
    """The files in `folder` that are tracked or could be."""
    flags = ("-z", "--cached", "--others", "--exclude-standard")
    listing = git.run("--literal-pathspecs", "ls-files", *flags, "--", folder or ".")
    return [path.rstrip("/") for path in listing.fields]


def tracked_in_any_case(git: Git, names: Collection[str], commit: str = "") -> list[str]:
    """These files as the index spells them, and as `commit` does. Others may be among them."""
    flags = ["-z", *([f"--with-tree={commit}"] if commit else [])]
    pathspecs = (f":(icase,literal){name}" for name in if_few(names))
    return git.run("ls-files", *flags, "--", *pathspecs).fields if names else []


def listed_by(folder: str, args: Sequence[str]) -> list[str] | None:
    """What a reading command prints, split at each NUL, or None if it fails or takes long."""
    settings = ("-c", "color.ui=false", "-c", "color.grep=false")
    try:
        printed = Git(folder).run(*settings, *args, ok=(0, 1), timeout=_LISTING_SECONDS).text
    except GitError:
        return None
    return list(filter(None, printed.split("\0")))


def checkout_on(checkout: Checkout, commit: str) -> Checkout | None:
    """The checkout whose HEAD is `commit`: this one, or else another of its repository."""
    fields = checkout.git.run("worktree", "list", "--porcelain", "-z").fields
    roots = [
        resolved(fields[at - 1].removeprefix("worktree "))
        for at, field in enumerate(fields)
        if field == f"HEAD {commit}"
    ]
    return checkout if checkout.root in roots else next(filter(None, map(checkout_at, roots)), None)


def ignored_among(checkout: Checkout, paths: Collection[str]) -> set[str]:
    """Those of `paths` that are untracked and ignored. A tracked file is never ignored."""
    # Git would refuse the whole question for one path behind a symlink.
    folders = {path.rpartition("/")[0] for path in paths}
    plain = {folder for folder in folders if _is_behind_no_link(checkout.root, folder)}
    askable = [path for path in paths if path.rpartition("/")[0] in plain]
    if not askable:
        return set()
    request = nul_joined(f"./{path}" for path in askable)
    answer = checkout.git.run(
        "check-ignore", "-z", "--stdin", "--no-index", stdin=request, ok=(0, 1)
    )
    ignored = {path[2:] for path in answer.fields}
    if ignored:
        tracked = checkout.git.run("--literal-pathspecs", "ls-files", "-z", "--", *if_few(ignored))
        ignored -= set(tracked.fields)
    return ignored


def _is_behind_no_link(root: str, folder: str) -> bool:
    while folder and not os.path.islink(f"{root}/{folder}"):
        folder = folder.rpartition("/")[0]
    return not folder


def operation_in_progress(checkout: Checkout) -> str:
    present = storage.names_in(checkout.git_dir)
    return next((name for marker, name in _OPERATIONS.items() if marker in present), "")


def is_merging(checkout: Checkout) -> bool:
    """Whether a merge has stopped halfway, be it a step of a rebase or a cherry-pick."""
    return operation_in_progress(checkout) not in ("", "bisect")

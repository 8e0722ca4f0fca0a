"""What is in force: the integration branch's tip, its contracts, and the ledger."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.core.errors import TaskfenceError
from taskfence.core.text import command, step
from taskfence.repo import storage
from taskfence.repo.snapshot import observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.repo.checkout import Checkout

LEDGER_REF = "refs/taskfence/ledger"
_ORIGIN_HEAD = "refs/remotes/origin/HEAD"
_SETTINGS = r"^(taskfence\.(branch|clone)|core\.ignorecase|branch\..*\.remote|remote\..*\.url)$"


class Sources:
    """Contracts come from the tree `contracts_tree`, or else from the folder `working_root`.

    Each witness is taken before the thing it stands for is read, so a change made in between
    leaves the snapshot stale and never wrong.
    """

    def __init__(self, checkout: Checkout, base: str = "") -> None:
        """With `base`, that commit's contracts serve in place of the integration tip's."""
        self._checkout = checkout
        self.witnesses: dict[str, tuple[bool, object]] = {}
        self.branch = self.trunk = self.contracts_tree = self.working_root = ""
        self.trunk_tips: tuple[str, ...] = ()
        self._watch_git("config", "packed-refs", by_content=False)
        self._watch_git("reftable/tables.list", LEDGER_REF, _ORIGIN_HEAD)
        self._config = self._read_config()
        self.clone = self._config.get("taskfence.clone", "")
        ignore_case = self._config.get("core.ignorecase", "false").lower()
        self.fold_case = ignore_case not in ("false", "no", "off", "0")
        self.ledger = self._resolve(LEDGER_REF).get(LEDGER_REF, "")
        if base and (tree := self._contracts_at(base)):
            self.trunk, self.trunk_tips, self.contracts_tree = base, (base,), tree
            self.branch = self._candidate_branches()[0]
            return
        self._find_trunk()
        if not self.contracts_tree:
            self._find_working_contracts()

    @property
    def has_project(self) -> bool:
        return bool(self.contracts_tree or self.working_root)

    def working_files(self) -> list[str]:
        folders = (layout.TASKS_FOLDER, layout.DONE_FOLDER, layout.SKILLS_FOLDER)
        self._watch_working(*folders)
        paths = [
            f"{folder}/{name}"
            for folder in folders
            for name in storage.names_in(f"{self.working_root}/{folder}")
        ]
        self._watch_working(*paths)
        return [layout.PROJECT_FILE, *paths]

    def _read_config(self) -> dict[str, str]:
        found = self._checkout.git.run(
            "config", "--local", "-z", "--get-regexp", _SETTINGS, ok=(0, 1)
        )
        return dict(entry.partition("\n")[::2] for entry in found.fields)

    def _candidate_branches(self) -> list[str]:
        if configured := self._config.get("taskfence.branch"):
            return [configured]
        is_bare = self._checkout.root == self._checkout.git_dir
        default = self._checkout.git.attempt(
            "symbolic-ref", "-q", "HEAD" if is_bare else _ORIGIN_HEAD
        ).text
        named = default.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")
        return [named, "main", "master"] if named else ["main", "master"]

    def _find_trunk(self) -> None:
        candidates = self._candidate_branches()
        self.branch = candidates[0]
        for branch in candidates:
            tips = self._tips_of(branch)
            tree = self._contracts_at(tips[0]) if tips else ""
            if tree or (tips and not self.trunk):
                self.branch, self.trunk, self.trunk_tips = branch, tips[0], tips
            if tree:
                self.contracts_tree = tree
                return
        if not self.trunk and "taskfence.branch" in self._config:
            self._require_unborn()

    def _tips_of(self, branch: str) -> tuple[str, ...]:
        """The branch and its remote-tracking twin, the one in force first."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/{self._remote_of(branch)}/{branch}")
        self._watch_git(*refs)
        found = self._resolve(*refs)
        tips = tuple(dict.fromkeys(found[ref] for ref in refs if ref in found))
        local_is_behind = len(tips) == 2 and self._checkout.git.holds(
            "merge-base", "--is-ancestor", *tips
        )
        return tips[::-1] if local_is_behind else tips

    def _remote_of(self, branch: str) -> str:
        remotes = [
            key[len("remote.") : -len(".url")] for key in self._config if key.endswith(".url")
        ]
        usual = remotes[0] if len(remotes) == 1 else "origin"
        return self._config.get(f"branch.{branch}.remote", usual)

    def _resolve(self, *refs: str) -> dict[str, str]:
        listing = self._checkout.git.run("for-each-ref", "--format=%(refname) %(objectname)", *refs)
        found = dict(line.partition(" ")[::2] for line in listing.text.splitlines())
        for ref in refs:
            # Git skips a damaged ref with a warning. Absent and unreadable are not the same.
            if ref not in found and ref in listing.error:
                raise TaskfenceError(
                    f"{ref} is damaged: {listing.error}",
                    f"Its earlier values are in {self._checkout.common_dir}/logs/{ref}. Delete "
                    f"the ref's file, then put the last one back with: git update-ref {ref} ID",
                )
        return found

    def _contracts_at(self, commit: str) -> str:
        listing = self._checkout.git.run(
            "ls-tree", "-t", "-z", "--full-tree", commit, layout.PROJECT_FILE
        )
        ids = {
            path: info.split()[2] for info, path in (row.split("\t", 1) for row in listing.fields)
        }
        return ids[layout.FOLDER] if layout.PROJECT_FILE in ids else ""

    def _require_unborn(self) -> None:
        """A branch may be absent only while the repository has no commit."""
        git = self._checkout.git
        if other := git.run(
            "for-each-ref", "--count=1", "--format=%(refname:short)", "refs/heads"
        ).text:
            raise TaskfenceError(
                f"the integration branch {self.branch} does not exist.",
                step(
                    "Fetch or restore it, or name the right one",
                    command("git", "config", "taskfence.branch", other),
                ),
            )
        self._watch_git("refs/heads", by_content=False)

    def _find_working_contracts(self) -> None:
        for root in dict.fromkeys((self._checkout.main_root, self._checkout.root)):
            path = f"{root}/{layout.PROJECT_FILE}"
            self.witnesses[path] = observe(path, by_content=False)
            if os.path.lexists(path):
                self.working_root = root
                return

    def _watch_git(self, *names: str, by_content: bool = True) -> None:
        for path in (f"{self._checkout.common_dir}/{name}" for name in names):
            self.witnesses.setdefault(path, observe(path, by_content))

    def _watch_working(self, *names: str) -> None:
        for path in (f"{self.working_root}/{name}" for name in names):
            self.witnesses.setdefault(path, observe(path, by_content=False))

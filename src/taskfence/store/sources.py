"""What is in force: the integration branch's tip, its contracts, and the ledger."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.errors import TaskfenceError
from taskfence.git import objects, refs
from taskfence.store import code_key, standing
from taskfence.system import storage
from taskfence.system.witnesses import Witnesses, observe, unchanged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

LEDGER_REF = "refs/taskfence/ledger"
SPARE = "spare"  # Among the local files: a root that holds a copy of uncommitted contracts.
LOCAL_KEY = "taskfence.local"
_FOUND = "in-force"
_ORIGIN_HEAD = "refs/remotes/origin/HEAD"
_SETTINGS = r"^((merge\.)?taskfence\..*|core\.ignorecase|branch\..*\.remote|remote\..*\.url)$"


class Sources:
    """Contracts come from the tree `contracts_tree`, or else from the folder `working_root`.
    A clone that `runs_on_defaults` has neither, and no ledger.

    Each witness is taken before the thing it stands for is read, so a change made in between
    leaves the cache stale and never wrong.
    """

    def __init__(self, checkout: Checkout, base: str = "", trusts: bool = False) -> None:
        """With `base`, that commit's contracts serve in place of the integration tip's. With that
        or `trusts`, the user has asked for the contracts, whatever the clone's standing."""
        self._checkout = checkout
        self._git = checkout.git
        self.witnesses: Witnesses = {}
        self.branch = self.trunk = self.contracts_tree = self.working_root = self.ledger = ""
        self.trunk_tips: tuple[str, ...] = ()
        self.config: dict[str, str] = {}
        for path in standing.deciding_files(checkout):
            self.witnesses[path] = observe(path, by_content=False)
        self._standing = standing.CONTRACTS if base or trusts else standing.standing_of(checkout)
        if base or not self._recall():
            self._ask_git(base)
        self.clone = self.config.get("taskfence.clone", "")
        ignore_case = self.config.get("core.ignorecase", "false").lower()
        self.fold_case = ignore_case not in ("false", "no", "off", "0")

    def remember(self) -> None:
        """Spares later readers the questions to git, unless the contracts are uncommitted."""
        if not self.working_root:
            found = (self.config, self.branch, self.trunk_tips, self.contracts_tree, self.ledger)
            code_key.remember(self._checkout, _FOUND, (self._place, self.witnesses, found))

    @property
    def has_project(self) -> bool:
        return bool(self.contracts_tree or self.working_root) or self.runs_on_defaults

    @property
    def runs_on_defaults(self) -> bool:
        return self._standing == standing.DEFAULTS

    @property
    def is_local(self) -> bool:
        """Whether the project is this clone's alone, and must stay out of commits."""
        return self.config.get(LOCAL_KEY) == "true" and not self.contracts_tree

    @property
    def is_spare(self) -> bool:
        """Whether the contracts have vanished from the checkout, and their copy serves."""
        return self.working_root == self._checkout.local(SPARE)

    def inputs(self, reads_history: bool) -> tuple[object, ...]:
        """All that a board depends on, if its contracts are committed."""
        history = self.trunk if reads_history else ""
        return self.contracts_tree, self.ledger, self.clone, self.fold_case, history, self._standing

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

    @property
    def _place(self) -> tuple[str, bool, str]:
        return self._checkout.common_dir, self._checkout.is_bare, self._standing

    @property
    def _heeds_contracts(self) -> bool:
        return self._standing == standing.CONTRACTS

    def _recall(self) -> bool:
        """Whether what was found before still holds. Only the ledger may have moved since."""
        if not (remembered := code_key.recall(self._checkout, _FOUND)):
            return False
        place, witnesses, found = remembered
        ledger_file = f"{self._checkout.common_dir}/{LEDGER_REF}"
        ledger_was = witnesses.pop(ledger_file, None)
        if place != self._place or not unchanged(witnesses):
            return False
        self.config, self.branch, self.trunk_tips, self.contracts_tree, self.ledger = found
        self.witnesses, self.trunk = witnesses, "".join(self.trunk_tips[:1])
        self._watch_git(LEDGER_REF)
        if self.witnesses[ledger_file] != ledger_was:
            self._find_ledger()
        return True

    def _ask_git(self, base: str) -> None:
        self._watch_git("config", "packed-refs", by_content=False)
        self._watch_git("reftable/tables.list", LEDGER_REF, self._default_pointer)
        self.config = self._git.settings(_SETTINGS, local=True)
        self._find_ledger()
        if base and (tree := self._contracts_at(base)):
            self.trunk, self.trunk_tips, self.contracts_tree = base, (base,), tree
            self.branch = self._candidate_branches()[0]
            return
        self._find_trunk()
        if self._heeds_contracts and not self.contracts_tree:
            self._find_working_contracts()

    def _find_ledger(self) -> None:
        if self._heeds_contracts:
            self.ledger = refs.values(self._git, LEDGER_REF).get(LEDGER_REF, "")

    @property
    def _default_pointer(self) -> str:
        return "HEAD" if self._checkout.is_bare else _ORIGIN_HEAD

    def _candidate_branches(self) -> list[str]:
        if configured := self.config.get("taskfence.branch"):
            return [configured]
        default = refs.symbolic_target(self._git, self._default_pointer)
        named = default.removeprefix("refs/remotes/origin/").removeprefix("refs/heads/")
        return list(filter(None, (named, "main", "master", self._last_resort())))

    def _last_resort(self) -> str:
        """With no `init` to name the branch, that of the main checkout serves."""
        if not self.runs_on_defaults:
            return ""
        self._watch_git("HEAD")
        head = refs.symbolic_target(self._git, "main-worktree/HEAD")
        return head.removeprefix("refs/heads/")

    def _find_trunk(self) -> None:
        """The first candidate that holds a project, or else the first that exists."""
        candidates = self._candidate_branches()
        self.branch = candidates[0]
        for branch in candidates:
            if not (tips := self._tips_of(branch)):
                continue
            tips, self.contracts_tree = self._with_contracts(tips)
            if self.contracts_tree or not self.trunk:
                self.branch, self.trunk, self.trunk_tips = branch, tips[0], tips
            if self.contracts_tree or not self._heeds_contracts:
                return
        if not self.trunk and self.config.get("taskfence.branch"):
            self._require_unborn()

    def _tips_of(self, branch: str) -> tuple[str, ...]:
        """The branch and its remote-tracking twin, the one in force first."""
        twins = (f"refs/heads/{branch}", f"refs/remotes/{self._remote_of(branch)}/{branch}")
        self._watch_git(*twins)
        found = refs.values(self._git, *twins)
        tips = tuple(dict.fromkeys(found[ref] for ref in twins if ref in found))
        local_is_behind = len(tips) == 2 and objects.is_ancestor(self._git, *tips)
        return tips[::-1] if local_is_behind else tips

    def _with_contracts(self, tips: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
        """A local branch that diverged before the project began gives way to its twin."""
        tree = self._contracts_at(tips[0])
        if tree or len(tips) == 1 or objects.is_ancestor(self._git, tips[1], tips[0]):
            return tips, tree
        tree = self._contracts_at(tips[1])
        return (tips[::-1] if tree else tips), tree

    def _remote_of(self, branch: str) -> str:
        urls = (key for key in self.config if key.endswith(".url"))
        remotes = [key.removeprefix("remote.").removesuffix(".url") for key in urls]
        usual = remotes[0] if len(remotes) == 1 else "origin"
        return self.config.get(f"branch.{branch}.remote", usual)

    def _contracts_at(self, commit: str) -> str:
        """The tree of the commit's `.taskfence` folder, if that holds a project."""
        if not self._heeds_contracts:
            return ""
        entries = objects.entries_on_the_way(self._git, commit, layout.PROJECT_FILE)
        return entries[layout.FOLDER].id if layout.PROJECT_FILE in entries else ""

    def _require_unborn(self) -> None:
        """A branch may be absent only while the repository has no commit."""
        if others := refs.branches(self._git, refs.HEADS):
            from taskfence.core.hints import Hint

            rename = ["git", "config", "taskfence.branch", others[0]]
            raise TaskfenceError(
                f"the integration branch {self.branch} does not exist.",
                Hint("Fetch or restore it, or name the right one", rename),
            )
        self._watch_git("refs/heads", by_content=False)

    def _find_working_contracts(self) -> None:
        checkout = self._checkout
        for root in dict.fromkeys((checkout.main_root, checkout.root, checkout.local(SPARE))):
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

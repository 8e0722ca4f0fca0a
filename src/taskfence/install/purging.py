"""`uninstall --purge`: what it would remove, and removing it."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from taskfence.core import layout
from taskfence.core.reasons.setup import LastCopy
from taskfence.git import config, hook_files, refs
from taskfence.git.checkout import Checkout
from taskfence.store import installation, user_files
from taskfence.store.saves import catalog, copies, outside
from taskfence.store.sources import LEDGER_REF, LOCAL_KEY, Sources


@dataclass(frozen=True)
class Purge:
    """`own_project` is the folder of contracts that `init --local` made, if there is one."""

    checkout: Checkout
    saves: int
    last_copies: tuple[LastCopy, ...]
    own_project: Path | None

    @classmethod
    def of(cls, home: Checkout) -> "Purge":
        saves = catalog.that_git_lacks(home, catalog.read(home))
        folder = Path(home.root, layout.FOLDER)
        is_own = (
            config.is_true(home.git, LOCAL_KEY)
            and folder.is_dir()
            and not hook_files.is_tracked(home.git, layout.FOLDER)
        )
        return cls(home, len(saves), _last_copies(home, saves), folder if is_own else None)

    def carry_out(self) -> list[str]:
        """Returns what to say of things that went, or stayed."""
        checkout, remarks = self.checkout, []
        ledger = refs.values(checkout.git, LEDGER_REF).get(LEDGER_REF)
        if self.own_project:
            shutil.rmtree(self.own_project)
            remarks.append(f"Removed {self.own_project}, which was this clone's alone.")
            if ledger:
                refs.move(checkout.git, LEDGER_REF, ledger, "", "uninstall --purge")
                remarks.append(f"Removed the ledger of its claims, which was at {ledger}.")
        elif ledger:
            remarks.append(f"The contracts and {LEDGER_REF} stay: they are the project's.")
        user_files.unexclude(checkout, f"{layout.FOLDER}/")
        if not checkout.linked_worktrees():
            user_files.unexclude_all(checkout)
        config.remove_local_section(checkout.git, "taskfence")
        remarks += filter(None, [outside.out_of_reach(checkout)])
        for store in outside.of(checkout):
            shutil.rmtree(store.folder)
        remarks += self._remove_local_files()
        has_rules = not self.own_project or Sources(checkout).has_project
        if not (has_rules or installation.is_global()):  # Then no hook needs keeping out.
            Path(checkout.common_dir, installation.OFF).unlink()
        return remarks

    def _remove_local_files(self) -> list[str]:
        """Other users' saves stay, since this user cannot see what they hold."""
        local = Path(self.checkout.local(""))
        others = set(local.glob("saves/*")) - {Path(copies.Saves(self.checkout).folder)}
        kept = {*others, *(each.parent for each in others)}
        for path in {*local.glob("*"), *local.glob("saves/*")} - kept:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        user_files.remove_if_empty(local)
        for linked in self.checkout.linked_worktrees():
            shutil.rmtree(Path(linked.git_dir, "taskfence"), ignore_errors=True)
        return [f"Another user's saves stay in {folder}." for folder in sorted(others)]


def _last_copies(checkout: Checkout, saves: list[catalog.Save]) -> tuple[LastCopy, ...]:
    """What each author last left in each file, where neither the disk nor a commit has it."""
    newest = {(save.file, save.author): save for save in reversed(saves)}.values()
    gone = [save for save in newest if save.has_copy and not _is_on_disk(checkout, save)]
    return tuple(
        LastCopy(save.id, os.path.relpath(save.file, checkout.root))
        for save in catalog.that_no_commit_has(checkout, gone)
    )


def _is_on_disk(home: Checkout, save: catalog.Save) -> bool:
    """A worktree's file may have been a copy of the main checkout's."""
    places = {save.file, f"{home.root}/{save.path}"}
    versions = (catalog.version_in(file, save.is_ignored) for file in places)
    return any(version and version.copy == save.copy for version in versions)

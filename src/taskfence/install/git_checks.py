"""Does git run the guard?"""

import os
from collections.abc import Iterator
from pathlib import Path

from taskfence.git.checkout import Checkout
from taskfence.install import git_hooks, hooks_forwarded, hooks_in_place, launcher, shims
from taskfence.install.doctor_report import Check, init_command
from taskfence.install.rehearsal import Rehearsal


def check_git_hooks(checkout: Checkout, rehearsal: Rehearsal) -> Iterator[Check]:
    if not launcher.path(checkout).is_file():
        yield Check("launcher", "problem", f"{launcher.path(checkout)} is missing.", init_command())
    folder = git_hooks.active_folder(checkout)
    in_place = folder == hooks_in_place.folder(checkout)
    if not in_place and folder != hooks_forwarded.folder(checkout):
        yield _elsewhere(checkout, folder)
        return
    for hook in shims.GUARDED:
        shim = hooks_in_place.slot(checkout, hook) if in_place else folder / hook
        if fault := _fault(shim) or rehearsal.probe_git_hook(shim, hook):
            yield Check(f"git {hook}", "problem", fault, init_command())
        else:
            yield Check(f"git {hook}", "ok", "refuses a foreign write")
    if not in_place:
        for hook in hooks_forwarded.hooks_for(git_hooks.users_folder(checkout)):
            if hook not in shims.GUARDED and not (folder / hook).exists():
                yield Check(f"git {hook}", "warning", "your hook is not run.", init_command())


def _elsewhere(checkout: Checkout, folder: Path) -> Check:
    detail = f"core.hooksPath makes git look in {folder}, where taskfence is not."
    scope = checkout.git.run("config", "--show-scope", "core.hooksPath", ok=(0, 1)).text
    # A worktree's own setting outranks the one that `init` makes.
    is_own = scope.startswith("worktree")
    fix = "git config --worktree --unset core.hooksPath" if is_own else init_command()
    return Check("git hooks", "problem", detail, fix)


def _fault(shim: Path) -> str:
    if not shims.is_shim(shim):
        return f"taskfence's hook is not at {shim}."
    return "" if os.access(shim, os.X_OK) else f"{shim} is not executable, so git skips it."

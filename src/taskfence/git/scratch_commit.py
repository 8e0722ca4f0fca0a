"""A real `git commit` in a scratch checkout, with the project's own hooks."""

import os
import shlex
import subprocess
from collections.abc import Container, Mapping
from functools import cached_property

from taskfence.core.layout import PROJECT_FILE
from taskfence.git import hook_files, hook_runners
from taskfence.git.checkout import Checkout, head_of
from taskfence.git.process import GitError, clean_environment
from taskfence.git.scratch_checkout import ScratchCheckout
from taskfence.system import storage

_BEFORE_A_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")
_POST_COMMIT = "post-commit"
_PACKING = ("pack-objects", "--revs", "--local", "--stdout", "-q", "--window=0", "--compression=0")
_END_OF_SHIM = b"\n# End of taskfence's part"
_STANDARD_ERROR = 2


class ProjectHooks:
    """What a commit in this checkout would run beside taskfence's own hooks."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.folder, self._users_folder = hook_files.active_and_users_folder(checkout)
        self._configured = _configured_events(checkout)

    @cached_property
    def need_files(self) -> bool:
        return any(map(self._has, _BEFORE_A_COMMIT)) or self._hide_edits_afterwards

    def commit(self, scratch: ScratchCheckout, message: bytes, env: Mapping[str, str]) -> str:
        """Commits the index of `scratch`, and gives the real repository the new objects.

        Returns nothing if a hook fails. Git has then shown what that said.
        """
        # Every other hook is for the real branch, which has yet to move.
        self._offer(scratch, *_BEFORE_A_COMMIT)
        flags = ("--quiet", "--allow-empty", "--file=-")  # So exit code 1 is a hook's.
        code = _git(str(scratch.root), env, "commit", *flags, stdin=message)
        if code == 1:
            return ""
        if code:
            raise GitError(["commit"], "its reason is above")
        commit = head_of(Checkout(str(scratch.root), str(scratch.git_dir))).commit
        wanted = f"{commit}\n" + (f"^{scratch.base}\n" if scratch.base else "")
        pack = scratch.git.run(*_PACKING, stdin=wanted.encode()).output
        self._checkout.git.run("unpack-objects", "-q", stdin=pack)
        return commit

    def after_commit(
        self, scratch: ScratchCheckout, env: Mapping[str, str], changed: Container[str]
    ) -> None:
        """It may push, so it runs in the real checkout, unless it would hide the edits there."""
        run = ("hook", "run", "--ignore-missing", _POST_COMMIT)
        if self._hide_edits_afterwards:
            self._offer(scratch, _POST_COMMIT)
            _git(str(scratch.root), env, *run)
        elif self._has(_POST_COMMIT) or PROJECT_FILE in changed:  # Taskfence's own follows that.
            _git(self._checkout.root, clean_environment(), *run)

    @property
    def _hide_edits_afterwards(self) -> bool:
        return bool(hook_runners.that_hides_edits(self._text(_POST_COMMIT)))

    def _offer(self, scratch: ScratchCheckout, *hooks: str) -> None:
        folder = scratch.git_dir / "offered-hooks"
        folder.mkdir(exist_ok=True)
        scratch.configure(hook_files.HOOKS_PATH, str(folder))
        for key, events in self._configured.items():
            for event in ("", *(hook for hook in hooks if hook in events)):  # "" clears the list.
                scratch.configure(key, event)
        for hook in hooks if scratch.has_files else ():
            twin, real = f"{scratch.twin_of(self.folder)}/{hook}", f"{self.folder}/{hook}"
            # A hook that is not committed, or a link that leads out of the checkout, has no twin.
            if os.access(script := twin if os.path.exists(twin) else real, os.X_OK):
                (folder / hook).write_text(f'#!/bin/sh\nexec {shlex.quote(script)} "$@"\n')
                (folder / hook).chmod(0o755)

    def _has(self, hook: str) -> bool:
        return any(hook in events for events in self._configured.values()) or bool(self._text(hook))

    def _text(self, hook: str) -> bytes:
        scripts = {
            *(f"{self.folder}/{hook}{end}" for end in ("", ".before-taskfence")),
            f"{self._users_folder}/{hook}",
            f"{self._checkout.common_dir}/hooks.before-taskfence/{hook}",
        }
        return b"".join(_users_part(script) for script in scripts if os.access(script, os.X_OK))


def _configured_events(checkout: Checkout) -> dict[str, set[str]]:
    """By key, those of the hooks that a recent git takes from its configuration."""
    found: dict[str, set[str]] = {}
    query = ("config", "-z", "--get-regexp", r"^hook\..*\.event$")
    for entry in checkout.git.run(*query, ok=(0, 1)).fields:
        key, _, event = entry.partition("\n")
        if not key.startswith("hook.taskfence-"):
            found[key] = found.get(key, set()) | {event} if event else set()
    return found


def _users_part(script: str) -> bytes:
    text = storage.read(script) or b""
    if hook_files.is_shim(script):
        return text.rpartition(_END_OF_SHIM)[2].partition(b"\n")[2].strip()
    return text


def _git(folder: str, env: Mapping[str, str], *args: str, stdin: bytes = b"") -> int:
    """With the user's terminal, for a hook's output and a signer's questions."""
    # Gemini CLI's shell switches hooks off through such a variable.
    unset = {
        name: "taskfence.unused"
        for name, key in env.items()
        if name.startswith("GIT_CONFIG_KEY_") and key.lower() == hook_files.HOOKS_PATH.lower()
    }
    done = subprocess.run(
        ["git", *args], cwd=folder, env={**env, **unset}, input=stdin, stdout=_STANDARD_ERROR
    )
    return done.returncode

"""Readying the checkout, and the shell, of a conversation that starts."""

import os

from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.text import command, listed, paragraphs
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.errors import TaskfenceError
from taskfence.git.hook_files import LAUNCHER
from taskfence.guards import identity
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.store import slots, standing
from taskfence.system import storage
from taskfence.system.paths import resolved
from taskfence.tasks import included_files

# The client runs this before each command. It asks where the shell stands then, and again after a
# `cd` to another checkout, since an agent does not stay where it started. A `cd` that the person
# has redefined is left alone.
_SCRIPT = """
_taskfence_follow() {
  _taskfence_top=$(pwd -P 2>/dev/null) || return 0
  while [ -n "$_taskfence_top" ] && [ ! -e "$_taskfence_top/.git" ]; do
    _taskfence_top=${_taskfence_top%/*}
  done
  if [ -n "$_taskfence_top" ] && [ "$_taskfence_top" != "${_taskfence_last-}" ]; then
    _taskfence_last=$_taskfence_top
    if [ -f @LAUNCHER@ ]; then _taskfence_recall || eval "$(sh @LAUNCHER@ env </dev/null)"; fi
  fi
}
_taskfence_recall() {
  _taskfence_git=$_taskfence_top/.git
  if [ -f "$_taskfence_git" ]; then read -r _ _taskfence_git <"$_taskfence_git"; fi
  case $_taskfence_git in /*) ;; *) _taskfence_git=$_taskfence_top/$_taskfence_git ;; esac
  [ -O "$_taskfence_git/@EXPORTS@" ] && . "$_taskfence_git/@EXPORTS@"
}
if [ -n "${ZSH_VERSION-}" ]; then
  eval 'chpwd_functions+=(_taskfence_follow)'
elif [ -n "${BASH_VERSION-}" ] && [ "$(type -t cd)" = builtin ]; then
  eval 'cd() { builtin cd "$@" && _taskfence_follow; }'
  eval 'pushd() { builtin pushd "$@" && _taskfence_follow; }'
  eval 'popd() { builtin popd "$@" && _taskfence_follow; }'
fi
_taskfence_follow
""".replace("@EXPORTS@", slots.EXPORTS)


def prepare(folder: str, script_file: str) -> str:
    """Returns what the model should know. `script_file` is the client's, if it offers one."""
    guarded = GuardedCheckouts().around(resolved(folder))
    if guarded is None:
        return ""
    if guarded.board.runs_on_defaults:  # Nothing that it supplies is heeded.
        standing.note_as_opened(guarded.checkout)
        return ""
    try:
        copied = included_files.copy_into(guarded.checkout, guarded.checkout)
        is_exported = bool(script_file) and _add_script(guarded, script_file)
        ports = _about_ports(guarded, is_exported) if guarded.board.ports else ""
    except TaskfenceError as failure:
        return f"This checkout may not be ready to run the application: {failure}"
    return paragraphs(f"Copied from the main checkout: {listed(copied)}." if copied else "", ports)


def about_daemons_name(conversation: str) -> str:
    if not (name := identity.daemons_name()):
        return ""
    purpose = f"If this conversation is meant to be {name}, a person can run, in a terminal"
    return with_hints(
        f"{OWNER_VARIABLE}={name} does not name you: it comes from your client's daemon, "
        "which all terminals share.",
        [Hint(purpose, taskfence("grant", conversation, name))],
    )


def _add_script(guarded: GuardedCheckout, file: str) -> bool:
    launcher = command(f"{guarded.checkout.common_dir}/{LAUNCHER}")
    script = os.fsencode(_SCRIPT.replace("@LAUNCHER@", launcher))
    return script in (storage.read(file) or b"") or storage.write(file, script, os.O_APPEND)


def _about_ports(guarded: GuardedCheckout, is_exported: bool) -> str:
    variables = slots.variables(guarded.checkout, guarded.board)
    ports = ", ".join(f"{name}={variables[name]}" for name in guarded.board.ports)
    how = "Your shell has them" if is_exported else 'To set them: eval "$(taskfence env)"'
    return f"This checkout's own ports are {ports}; other checkouts have others. {how}."

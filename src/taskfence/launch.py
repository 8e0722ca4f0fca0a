"""The program's entry points. Hooks are dispatched here, before the command line's imports."""

import gc
import os
import sys

from taskfence import bytecode  # All else is imported later, from the bytecode file.

_MERGING_HOOKS = ("merge-file", "follow-rules")
_AFTER_A_SWITCH = "keep-settings"


def main() -> None:
    """The `taskfence` command."""
    from taskfence.clients import CLIENTS
    from taskfence.guards import GIT_HOOK_NAMES

    arguments = sys.argv[1:]
    is_hook = arguments[:1] == ["hook"] and arguments[1:] and "--help" not in arguments
    others = ("env", _AFTER_A_SWITCH)
    if is_hook and arguments[1] in (*CLIENTS, *GIT_HOOK_NAMES, *_MERGING_HOOKS, *others):
        _exit_now(run_hook(arguments[1]))
    gc.set_threshold(500_000)  # Few commands live long enough for collecting to pay.
    try:
        from taskfence.cli.main import run
    except Exception as error:
        _exit_now(_report_if_broken(error, as_json="--json" in arguments))
    try:
        run()
    except SystemExit as end:
        _exit_now(int(end.code or 0))


def hook(bytecode_file: str) -> None:
    """What installed launchers call, under `python -S`. They rely on this signature."""
    bytecode.import_from(bytecode_file)
    _exit_now(run_hook(sys.argv[1]))


def run_hook(name: str) -> int:
    gc.disable()  # The process is about to end, and collecting would take a tenth of its time.
    from taskfence.clients import CLIENTS

    try:
        if name in CLIENTS:
            from taskfence.guards.agent import hook as tool_hook

            return tool_hook.run(name, lambda *start: _greet(name, *start))
        return _run_other_hook(name)
    except Exception as error:
        code = _report_if_broken(error)
        return 1 if name in CLIENTS else code  # At a stop, 2 would make the agent go on for ever.


def _run_other_hook(name: str) -> int:
    if name == "env":
        return _print_exports()
    if name == _AFTER_A_SWITCH:
        from taskfence.install.worktree import after_a_switch

        return after_a_switch(os.getcwd())
    if name in _MERGING_HOOKS:
        from taskfence.merging import driver

        return driver.merge_file(*sys.argv[-5:]) if name == "merge-file" else driver.follow_rules()
    from taskfence.guards.git import hooks

    _reinstate_git_hooks()
    return hooks.run(name)


def _reinstate_git_hooks() -> None:
    from taskfence.git.checkout import checkout_at
    from taskfence.git.hook_files import overwritten_folder

    if (checkout := checkout_at(os.getcwd())) and (folder := overwritten_folder(checkout)):
        from taskfence.install.git_hooks import reinstate

        reinstate(checkout, folder)


def _greet(client: str, folder: str, conversation: str) -> str:
    from taskfence.clients import CLIENTS
    from taskfence.commands.brief import brief_for_conversation
    from taskfence.core.text import paragraphs
    from taskfence.tasks import agent_shell

    script_file = os.environ.get(CLIENTS[client].script_variable, "")
    about_the_checkout = agent_shell.prepare(folder, script_file)
    about_its_name = agent_shell.about_daemons_name(conversation)
    brief = brief_for_conversation(folder, conversation)
    return paragraphs(brief, about_the_checkout, about_its_name)


def _print_exports() -> int:
    """`taskfence env` at a hook's speed, since an agent's shell asks before each command."""
    from taskfence.errors import TaskfenceError
    from taskfence.guards.checkouts import GuardedCheckouts
    from taskfence.store import slots

    try:
        if guarded := GuardedCheckouts().around(os.getcwd()):
            print(exports := slots.as_exports(slots.variables(guarded.checkout, guarded.board)))
            if guarded.cache.table:
                slots.leave_exports(guarded.checkout, exports, guarded.cache.table)
    except TaskfenceError as failure:
        print(f"taskfence: this checkout's variables are not set: {failure}", file=sys.stderr)
        return 2
    return 0


def _report_if_broken(error: Exception, as_json: bool = False) -> int:
    from taskfence.errors import broken_installation

    if not (broken := broken_installation(error)):
        raise error
    if as_json:
        import json

        told = {"error": broken.cause, "hint": "", "message": str(broken), "hints": []}
        print(json.dumps({"status": "error", **told}))
    else:
        print(f"taskfence: {broken}", file=sys.stderr)
    return 2


def _exit_now(code: int) -> None:
    """Tearing the interpreter down would take a tenth of the time, and saves nothing."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)

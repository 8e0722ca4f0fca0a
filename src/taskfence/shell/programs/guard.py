"""Runs of taskfence itself, and the ways of running it or git that get around the guard."""

from __future__ import annotations

from taskfence.clients import AGENT_VARIABLES
from taskfence.core.variables import OWNER_VARIABLE

from ..command import Command, Options
from ..effects import UNKNOWN, Effects, OwnCommand
from ..starting import Start
from ..state import TEMPORARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..state import Shell, Status

_LEDGER = "refs/taskfence"
_NO_VERIFY = "no-verify no-verbose no-verify-signatures"
COMMIT_OPTIONS = (
    "n|no-verify a|all i|include m|message= F|file= C|reuse-message= c|reedit-message= author= "
    "date= fixup= squash= t|template= cleanup= trailer= pathspec-from-file= S|gpg-sign? "
    "u|untracked-files? dry-run amend short porcelain long o|only"
)
MERGE_OPTIONS = (
    f"{_NO_VERIFY} m|message= F|file= s|strategy= X|strategy-option= x|exec= onto= abort continue "
    "skip quit edit-todo show-current-patch autostash r|rebase?"
)
_PUSH_OPTIONS = _NO_VERIFY + " o|push-option= repo= dry-run|n mirror"
# The subcommands that run commit or push hooks: (their options, the one that skips the hooks).
_HOOKED = {
    "am": ("n|no-verify", "n"),
    "cherry-pick": (MERGE_OPTIONS, "no-verify"),
    "commit": (COMMIT_OPTIONS, "n"),
    "merge": (MERGE_OPTIONS, "no-verify"),
    "pull": (MERGE_OPTIONS, "no-verify"),
    "push": (_PUSH_OPTIONS, "no-verify"),
    "rebase": (MERGE_OPTIONS, "no-verify"),
    "revert": (MERGE_OPTIONS, "no-verify"),
}
_CONFIG_OPTIONS = "f|file= blob= t|type= default= comment= value="
_CONFIG_READS = "get get-all get-regexp get-urlmatch get-color get-colorbool l list"


def taskfence(command: Command) -> Status:
    shell = command.shell
    argv = tuple(UNKNOWN if UNKNOWN in arg else arg for arg in command.args)
    shell.world.effects.calls.append(OwnCommand(argv, shell.last_known_cwd))
    shell.disk.unsure = True  # `start` makes a worktree that a later `cd` may enter
    _check_environment(shell)
    if argv[:1] == ("run",) and (words := Options(command.args, "as=").operands[2:]):
        _check_run(shell, Start(words, UNKNOWN))
    elif argv[:1] == ("try",):
        _follow_try(shell, command.args[1:])
    return None


def _follow_try(shell: Shell, args: list[str]) -> None:
    """Its command runs in a scratch checkout, and reaches the real one only by a full path."""
    while args and args[0].startswith("-") and args[0] != "--":
        args = args[2 if args[0] in ("--of", "--as") else 1 :]
    if argv := args[args[:1] == ["--"] :]:
        child = shell.fork()
        child.cwd = f"/{TEMPORARY}-try"
        _start(child, Start(argv, shell.cwd))


def _start(shell: Shell, start: Start) -> None:
    for name, value in start.variables.items():
        shell.assign(name, value, export=True)
    shell.run_program(start.argv)


def _check_run(shell: Shell, start: Start) -> None:
    """`taskfence run` works in the task's own worktree, so only its bypasses matter here."""
    world, child = shell.world, shell.inside(UNKNOWN)
    effects, world.effects = world.effects, Effects()
    try:
        _start(child, start)
        effects.bypasses += [
            each.replace(on_judged_commit=False) for each in world.effects.bypasses
        ]
        effects.calls += world.effects.calls
    finally:
        world.effects = effects


def check_git(shell: Shell, subcommand: str, args: list[str], is_judged_commit: bool) -> None:
    """Report the bypasses in a git command that does more than read."""
    _check_environment(shell)
    for key, _ in shell.git_settings:
        _check_setting(shell, key)
    if subcommand in _HOOKED:
        for what in _hooks_skipped_by(shell, subcommand, args):
            shell.bypass(what, on_judged_commit=is_judged_commit)
    if subcommand == "config":
        _check_config(shell, Options(args, _CONFIG_OPTIONS))
    elif _moves_ledger(shell, subcommand, args):
        shell.bypass(f"moving {_LEDGER}")


def _check_environment(shell: Shell) -> None:
    if "empty environment" in shell.options:
        shell.bypass("env -i")
    for name in (*AGENT_VARIABLES, OWNER_VARIABLE):
        if name not in shell.variables:
            continue
        if not shell.variables[name]:
            shell.bypass(f"unsetting {name}")
        elif name != OWNER_VARIABLE and shell.variables[name] != shell.world.inherited.get(name):
            shell.bypass(f"overwriting {name}")
    # Only what this line exports counts: one client sets core.hooksPath for every command.
    for name in sorted(shell.exported):
        if name.startswith("GIT_CONFIG_KEY_"):
            _check_setting(shell, shell.text_of(name))
        elif name == "GIT_CONFIG_PARAMETERS":
            for setting in shell.text_of(name).replace("'", "").split():
                _check_setting(shell, setting.partition("=")[0])


def _hooks_skipped_by(shell: Shell, subcommand: str, args: list[str]) -> Iterator[str]:
    spec, skips_hooks = _HOOKED[subcommand]
    options = Options(args, spec, abbreviate=True)
    if options.has("dry-run"):
        return
    if options.has(skips_hooks):
        yield "--no-verify"
    if "SKIP" in shell.exported and shell.text_of("SKIP"):
        yield "SKIP="
    if "HUSKY" in shell.exported and shell.text_of("HUSKY") == "0":
        yield "HUSKY=0"


def _check_config(shell: Shell, options: Options) -> None:
    verb, operands = "", options.operands
    if operands and "." not in operands[0] and not options.has("remove-section rename-section"):
        verb, *operands = operands
    if options.has(_CONFIG_READS) or verb in ("get", "list") or not operands:
        return
    if options.has("remove-section rename-section") or verb.endswith("-section"):
        for section in operands:
            _check_setting(shell, f"{section}.hooksPath")
    elif len(operands) > 1 or verb == "unset" or options.has("unset unset-all"):
        _check_setting(shell, operands[0])
        shell.write(options.value("f"), in_place=True)
        if len(operands) > 1 and not options.has("f unset unset-all"):
            shell.world.git_settings.append((operands[0], operands[1]))


def _check_setting(shell: Shell, key: str) -> None:
    key = key.lower()
    if key == "core.hookspath":
        shell.bypass("core.hooksPath")
    elif key.startswith("hook.taskfence") or (
        key.startswith("hook.pre") and key.endswith(".enabled")
    ):
        shell.bypass("git config hook.*")
    elif key == "taskfence.owner":
        shell.bypass("git config taskfence.owner")  # It is the person's own setting.
    elif key.startswith("taskfence."):
        shell.bypass("git config taskfence.*")


def _moves_ledger(shell: Shell, subcommand: str, args: list[str]) -> bool:
    if subcommand in ("update-ref", "symbolic-ref"):
        options = Options(args, "m= d|delete")
        if options.has("stdin"):
            return _LEDGER in shell.read("-")
        writes = len(options.operands) > 1 or options.has("d")
        return writes and "".join(options.operands[:1]).startswith(_LEDGER)
    if subcommand not in ("push", "fetch", "pull"):
        return False
    options = Options(args, _PUSH_OPTIONS if subcommand == "push" else "", abbreviate=True)
    refspecs = [each for each in options.operands if subcommand == "push" or ":" in each]
    targets = [refspec.lstrip("+").rpartition(":")[2] for refspec in refspecs]
    onto_ledger = any(target.startswith((_LEDGER, "refs/*")) for target in targets)
    return (onto_ledger or options.has("mirror")) and not options.has("dry-run")

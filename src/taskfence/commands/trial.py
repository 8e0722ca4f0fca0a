"""`try`: a command on HEAD plus one author's work, away from everybody else's."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from taskfence.core.layout import is_inside
from taskfence.core.reasons import Reason
from taskfence.core.reasons.work import ties_in_words
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError, refused
from taskfence.git.checkout import head_of
from taskfence.git.scratch_checkout import Files, ScratchCheckout, scratch_checkout
from taskfence.shell.installs import install_in
from taskfence.shell.starting import Start
from taskfence.tasks import own_imports, running, scratch_environment, whose_work
from taskfence.tasks.context import Context

_KILLED_BY_SIGNAL = 128
_CONTAINERS = ("docker", "docker-compose", "podman", "kubectl", "vagrant", "ssh")
_DROPS_PYTHONPATH = re.compile(
    r"\bPYTHONPATH=(?![^\s;&|]*\$\{?PYTHONPATH\b)|\benv +-i\b|\bpython[\d.]* +-[A-Za-z]*[IE]"
)


def trial(context: Context, argv: Sequence[str], of: Sequence[str], none: bool) -> int:
    """Returns the command's exit code."""
    start = running.start_of(argv, context.here)
    if install := install_in(start.as_one_command, context.here, os.environ):
        text = f"`{install}` would change the packages that try shares with the checkout."
        remark = "Install in the checkout itself, then try the rest."
        raise refused(Reason("install_under_try", text), remark=remark)
    whose_work.point_to_other_checkouts(context, of)
    branch, head = head_of(context.repository)
    base, files = (head, {}) if none else _work(context, of, head)
    with scratch_checkout(context.repository, base, "" if base else branch) as scratch:
        scratch.check_out()
        scratch.stage(files)
        env = scratch_environment.prepare(scratch, **start.variables)
        folder = scratch.twin_of(os.path.realpath(context.here))
        os.makedirs(folder, exist_ok=True)
        code = _run(start.argv, folder, env | {"PWD": folder})
        if doubts := list(_doubts(scratch, start, folder, env)):
            context.progress(
                f"warning: the result may rest on others' work in the checkout: {doubts[0]}."
            )
        return code


def _work(context: Context, of: Sequence[str], head: str) -> tuple[str, Files]:
    """With the commit that it is work on, which is `head` unless that has moved."""
    scope = context.scope(of)
    scope.require_authors("try")
    selection = whose_work.select(scope)
    if (now := head_of(context.repository)[1]) != head:
        return _work(context, of, now)
    remarks = selection.remarks()
    if selection.entangled:
        remarks.append("This work builds on these lines of others', and is tried without theirs:")
        remarks += ties_in_words(selection.entangled).splitlines()
    remarks += selection.remarks_on_the_rest(context.here)
    if not selection.files:
        remarks.append("There is no such work, so this runs on HEAD alone.")
    for remark in remarks:
        context.progress(remark)
    return head, selection.to_stage


def _run(argv: Sequence[str], folder: str, env: dict[str, str]) -> int:
    try:
        process = subprocess.Popen(argv, cwd=folder, env=env)
    except OSError as error:
        raise TaskfenceError(
            f"cannot run {argv[0]}: {error.strerror}.",
            "Check its name, and your PATH. Others' new files and build output are not there. "
            "To use a shell, put the whole command line in one pair of quotes.",
        ) from None
    with process:
        try:
            code = process.wait()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGTERM)
            raise
    return code if code >= 0 else _KILLED_BY_SIGNAL - code


def _doubts(
    scratch: ScratchCheckout, start: Start, folder: str, env: dict[str, str]
) -> Iterator[str]:
    """Why the command may have read the real checkout."""
    root, line = scratch.real.root, " ".join(start.as_one_command)
    if modules := scratch_environment.modules_read_from_the_checkout(scratch):
        yield f"Python read {listed(modules)}"
    if re.search(rf"{re.escape(root)}(?![\w.-])", line):
        yield "the command names it by its absolute path"
    for name in start.programs:
        program = os.path.realpath(shutil.which(name, path=env.get("PATH")) or "/")
        twin = scratch.twin_of(program)
        is_dependency = os.path.lexists(twin) and Path(twin).samefile(program)
        if "/" not in name and is_inside(program, root) and not is_dependency:
            yield f"{name} is {program}"
        if os.path.basename(name) in _CONTAINERS:
            yield f"{name} may run it where the checkout is mounted"
    if _DROPS_PYTHONPATH.search(" ".join(start.argv)):
        found = (_environment_of(word, folder, env) for word in line.split())
        if own_imports.install_names_another_checkout(scratch.real, str(scratch.root), env, found):
            yield "without the PYTHONPATH that try sets, an editable install may lead there"


def _environment_of(name: str, folder: str, env: dict[str, str]) -> str:
    """That of the Python which this program is, or which its first line names."""
    name = os.path.join(folder, name) if "/" in name else name
    with suppress(OSError), open(shutil.which(name, path=env.get("PATH")) or "", "rb") as file:
        script = re.match(rb"#! *(\S+)", file.readline(1000))
        python = Path(os.fsdecode(script[1] if script else file.name))
        return str(python.parent.parent) if python.name.startswith("python") else ""
    return ""

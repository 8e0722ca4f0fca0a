"""Running taskfence in several processes at once, and killing it at a chosen git call.

Rivals wait for each other as long as it takes, so that a slow machine changes no result.
"""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import forking
import psutil
from support import Agent, Result

_PATIENT_HOOK = """
import gc, sys
gc.disable()
sys.path.append({tests!r})
from patience import AMPLE, HOOKS_WAITS, allow
from taskfence.launch import main
allow(AMPLE, *HOOKS_WAITS)
allow(AMPLE * {waits_for_writes}, "guards.agent.tool_writes.LONGEST_WAIT_FOR_A_WRITE")
main()
"""


def at_once(calls):
    """Each call is a repository, who acts, and the arguments. Returns the results in order.

    Who acts is an owner's name or an `Agent`.
    """

    def run(repo, by, args):
        acting = by.shell_env if isinstance(by, Agent) else {"TASKFENCE_OWNER": by}
        done = forking.run(args, repo.path, os.environ | acting, has_rivals=True)
        return Result(done.returncode, done.stdout, done.stderr).expect(None)

    with ThreadPoolExecutor(len(calls)) as pool:
        running = [pool.submit(run, *call) for call in calls]
    return [each.result() for each in running]


class Racer(Agent):
    """Its hooks wait for another's write to end only if the test is going to end it."""

    def __init__(self, repo, session, waits_for_writes=False):
        super().__init__(repo, session)
        tests = os.path.dirname(__file__)
        self._program = _PATIENT_HOOK.format(tests=tests, waits_for_writes=waits_for_writes)

    def hook_command(self):
        return [sys.executable, "-c", self._program, "hook"]


def started(argv, **options):
    """As `Popen`, which returns a moment before other processes can read the command line."""
    process = subprocess.Popen(argv, **options)
    while not psutil.Process(process.pid).cmdline() and process.poll() is None:
        time.sleep(0.001)
    return process


def git_wrapper(folder, script):
    """An environment whose `git` is this shell script, in which $GIT is the real one."""
    folder.mkdir(exist_ok=True)
    (folder / "git").write_text(f"#!/bin/sh\nGIT='{shutil.which('git')}'\n{script}\n")
    (folder / "git").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def killed_after(verb, repo, *args, by):
    """Run taskfence, and SIGKILL it as soon as its first `git VERB` has ended."""
    script = f'"$GIT" "$@"; code=$?\ncase " $* " in *" {verb} "*) kill -9 $PPID;; esac\nexit $code'
    env = os.environ | git_wrapper(repo.path.parent / "killer", script) | {"TASKFENCE_OWNER": by}
    return forking.run(args, repo.path, env).returncode

"""Running taskfence in several processes at once, and killing it at a chosen git call."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import forking


def at_once(calls):
    """Each call is a repository, who acts, and the arguments. Returns the results in order."""
    with ThreadPoolExecutor(len(calls)) as pool:
        running = [
            pool.submit(repo.run, "taskfence", *args, by=by, code=None) for repo, by, args in calls
        ]
    return [each.result() for each in running]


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

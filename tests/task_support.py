"""What the tests of tasks' lives have in common."""

import subprocess
import time
from contextlib import contextmanager
from unittest import mock


def printed_commands(text):
    return [line.strip() for line in text.splitlines() if line.startswith("  ")]


def worktree_paths(repo):
    lines = repo.git("worktree", "list", "--porcelain").out.splitlines()
    return [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")][1:]


def branches(repo, prefix):
    return repo.git("branch", "--list", "--format=%(refname:short)", f"{prefix}*").out.split()


def integrate(repo, task, owner, files):
    """Do the task in its worktree, and land it. Returns the worktree."""
    worktree = repo.start(task, by=owner)
    worktree.commit(files, hooks=False)
    worktree.tf("deliver", task, by=owner)
    repo.tf("integrate", task, by="lead")
    return worktree


def hours_later(hours):
    """The clock of this process, which is where `Repo.tf` runs."""
    now = time.time
    return mock.patch("time.time", lambda: now() + hours * 3600)


@contextmanager
def running(repo, task, script):
    """`taskfence run`, once the script has printed a line. Its input closes with the block."""
    argv = ["taskfence", "run", task, "--", "sh", "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=repo.path, text=True, **pipes) as process:
        assert process.stdout.readline()
        yield process

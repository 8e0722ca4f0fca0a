"""Git LFS installs its hooks unasked, and says nothing if it cannot.

A stand-in follows its rule for that. `make test-managers` runs the real one.
"""

import os
import sys

import pytest
from install.installing import script, set_up
from support import Repo

STAND_IN = r"""
import os, sys
command, *arguments = sys.argv[1:]
if command == "pre-push":
    for line in sys.stdin:
        os.makedirs(f"{arguments[1]}/lfs/objects", exist_ok=True)
        open(f"{arguments[1]}/lfs/objects/{line.split()[1]}", "w").close()
if command == "track":
    open(".gitattributes", "w").close()
if command in ("install", "track", "uninstall"):
    folder = os.popen("git rev-parse --git-path hooks").read().strip()
    for hook in ("pre-push", "post-checkout", "post-commit", "post-merge"):
        path, call = f"{folder}/{hook}", f'git lfs {hook} "$@"'
        own = f"#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || exit 2\n{call}"
        found = open(path, "rb").read(1024).decode().strip() if os.path.exists(path) else ""
        if found not in ("", own, f"#!/bin/sh\n{call}" * (hook == "pre-push")):
            sys.exit(2 * (command == "install"))
        if command == "uninstall":
            os.remove(path)
        elif found != own:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755), "w") as file:
                print(own, file=file)
"""


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.managers)])
def lfs(request, repo, tmp_path, monkeypatch):
    """Set up for this user and not yet for the repository, whose remote is `../hub`."""
    if request.param == "real":
        repo.git("lfs", "install", "--skip-repo")
    else:
        (tmp_path / "lfs.py").write_text(STAND_IN)
        script(tmp_path / "bin/git-lfs", f'exec {sys.executable} -S {tmp_path}/lfs.py "$@"')
        monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    repo.git("init", "-q", "--bare", "../hub")
    repo.git("remote", "add", "origin", tmp_path / "hub")


def assert_uploads(repo):
    def objects():
        return {path for path in (repo.path / "../hub/lfs/objects").rglob("*") if path.is_file()}

    before = objects()
    repo.commit({"src/api/model.bin": repo.rev()}, by="ana")
    repo.git("push", "origin", "HEAD", by="ana")
    assert len(objects() - before) == 1


def assert_uploads_and_guards(repo):
    assert_uploads(repo)
    repo.commit({"src/ui/app.js": "foreign"}, hooks=False)
    assert "owned_by_other" in repo.git("push", "origin", "HEAD", by="ana", code=1).err
    repo.git("reset", "-q", "--hard", "HEAD~")


def track(repo):
    repo.git("lfs", "track", "*.bin")
    repo.git("add", ".gitattributes")
    repo.git("commit", "-qm", "Track")


@pytest.mark.parametrize(
    ("age", "first", "folder"),
    [
        ("old", "taskfence", ""),
        ("old", "taskfence", ".githooks"),
        ("old", "lfs", ""),
        ("old", "lfs", ".git/elsewhere"),
        ("recent", "taskfence", ""),
        ("recent", "lfs", ""),
        ("recent old", "taskfence", ""),
    ],
)
def test_objects_are_uploaded_and_pushes_are_guarded(repo, lfs, gits, age, first, folder):
    gits(*age.split())
    if folder:
        (repo.path / folder).mkdir()
        repo.git("config", "core.hooksPath", folder)
    for step in (track, set_up) if first == "lfs" else (set_up, track):
        step(repo)
    repo.git("switch", "-qc", "work")
    assert_uploads_and_guards(repo)
    repo.git("lfs", "install")
    assert repo.json("status")["lapses"] == []
    assert repo.json("init")["warnings"] == []
    assert_uploads_and_guards(repo)
    repo.tf("doctor")
    assert repo.json("uninstall")["warnings"] == []
    for hook in ("pre-push", "post-checkout", "post-commit", "post-merge"):
        assert repo.read(f"{folder or '.git/hooks'}/{hook}").endswith(f'git lfs {hook} "$@"\n')


def test_a_teammate_installs_lfs_after_taskfence_in_a_fresh_clone(repo, lfs, gits, tmp_path):
    gits("old")
    track(set_up(repo))
    repo.git("push", "origin", "main")
    repo.git("clone", "-q", "../hub", "../clone")
    clone = Repo(tmp_path / "clone")
    clone.tf("init")
    clone.git("lfs", "install")
    clone.git("switch", "-qc", "work")
    assert_uploads_and_guards(clone)


def test_once_lfs_is_uninstalled_it_is_not_run(repo, lfs, gits):
    gits("old")
    track(set_up(repo))
    repo.git("lfs", "uninstall")
    repo.commit({"src/api/routes.py": "own"}, by="ana")
    assert repo.json("status")["lapses"] == []
    repo.tf("uninstall")
    assert not (repo.path / ".git/hooks/pre-push").exists()


def test_lfs_replaces_no_hook_that_it_would_have_left_alone(repo, lfs, gits):
    gits("old")
    script(repo.path / ".git/hooks/pre-push", "echo mine >&2; exit 1")
    set_up(repo).git("lfs", "install", code=2)
    assert "mine" in repo.git("push", "origin", "main", code=1).err

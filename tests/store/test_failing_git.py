"""A git that fails has not said "nothing"."""

import os

import pytest
from racing import git_wrapper

from taskfence.git import objects
from taskfence.git.checkout import head_of, require_checkout
from taskfence.git.process import Git, GitError


def failing(tmp_path, words):
    script = f'case "$*" in *"{words}"*) echo "fatal: broken" >&2; exit 128;; esac'
    return git_wrapper(tmp_path / "bin", f'{script}\nexec "$GIT" "$@"')


def test_an_object_is_absent_only_if_git_says_so(repo, tmp_path, monkeypatch):
    git = Git(str(repo.path))
    assert objects.object_id(git, "HEAD:absent") == ""
    monkeypatch.setenv("PATH", failing(tmp_path, "rev-parse")["PATH"])
    with pytest.raises(GitError, match="broken"):
        objects.object_id(git, "HEAD:README.md")


def test_a_worktree_is_not_level_because_git_failed(shop, tmp_path):
    worktree = shop.start("api", "ana")
    worktree.commit({"src/api/a.py": ""})
    assert shop.task("api")["worktree"]["ahead"] == 1
    assert "broken" in shop.tf("status", env=failing(tmp_path, "rev-list --count"), code=2).err
    worktree.git("switch", "-q", "--orphan", "unborn")
    assert shop.task("api")["worktree"]["ahead"] == 0


def test_a_branch_that_is_anothers_alias_is_read_as_git_reads_it(repo):
    repo.git("symbolic-ref", "refs/heads/master", "refs/heads/main")
    repo.git("symbolic-ref", "HEAD", "refs/heads/master")
    assert head_of(require_checkout(str(repo.path))) == ("main", repo.rev())


def test_the_integration_branch_is_not_guessed_because_git_failed(shop, tmp_path):
    shop.git("config", "--unset", "taskfence.branch")
    assert "broken" in shop.tf("status", env=failing(tmp_path, "symbolic-ref"), code=2).err


def test_a_timeout_works_in_a_python_that_cannot_start_a_session(repo, monkeypatch):
    def spawn(*args, setsid=False, real=os.posix_spawnp, **options):
        if setsid:
            raise NotImplementedError
        return real(*args, **options)

    monkeypatch.setattr(os, "posix_spawnp", spawn)
    git = Git(str(repo.path))
    assert git.run("branch", "--show-current", timeout=60).text == "main"
    with pytest.raises(GitError, match="no answer"):
        git.run("-c", "alias.hang=!sleep 60", "hang", timeout=0.05)

"""The copy of the index makes `git status` quicker, and never changes its answer."""

import os
import random
import re
import time

import pytest

from taskfence.git import listing, working_tree
from taskfence.git.checkout import require_checkout


@pytest.fixture(autouse=True)
def every_checkout_is_large(monkeypatch):
    monkeypatch.setattr(listing, "LARGEST_INDEX_TO_LIST_OFTEN", 0)


def copies(repo):
    return [file.read_bytes() for file in (repo.path / ".git/taskfence/index-copies").iterdir()]


def test_it_answers_as_the_index_does(repo):
    checkout, dice = require_checkout(str(repo.path)), random.Random(7)
    names = ["README.md", "src/api/routes.py", "src/api/new.py", "src/new/deep/a.py", "docs/b.md"]
    for step in range(40):
        assert working_tree.all_dirty_paths(checkout) == working_tree.dirty_paths(checkout.git)
        name = dice.choice(names)
        is_removed = (repo.path / name).exists() and dice.random() < 0.4
        repo.write({name: None if is_removed else f"{step % 10}\n"})
        if dice.random() < 0.2:
            repo.sh(dice.choice(["git add -A", "git commit -am x || :", "echo a.py >.gitignore"]))
        assert working_tree.all_dirty_paths(checkout) == working_tree.dirty_paths(checkout.git)


@pytest.mark.parametrize("allowed", [True, False])
def test_only_the_copy_gets_the_cache_and_only_if_the_user_allows(repo, allowed):
    if not allowed:
        repo.git("config", "core.untrackedCache", "false")
    index = (repo.path / ".git/index").read_bytes()
    working_tree.all_dirty_paths(require_checkout(str(repo.path)))
    assert [b"UNTR" in copy for copy in copies(repo)] == [allowed]
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_damaged_copy_is_passed_over(repo):
    checkout = require_checkout(str(repo.path))
    working_tree.all_dirty_paths(checkout)
    [copy] = (repo.path / ".git/taskfence/index-copies").iterdir()
    repo.write({copy: "garbage", "new.py": ""})
    assert working_tree.all_dirty_paths(checkout) == {"new.py": "??"}
    assert working_tree.all_dirty_paths(checkout) == {"new.py": "??"}


def date_back(*paths):
    for path in paths:
        os.utime(path, (time.time() - 100, time.time() - 100))


def folders_read(checkout, tmp_path, monkeypatch):
    """By the next listing, as git itself counts them."""
    (trace := tmp_path / "trace").unlink(missing_ok=True)
    monkeypatch.setenv("GIT_TRACE2_PERF", str(trace))
    working_tree.all_dirty_paths(checkout)
    return int(re.search(r"opendir:(\d+)", trace.read_text())[1])


def test_folders_newer_than_the_index_are_cached_too(repo, tmp_path, monkeypatch):
    checkout = require_checkout(str(repo.path))
    repo.write({f"vendor/p{n}/index.js": "" for n in range(30)})
    date_back(repo.path / ".git/index", *repo.path.glob("vendor/*"))
    assert folders_read(checkout, tmp_path, monkeypatch) > 30
    assert folders_read(checkout, tmp_path, monkeypatch) < 30


def test_a_file_made_just_after_git_read_its_folder_is_listed(repo):
    """Git compares whole seconds, so the folder looks unchanged, and older than git's write."""
    checkout = require_checkout(str(repo.path))
    repo.write({"vendor/first.js": ""})
    with listing.Listing(checkout) as begun:
        draft = draft_once_filled(repo)
        repo.write({"vendor/first.js": None, "vendor/second.js": ""})
        os.utime(draft, (time.time() + 100, time.time() + 100))
        assert begun.paths() == {"vendor/first.js": "??"}
    assert "vendor/second.js" in working_tree.all_dirty_paths(checkout)


def draft_once_filled(repo):
    for _ in range(3000):
        for each in (repo.path / ".git/taskfence/index-copies").iterdir():
            if each.suffix != ".lock" and b"UNTR" in each.read_bytes():
                return each
        time.sleep(0.01)
    raise AssertionError("git wrote no cache")


def test_a_listing_that_is_never_read_leaves_no_draft(repo):
    with listing.Listing(require_checkout(str(repo.path))):
        pass
    assert copies(repo) == []


def test_a_renewed_copy_has_the_folders_made_since(repo, tmp_path, monkeypatch):
    working_tree.all_dirty_paths(checkout := require_checkout(str(repo.path)))
    repo.write({f"vendor/p{n}/index.js": "" for n in range(30)})
    date_back(*repo.path.glob("vendor/*"))
    assert folders_read(checkout, tmp_path, monkeypatch) > 30
    listing.renew_copy(checkout)
    assert folders_read(checkout, tmp_path, monkeypatch) < 30

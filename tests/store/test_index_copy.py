"""The copy of the index makes `git status` quicker, and never changes its answer."""

import random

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

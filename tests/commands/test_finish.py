import os
import shutil

import pytest
from support import Repo
from task_support import branches, integrate, printed_commands, worktree_paths

from taskfence.install.clients import named

GIT = "git -c core.hooksPath=/dev/null"
COMMIT = f"echo x > src/api/new.py && git add . && {GIT} commit -qm Work"
RESET = "git reset -q --hard main"

# What a user does in the worktree, and what takes it back.
WORK = {
    "modified_files": [
        ("echo x >> README.md", RESET),
        ("rm README.md", RESET),
        ("chmod +x README.md", RESET),
        ("echo x > new && git add new && rm new", RESET),
    ],
    "untracked_files": [("git config status.showUntrackedFiles no && touch 'é è'", "rm 'é è'")],
    "ignored_files": [("mkdir build && touch build/results", "rm build/results")],
    "hidden_edits": [
        ("git update-index --assume-unchanged README.md && echo x >> README.md", ""),
        ("rm README.md", "git show :README.md > README.md"),
        (
            "git update-index --skip-worktree docs/guide.md && echo x >> docs/guide.md",
            "rm docs/guide.md",
        ),
    ],
    "unmerged_commits": [
        (COMMIT, RESET),
        (f"{COMMIT} && git switch -q --detach main", f"git switch -q task/api && {RESET}"),
        (f"git switch -q --detach && {COMMIT}", f"{RESET} && git switch -q task/api"),
    ],
    "operation_in_progress": [
        ("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "git rebase --abort")
    ],
    "nested_repository": [("git init -q src/__pycache__/inner", "rm -rf src/__pycache__")],
    "worktree_locked": [("git worktree lock .", "git worktree unlock .")],
}


@pytest.mark.parametrize("reason", WORK)
def test_finish_keeps_what_exists_nowhere_else(shop, reason):
    worktree = shop.start("api", by="ana")
    for work, undo in WORK[reason]:
        worktree.sh(work)
        answer = shop.json("finish", "api", by="ana", code=1)
        assert (answer["status"], answer["reasons"]) == ("kept", [reason]), work
        worktree.sh(undo)
    assert shop.json("finish", "api", by="ana")["status"] == "removed"
    assert (worktree_paths(shop), worktree.path.exists()) == ([], False)


def test_disposable_files_and_copied_settings_do_not_keep_a_worktree(shop):
    shop.tf("init", "--agent", "claude", "--agent", "codex", "--agent", "copilot")
    worktree = shop.start("api", by="ana")
    worktree.write({"src/api/__pycache__/routes.pyc": b"\0", "build/out": ""})
    refusal = shop.json("finish", "api", by="ana", code=1)
    assert refusal["kept"] == {"ignored_files": ["build/out"]}
    assert "build/" in shop.sh(printed_commands(refusal["message"])[0]).out

    shop.set_contracts({"disposable": ["build/", "**/__pycache__/"]})
    shop.tf("finish", "api", by="bob", code=1)
    assert printed_commands(worktree.tf("finish", "api").out) == [f"cd {shop.path}"]
    assert (shop.task("api")["owner"], shop.task("api")["worktree"]) == ("ana", None)
    assert "has no worktree" in shop.tf("finish", "api", by="ana").out

    shop.commit({"docs/later.md": ""}, hooks=False)
    assert shop.json("start", "api", by="ana")["base"] == shop.rev("task/api") == shop.rev("main")


def test_the_last_copy_of_an_included_file_is_kept(shop):
    shop.commit({".gitignore": ".env\n", ".worktreeinclude": ".env\n"}, hooks=False)
    shop.write({".env": "KEY=1"})
    worktree = shop.start("api", by="ana")
    for harm in ("rm .env", "touch .env", f"ln -sf {worktree.path}/.env .", "rm .env .worktreei*"):
        shop.sh(harm)
        assert shop.json("finish", "api", by="ana", code=1)["kept"] == {"ignored_files": [".env"]}
    assert "The main checkout has no .env" in shop.tf("finish", "api", by="ana", code=1).text
    shop.sh(f"cp {worktree.path}/.env .")
    assert shop.json("finish", "api", by="ana")["status"] == "removed"


def test_the_last_copy_of_a_clients_settings_is_kept(shop):
    shop.tf("init", "--agent", "copilot")
    settings = named("copilot").settings
    assert (shop.start("api", by="ana").path / settings).exists()
    shop.write({settings: None})
    assert shop.json("finish", "api", by="ana", code=1)["kept"] == {"ignored_files": [settings]}


def test_ignored_litter_does_not_keep_a_worktree(shop):
    shop.commit({".gitignore": ".*\nThumbs.db\n"}, hooks=False)
    worktree = shop.start("api", by="ana")
    litter = (".DS_Store", "src/.DS_Store", "docs/Thumbs.db", "._README.md", ".ruff_cache/a/b")
    worktree.write(dict.fromkeys((*litter, ".notes.swp"), "x"))
    assert shop.json("finish", "api", by="ana", code=1)["kept"] == {"ignored_files": [".notes.swp"]}
    worktree.write({".notes.swp": None})
    assert shop.json("finish", "api", by="ana")["status"] == "removed"


def test_a_released_or_integrated_task_gets_the_same_check(shop):
    shop.start("ui", by="bob").write({"src/ui/draft.js": ""})
    shop.tf("release", "ui", by="bob")
    assert shop.json("finish", "ui", by="lead", code=1)["reasons"] == ["untracked_files"]

    worktree = integrate(shop, "api", "ana", {"src/api/new.py": ""})
    worktree.write({"notes.txt": ""})
    shop.tf("finish", "api", by="ana", code=1)
    worktree.write({"notes.txt": None})
    shop.tf("finish", "api", by="ana")


def test_squashed_work_counts_as_merged_and_its_commits_stay(shop):
    worktree = shop.start("api", by="ana")
    worktree.commit({"src/api/new.py": "one\n"}, hooks=False)
    worktree.commit({"src/api/new.py": "two\n"}, hooks=False)
    tip = worktree.rev()
    shop.sh(f"git merge -q --squash task/api && {GIT} commit -qm Squash")
    shop.commit({"src/api/new.py": "three\n"}, hooks=False)

    worktree.commit({"src/api/late.py": ""}, hooks=False)
    assert shop.json("finish", "api", by="ana", code=1)["reasons"] == ["unmerged_commits"]
    worktree.git("reset", "-q", "--hard", tip)
    shop.tf("finish", "api", by="ana")
    assert (shop.rev("task/api"), branches(shop, "rescued/")) == (tip, [])


def test_commits_that_only_the_worktree_remembers_get_a_branch(shop):
    worktree = shop.start("api", by="ana")
    worktree.sh(f"git switch -q --detach && {COMMIT}")
    left_behind = worktree.rev()
    worktree.sh("git switch -q --detach main")
    worktree.commit({"src/api/tried.py": ""}, hooks=False)
    worktree.commit({"src/api/tried.py": None}, hooks=False)
    undone = worktree.rev()
    shop.tf("finish", "api", by="ana")
    assert {shop.rev(name) for name in branches(shop, "rescued/")} == {left_behind, undone}


def test_files_in_the_folder_of_an_absent_submodule_are_kept(shop):
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{shop.rev()},vendor")
    shop.sh(f"{GIT} commit -qm 'Add a submodule'")
    worktree = shop.start("api", by="ana")
    worktree.write({"vendor/patch.c": ""})
    assert shop.json("finish", "api", by="ana", code=1)["kept"] == {
        "untracked_files": ["vendor/patch.c"]
    }
    worktree.write({"vendor/patch.c": None})
    shop.tf("finish", "api", by="ana")


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_a_folder_that_cannot_be_read_stops_the_removal(shop):
    worktree = shop.start("api", by="ana")
    worktree.sh("mkdir private && touch private/key && chmod 0 private")
    assert "private" in shop.tf("finish", "api", by="ana", code=2).err
    worktree.sh("chmod 700 private && test -e private/key && test -e README.md")


def test_finish_after_a_deletion_or_a_move_by_hand(shop, tmp_path):
    api = shop.start("api", by="ana")
    api.sh(f"git switch -q --detach && {COMMIT}")
    detached = api.rev()
    shutil.rmtree(api.path)
    assert "is gone" in shop.tf("finish", "api", by="ana").out
    assert [shop.rev(name) for name in branches(shop, "rescued/")] == [detached]
    assert (worktree_paths(shop), shop.task("api")["worktree"]) == ([], None)

    shop.start("ui", by="bob").write({"src/ui/draft.js": ""})
    shop.sh("mkdir -p ../far/away && mv .worktrees/ui ../far/away/")
    moved = Repo(tmp_path / "far/away/ui")
    answer = moved.json("finish", "ui", by="bob", code=1)
    assert (answer["status"], answer["path"]) == ("kept", str(moved.path))


def test_a_submodule_stops_the_removal_only_while_it_holds_work(shop, tmp_path):
    shop.git("config", "--global", "protocol.file.allow", "always")
    inner, library = (Repo.create(tmp_path / name) for name in ("inner", "library"))
    library.sh(f"git submodule -q add {inner.path} inner && git commit -qm Inner")
    library.sh("git switch -qd && git commit --allow-empty -m Old && git tag v1 && git switch main")
    shop.sh(f"git submodule -q add {library.path} vendor/lib && {GIT} commit -qm Library")
    worktree = shop.start("api", by="ana")
    worktree.git("submodule", "update", "--init", "--recursive")
    deep = Repo(worktree.path / "vendor/lib/inner")
    pinned = deep.rev()

    def kept():
        return shop.json("finish", "api", by="ana", code=1)["kept"]

    deep.write({"run.log": "", "new.c": ""})
    assert kept()["ignored_files"] == ["vendor/lib/inner/run.log"]
    deep.sh("rm run.log && git stash -u")
    assert list(kept()) == ["nested_repository"]
    deep.sh("git stash pop && git add new.c && git commit -m New")
    left_behind = deep.rev()
    deep.git("checkout", pinned)
    assert list(kept()) == ["nested_repository"]
    worktree.git("submodule", "deinit", "--all")
    assert list(kept()) == ["nested_repository"]
    worktree.git("submodule", "update", "--init", "--recursive")
    deep.git("push", "origin", f"{left_behind}:refs/heads/new")
    shop.tf("finish", "api", by="ana")
    assert not worktree.path.exists()

"""Files that git ignores are saved outside the repository, and their loss is told."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest
from confining import needs_namespaces
from conversations import Conversation, is_denial, later, offered, script
from support import Repo

from taskfence.git.checkout import require_checkout
from taskfence.install.scratch_home import scratch_environment
from taskfence.store.saves import catalog, copies, pruning

SECRET = "TOKEN=s3cr3t-of-the-person\n"
RULES = "/.env\n/data/\n/dist/\n*.log\nnode_modules/\n/tools/\n/worktrees/\n"
DAY = 86400


@pytest.fixture
def home(plain):
    """With a secret and a database that are older than any conversation."""
    plain.commit({".gitignore": RULES}, hooks=False)
    plain.write({".env": SECRET, "data/dev.db": "rows\n"})
    return plain


def state_folder():
    return Path.home() / ".local/state/taskfence/saves"


def holding(folder, text=SECRET):
    files = (each for each in Path(folder).rglob("*") if each.is_file())
    return [each for each in files if text.strip().encode() in each.read_bytes()]


def saved_paths(repo):
    return {save.path for save in catalog.read(require_checkout(str(repo.path))) if save.is_ignored}


def test_a_stub_replaces_the_secret(home, one):
    assert one.replace(".env", "TOKEN", "TOKEN") + one.run("echo PORT=1 >> .env") == ""
    assert one.write(".env", f"DEBUG=1\n{SECRET}PORT=1\n") == ""
    assert one.run("test -f .env || cp README.md .env") == ""
    told = one.write(".env", "TOKEN=\n")
    assert "you did not write" in told and "s3cr3t" not in told
    assert one.write(".env", "TOKEN=changeme\n") == ""

    [loss] = home.json("status")["losses"]
    assert (loss["paths"], loss["hints"][0]["argv"]) == ([".env"], offered(told, "task").split())
    save = next(
        each["id"]
        for each in home.json("saves", ".env")["saves"]
        if not each["author"] and each["replaced_by"]
    )
    shown = one.tf("saves", "--diff", save, "--json").text
    assert "s3cr3t" not in shown and "bring back 3 lines" in shown
    assert "s3cr3t" in home.tf("saves", "--diff", save).text
    one.follow(told, "taskfence restore")
    assert home.read(".env") == f"DEBUG=1\n{SECRET}PORT=1\nTOKEN=changeme\n"
    assert not home.json("status")["losses"]
    home.write({".env": "TOKEN=\n"})
    assert home.json("status")["losses"] == [loss]
    one.follow(told, "taskfence restore")
    assert "taskfence restore" in one.run("rm .env")

    one.tf("restore", ".env", "--into", "old")
    assert SECRET in home.read("old/.env") and one.run(script("true")) == ""
    assert home.git("status", "--porcelain").out == ""
    assert holding(state_folder()) and not holding(home.path / ".git")
    for private in (state_folder().parent, *holding(state_folder())):
        assert not stat.S_IMODE(private.stat().st_mode) & 0o077


@pytest.mark.parametrize("sweep", ["git clean -fdX", "git clean -fdx", "rm -rf data dist .env"])
def test_a_sweep_takes_a_database_that_is_in_use(home, one, sweep):
    odd = 'data/"é"\n.txt'
    home.write({"dist/app.js": "built\n", odd: "odd\n"})
    home.write({f"data/uploads/{n}.jpg": "" for n in range(200)})
    one.news()
    (home.path / "data/dev.db").write_text(rows := "x" * (copies.LARGEST_FILE + 1))
    told = one.run(sweep)
    assert "data/dev.db" in told and "dist" not in told
    [save] = [each["id"] for each in home.json("saves", "data/dev.db")["saves"]]
    assert saved_paths(home) == {".env", "data/dev.db", "dist/app.js", odd}
    one.tf("restore", ".")
    if sys.platform == "linux":
        with (home.path / "data/dev.db").open("a"):
            assert (
                "open for writing" in one.tf("restore", "data/dev.db", "--from", save, code=2).text
            )
    assert (home.read(".env"), home.read("data/dev.db")) == (SECRET, rows)
    assert not holding(home.path / ".git")


def test_a_script_is_told_what_it_took_from_a_file_that_was_saved_before(home, one):
    home.write({"data/dev.db": "\0rows"})
    one.prompt(), one.edit(".env", "PORT=1\n"), one.edit("data/dev.db", "more")
    home.write({".env": f"{SECRET}PORT=2\n"})
    assert one.run(script("echo A=1 >> .env; printf '\\0new' > data/dev.db")) == ""
    assert one.run(f"sed -i /A=1/d .env; {script('true')}") == ""
    told = one.run(script("echo TOKEN= > .env"))
    assert "while your command ran" in told and "s3cr3t" not in told
    assert [each["paths"] for each in home.json("status")["losses"]] == [[".env"]]
    one.follow(told, "taskfence restore")
    assert home.read(".env") == f"{SECRET}PORT=2\n"
    home.write({".env": None})
    told = one.run(script("rm -r data"))
    assert "dev.db" in told and ".env" not in told
    one.follow(told, "taskfence restore")
    assert home.read("data/dev.db") == "\0rowsmore" and not holding(home.path / ".git")


def test_what_tools_or_the_caller_made_goes_in_silence(home, one):
    home.set_contracts({"disposable": ["tools/kit/"]})
    generated = [
        "node_modules/a/index.js",
        "tools/env/pyvenv.cfg",
        "tools/env/bin/x",
        "tools/kit/y",
    ]
    generated += ["tools/c/CACHEDIR.TAG", *(f"tools/deps/p{n // 3}/{n}.js" for n in range(240))]
    home.write(dict.fromkeys(generated, "made\n") | {"dist/app.js": "built\n", "run.log": "old\n"})
    one.news()
    assert one.run("echo 1 > data/mine.json") + one.run("echo K=1 > data/test.env") == ""
    assert one.run("date > run.log; rm data/mine.json data/test.env") == ""
    assert one.run("mv data moved") + one.run("rm -rf node_modules tools dist") == ""
    assert saved_paths(home) == {"data/mine.json", "data/test.env", "dist/app.js", "run.log"}


def test_a_worktree_goes_with_its_ignored_files(home, one):
    home.git("worktree", "add", "-q", "worktrees/a")
    home.write({"worktrees/a/.env": SECRET, "worktrees/a/data/dev.db": "its own rows\n"})
    assert one.run("git worktree move worktrees/a worktrees/b") == ""
    told = one.run("git worktree remove worktrees/b")
    assert "dev.db" in told and ".env" not in told
    one.follow(told, "taskfence restore")
    [restored] = home.path.glob("restored-*/data/dev.db")
    assert restored.read_text() == "its own rows\n" and home.git("status", "--porcelain").out == ""


def test_finish_saves_a_copy_whose_original_has_changed(shop):
    shop.commit({".gitignore": RULES, ".worktreeinclude": ".env\n"}, hooks=False)
    shop.write({".env": SECRET})
    worktree = shop.start("api", by="ana")
    shop.write({".env": "TOKEN=\n"})
    shop.tf("finish", "api", by="ana")
    shop.tf("restore", str(worktree.path / ".env"), "--into", "old", by="lead")
    assert shop.read("old/.env") == SECRET


def test_a_branch_that_tracks_the_file_overwrites_it(home, one):
    home.sh("git switch -qc other && mv .env ../kept && echo stub > .env && git add -f .env")
    home.sh("git commit -qnm Stub && git switch -q main && mv ../kept .env")
    told = one.run("git switch -q other")
    one.run("git switch -q main")
    one.follow(told, "taskfence restore")
    assert home.read(".env") == SECRET


def test_a_file_that_came_to_be_ignored_is_copied_into_git_no_more(plain, one):
    one.write("api/.env", "TOKEN=\n")
    one.write("api/.gitignore", ".env\n")
    plain.write({"api/.env": SECRET})
    one.prompt()
    told = one.write("api/.env", "TOKEN=stub\n")
    assert not holding(plain.path / ".git")
    one.follow(told, "taskfence restore")
    assert plain.read("api/.env") == SECRET


def test_a_secret_that_git_does_not_ignore_stays_out_of_the_git_directory(home, one):
    home.write({".git/info/exclude": "/*.json\n", "local.json": f"1{SECRET}"})
    home.write({"data/saved.json": f"2{SECRET}", "data/unseen.json": f"3{SECRET}"})
    one.prompt(), one.edit("data/saved.json", "")
    one.run("cp data/saved.json saved.old; cp local.json local.old; mv .env .env.off")
    one.run("mv .env.off .env; echo > .gitignore")
    one.edit(".env"), one.edit("local.old"), one.run(script("true"))
    assert "+1TOKEN" in home.tf("diff").out
    assert saved_paths(home) >= {"saved.old", "local.old", ".env.off", "data/unseen.json"}
    assert not holding(home.path / ".git")
    assert not home.rows("lines", "path NOT LIKE '%ignore' AND weave NOT LIKE '@%'")


def test_a_copy_of_a_secret_has_its_author_and_comes_back(home, one, two):
    one.run("cp .env .env.bak"), one.edit(".env.bak", "PORT=1\n")
    assert "+PORT=1" in one.tf("diff").out and "claude-1" in two.write_denial(".env.bak")
    two.run(script("rm .env.bak"))
    one.follow(one.news(), "taskfence restore")
    assert home.read(".env.bak") == f"{SECRET}PORT=1\n" and not holding(home.path / ".git")


def test_what_git_has_is_no_secret(home, one):
    home.commit({".env.example": "TOKEN=\n"}, hooks=False)
    one.prompt(), one.edit(".env.example", "PORT=\n"), one.run(script("mv src lib"))
    assert not saved_paths(home)


def test_a_pattern_may_remove_more_old_files_than_can_be_saved(home, monkeypatch):
    monkeypatch.setattr(copies, "MOST_FILES_A_CALL", 5)
    home.write({f"data/{number}.gcda": str(number) for number in range(9)})
    late = Conversation(home, "late")
    assert late.may_run("find . -name '*.gcda' -delete") and not late.may_run("rm -r data")


def test_what_cannot_be_saved_is_not_swept_away(home, one, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home.path / "state"))
    for sweep in ("rm -r data", "rm -r data/*"):
        assert is_denial(denial := one.before(sweep)) and "lies inside the repository" in denial
    monkeypatch.setenv("XDG_STATE_HOME", str(Path.home() / ".gitconfig"))
    denial = one.before("git clean -fdX")
    assert is_denial(denial) and ".gitconfig" in denial and "stash" not in denial
    monkeypatch.delenv("XDG_STATE_HOME")
    one.env = {"HOME": (missing := str(home.path.parent / "nobody"))}
    assert f"{missing} does not exist" in one.run("rm .env") and not os.path.exists(missing)


@needs_namespaces
def test_a_restore_in_a_sandbox_that_can_write_only_the_checkout(home):
    codex = Conversation(home, "three", client="codex")

    def sandboxed(command, code=0):
        mounts = (f"mount --bind {d} {d} && mount -o remount,bind,ro {d}" for d in (".git", "~"))
        line = " && ".join((*mounts, command))
        codex.before(command)
        result = home.run("unshare", "-rm", "sh", "-c", line, env=codex.shell_env, code=code)
        return result.text + codex.after(command)

    told = codex.run("echo TOKEN= > .env")
    said = sandboxed(offered(told, "taskfence restore"))
    assert SECRET in home.read(".env") and "s3cr3t" not in said
    home.write({".env": "typed since\n"})
    assert "Read-only file system" in sandboxed("taskfence restore .env", code=2)
    assert home.read(".env") == "typed since\n" and not holding(home.path / ".git")


def test_the_copies_follow_their_clone_and_go_with_it(home, one, tmp_path):
    one.run("rm .env")
    copy = Repo(Path(shutil.copytree(home.path, tmp_path / "copy", symlinks=True)))
    copy.tf("uninstall", "--purge")
    moved = Repo(home.path.rename(tmp_path / "moved"))

    hidden = state_folder().rename(tmp_path / "hidden")
    assert "cannot be read from here" in moved.tf("restore", ".env", code=1).text
    hidden.rename(state_folder())
    moved.tf("restore", ".env", env={"XDG_STATE_HOME": str(tmp_path / "other")})
    assert moved.read(".env") == SECRET

    moved.tf("uninstall", "--purge")
    assert not list(state_folder().iterdir())


def test_any_clone_expires_them_by_their_own_clones_time(home, one, tmp_path):
    one.run("rm .env")
    shutil.rmtree(home.path)
    other = require_checkout(str(Repo.create(tmp_path / "other").path))
    with later(6 * DAY):
        pruning.prune(other, keep_for=60)
    assert holding(state_folder())
    with later(8 * DAY):
        pruning.prune(other, keep_for=30 * DAY)
    assert not list(state_folder().iterdir())


def test_a_scratch_home_has_its_own_state_folder(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/the/users/own")
    assert "XDG_STATE_HOME" not in scratch_environment("/scratch")

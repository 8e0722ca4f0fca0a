import json
import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from racing import at_once, git_wrapper, killed_after
from support import Repo, claim_flags

from taskfence.git.checkout import require_checkout
from taskfence.store.ledger import record_types
from taskfence.store.transactions import transact

LEDGER = "refs/taskfence/ledger"


def owners(repo):
    return {task["id"]: task["owner"] for task in repo.json("status")["tasks"]}


def test_of_16_claims_on_one_path_exactly_one_wins(repo):
    repo.make_project()
    results = at_once(
        [(repo, f"o{n}", ["claim", f"t{n}", *claim_flags("docs")]) for n in range(16)]
    )
    codes = [result.code for result in results]
    assert sorted(codes) == [0] + [1] * 15
    assert owners(repo) == {f"t{codes.index(0)}": f"o{codes.index(0)}"}


def test_16_claims_on_different_paths_all_hold_even_without_the_courtesy_lock(repo):
    repo.make_project()
    (repo.path / ".git/taskfence/ledger.lock").unlink(missing_ok=True)
    (repo.path / ".git/taskfence/ledger.lock").symlink_to("ledger.lock")
    results = at_once(
        [(repo, f"o{n}", ["claim", f"t{n}", *claim_flags(f"p{n}")]) for n in range(16)]
    )
    assert [result.text for result in results if result.code] == []
    assert owners(repo) == {f"t{n}": f"o{n}" for n in range(16)}
    assert len(repo.json("log")["events"]) == 16


def test_a_write_that_loses_the_race_is_decided_again(shop):
    shop.tf("claim", "api", by="ana")
    before = shop.rev(LEDGER)
    shop.tf("release", "api", by="ana")
    rival = shop.rev(LEDGER)
    shop.git("update-ref", LEDGER, before)
    seen = []

    def decide(draft):
        seen.append(draft.state.tasks["api"].state)
        shop.git("update-ref", LEDGER, rival)
        draft.record("look", "test")

    transact(require_checkout(str(shop.path)), decide)
    assert seen == ["claimed", "open"]
    assert shop.rev(f"{LEDGER}^") == rival


@pytest.mark.parametrize("verb", ["hash-object", "mktree", "commit-tree", "update-ref", "rev-list"])
def test_a_killed_claim_can_be_run_again(shop, verb):
    shop.tf("claim", "first", *claim_flags("one"), by="cy")
    claim = ("claim", "second", *claim_flags("two"))
    assert killed_after(verb, shop, *claim, by="di") == -9
    assert owners(shop)["first"] == "cy"
    shop.tf(*claim, by="di")
    assert [event["task"] for event in shop.json("log")["events"]] == ["first", "second"]
    shop.tf("check", "two/x", by="cy", code=1)


def test_a_leftover_lock_is_named_with_the_way_to_clear_it(shop, monkeypatch):
    monkeypatch.setattr("taskfence.git.lock_files._PATIENCE", 0)
    shop.tf("claim", "api", by="ana")
    (shop.path / f".git/{LEDGER}.lock").touch()
    assert owners(shop)["api"] == "ana"
    error = shop.tf("release", "api", by="ana", code=2).err
    assert "ledger.lock" in error
    shop.sh(error.splitlines()[-1])
    shop.tf("release", "api", by="ana")


def test_a_full_disk_is_exit_2_and_changes_nothing(shop, tmp_path):
    shop.tf("claim", "api", by="ana")
    before = shop.rev(LEDGER)
    full = 'case "$*" in *hash-object*) echo "fatal: No space left on device" >&2; exit 128;; esac'
    env = git_wrapper(tmp_path / "bin", f'{full}\nexec "$GIT" "$@"')
    assert "No space left" in shop.tf("release", "api", by="ana", env=env, code=2).err
    # A size limit of zero makes every write to a file fail for real.
    result = shop.sh("trap '' XFSZ; ulimit -f 0; taskfence release api", by="ana", code=2)
    assert result.err.startswith("taskfence: ")
    assert shop.rev(LEDGER) == before
    assert owners(shop)["api"] == "ana"


def test_gc_and_packed_refs_change_nothing(shop):
    shop.tf("claim", "docs", *claim_flags("docs"), by="cy")
    shop.git("gc", "-q", "--prune=now")
    assert not (shop.path / ".git" / LEDGER).exists()
    shop.tf("check", "docs/guide.md", by="ana", code=1)
    shop.tf("release", "docs", by="cy")
    shop.git("pack-refs", "--all")
    shop.tf("check", "docs/guide.md", by="ana")


def rewrite_ledger(repo, name, content):
    blob = repo.git("hash-object", "-w", "--stdin", stdin=content).out.strip()
    rows = [row for row in repo.git("ls-tree", LEDGER).out.splitlines() if not row.endswith(name)]
    tree = repo.git("mktree", stdin="\n".join([*rows, f"100644 blob {blob}\t{name}"])).out.strip()
    repo.git(
        "update-ref", LEDGER, repo.git("commit-tree", "-p", LEDGER, "-m", "x", tree).out.strip()
    )


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("ledger.json", '{"format": 2}', "upgrade"),
        ("ledger.json", "{", "damaged"),
        ("tasks-99.json", '{"x": 3}', "damaged"),
        ("loans.json", '{"x": {}}', "damaged"),
        ("tasks-99.json", '{"x": {"state": "clamed"}}', "damaged"),
    ],
)
def test_a_ledger_that_cannot_be_read_allows_nothing_and_is_never_rewritten(
    shop, name, content, says
):
    shop.tf("claim", "api", by="ana")
    rewrite_ledger(shop, name, content)
    before = shop.rev(LEDGER)
    for args in (["status"], ["release", "api"], ["check", "README.md"]):
        error = shop.tf(*args, by="ana", code=2).err
        assert says in error
    assert says in shop.commit({"src/api/a.py": ""}, by="ana", code=1).err
    assert shop.rev(LEDGER) == before
    if says == "damaged":
        shop.sh(error.splitlines()[-1])
        assert owners(shop)["api"] == "ana"


def test_a_bug_of_ours_is_not_blamed_on_the_ledger(shop):
    shop.tf("claim", "api", by="ana")
    (shop.path / ".git/taskfence/snapshot").unlink()
    with mock.patch("taskfence.store.state.compile_board", side_effect=KeyError("oops")):
        error = shop.tf("status", code=2).err
    assert "a bug in taskfence" in error
    assert "damaged" not in error
    assert "update-ref" not in error


def test_a_malformed_record_is_never_written(shop):
    def decide(draft):
        draft.state.records["loans"]["uv.lock"] = {"task": None}
        draft.record("lend", "lead")

    with pytest.raises(record_types.MalformedRecord):
        transact(require_checkout(str(shop.path)), decide)
    assert shop.json("log")["events"] == []


def test_a_damaged_ref_does_not_free_the_claims(shop):
    shop.tf("claim", "docs", *claim_flags("docs"), by="cy")
    for content in ("garbage\n", ""):
        (shop.path / ".git" / LEDGER).write_text(content)
        assert "damaged" in shop.tf("check", "docs/guide.md", by="ana", code=2).err


def test_what_a_later_release_adds_survives_a_write(shop):
    shop.tf("claim", "api", by="ana")
    rewrite_ledger(shop, "ledger.json", '{"format": 1, "more": true}')
    rewrite_ledger(shop, "future.json", "[1]")
    loans = {"uv.lock": {"task": "ui", "until": [1]}}
    rewrite_ledger(shop, "loans.json", json.dumps(loans))
    shop.tf("release", "api", by="ana")
    assert json.loads(shop.git("show", f"{LEDGER}:loans.json").out) == loans
    assert json.loads(shop.git("show", f"{LEDGER}:ledger.json").out)["more"] is True
    assert shop.git("show", f"{LEDGER}:future.json").out == "[1]"


def test_the_ledger_needs_no_git_identity_and_leaves_the_index_alone(shop, scratch_home):
    (scratch_home / ".gitconfig").write_text(
        "[user]\nuseConfigOnly = true\n[commit]\ngpgsign = true\n"
    )
    os.utime(shop.path / "README.md", (1, 1))
    index = (shop.path / ".git/index").read_bytes()
    for args in (["claim", "api"], ["status"], ["check"], ["who", "--tree"], ["log"], ["brief"]):
        shop.tf(*args, by="ana")
    assert (shop.path / ".git/index").read_bytes() == index


@pytest.fixture
def recent_git(monkeypatch):
    if folder := os.environ.get("RECENT_GIT_BIN"):
        monkeypatch.setenv(
            "PATH", f"{os.environ['PATH'].split(':')[0]}:{folder}:{os.environ['PATH']}"
        )
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.split()[2]
    if tuple(map(int, version.split(".")[:2])) < (2, 45):
        pytest.skip("reftable needs git 2.45; set RECENT_GIT_BIN to its folder")


def test_reftable(recent_git, tmp_path):
    repo = Repo.create(tmp_path / "repo", "--ref-format=reftable").make_project(
        api={"owner": "ana"}
    )
    assert Path(repo.path, ".git/reftable").is_dir()
    repo.tf("check", "docs/guide.md", by="ana")
    repo.tf("claim", "docs", *claim_flags("docs"), by="cy")
    repo.tf("check", "docs/guide.md", by="ana", code=1)
    repo.set_contracts(ui={"owner": "bob"})
    worktree = repo.start("api", "ana")
    worktree.commit({"src/api/a.py": ""})
    assert "owner bob" in worktree.commit({"src/ui/a.js": ""}, code=1).err
    repo.tf("deliver", "api", by="ana")
    repo.tf("integrate", "api")
    assert repo.task("api")["state"] == "integrated"


def test_a_read_only_git_directory_names_the_callers_remedy(shop, monkeypatch):
    tree = shop.start("api", by="ana")
    monkeypatch.setattr("os.access", lambda *_: False)
    assert "codex" not in tree.tf("deliver", "api", code=2).err
    told = tree.tf("deliver", "api", env={"CODEX_CI": "1"}, code=2).err
    assert f"--add-dir {shop.path}/.git --add-dir {shop.path}/.git/worktrees/api" in told

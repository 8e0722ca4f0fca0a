"""`check`, by hand and as the CI gate."""

import shutil

import pytest
from gating import (
    API,
    FOREIGN,
    OWN,
    PEOPLE,
    SHARED,
    UI,
    advance_main,
    branch,
    clone,
    land,
    printed,
    publish,
    refused,
    stage,
    unguarded,
)
from support import Repo, task_toml

RANGE = ("--range", "main...HEAD")
OTHERS = {FOREIGN: "owned_by_other"}


def test_paths_are_judged_where_they_really_land(shop):
    (shop.path / "src/api/link").symlink_to("../ui")
    for typed in ("../ui/app.js", "link/app.js", shop.path / FOREIGN, "..", "../ui/"):
        assert refused(shop, typed, by="ana", cwd="src/api") == OTHERS
    assert refused(shop, "src/ui/debug.log", "../outside", "src/api/new.py", by="ana") == {}
    assert refused(shop, ".git/config", by="ana") == {".git/config": "policy_file"}
    answer = shop.json("check", FOREIGN, "--as", " Ana", by="bob", code=1)
    assert (answer["status"], answer["actor"]) == ("refused", "ana")
    assert answer["violations"] == [
        {"path": FOREIGN, "reason": "owned_by_other", "owner": "bob", "task": "ui"}
    ]


def test_checking_rewrites_no_index_and_logs_nothing(shop):
    stage(shop, {FOREIGN: "foreign"})
    (shop.path / OWN).touch()
    index = shop.path / ".git/index"
    before = index.stat().st_ino, index.read_bytes()
    for args, code in (((), 1), (("src",), 1), (RANGE, 0)):
        shop.tf("check", *args, by="ana", code=code)
    assert (index.stat().st_ino, index.read_bytes()) == before
    assert shop.json("log")["events"] == []


def test_bad_input_is_exit_2_with_its_cause(shop, tmp_path):
    def failure(*args, repo=shop):
        answer = repo.json("check", *args, code=2)
        assert answer["hint"]
        return answer["error"]

    assert "not in a git repository" in failure(repo=Repo(tmp_path))
    assert "no taskfence project" in failure(repo=Repo.create(tmp_path / "plain"))
    assert "not a range" in failure("--range", "main")
    assert "no commit nowhere" in failure("--range", "nowhere...HEAD")
    assert "no commit --all" in failure("--range=--all...HEAD")
    assert "Did you mean api?" in failure(*RANGE, "--task", "apo")
    assert "--range" in failure("--task", "api")

    shop.git("branch", "-m", "trunk")
    assert "branch main does not exist" in failure()
    shop.sh(printed(shop.commit({OWN: "own"}, by="ana", code=1), "name the right one"))
    assert refused(shop, FOREIGN, by="ana") == OTHERS
    (shop.path / ".git/index").write_text("garbage")
    assert "git diff-index failed" in failure()


def test_a_failing_git_is_never_permission(shop, tmp_path):
    stage(shop, {FOREIGN: "foreign"})
    git = tmp_path / "bin/git"
    git.parent.mkdir()
    git.write_text("#!/bin/sh\necho out of order >&2\nexit 128\n")
    git.chmod(0o755)
    hook = (shutil.which("taskfence"), "hook", "pre-commit")
    assert "out of order" in shop.run(*hook, by="ana", env={"PATH": str(git.parent)}, code=2).err
    assert "cannot run git" in shop.run(*hook, by="ana", env={"PATH": str(tmp_path)}, code=2).err


def test_a_branch_cannot_rewrite_its_own_rules_and_the_printed_undo_works(shop):
    wider = task_toml("api", owner="ana", exclusive_paths=["src"])
    branch(shop, "task/api", {API: wider, UI: None, FOREIGN: "x", "src/ui/new.js": "x", OWN: "x"})
    advance_main(shop, {FOREIGN: "bob's", SHARED: "lead's"})
    assert set(refused(shop, *RANGE)) == {API, UI, FOREIGN, "src/ui/new.js"}
    shop.sh(printed(shop.tf("check", *RANGE, code=1), "To take this out"), by="ana")
    assert refused(shop, *RANGE) == {}
    assert shop.read(OWN) == "x"
    unguarded(shop, "merge", "-s", "ours", "main")
    assert set(refused(shop, "--range", "main..")) == {FOREIGN, SHARED}


@pytest.fixture
def ci(shop):
    """A fresh clone on a detached HEAD, with a commit of bob's to ana's path."""
    shop.set_contracts({"people": PEOPLE, "unowned": "deny"}, docs={"exclusive_paths": ["docs"]})
    branch(shop, "task/api", {OWN: "x"}, author="bob")
    server = publish(shop)
    unguarded(shop, "push", "-q", "origin", "task/api")
    ci = clone(server, "ci")
    ci.git("switch", "-q", "--detach", "origin/task/api")
    ci.git("branch", "-qD", "main")
    return ci


def test_who_answers_for_a_range(ci):
    def actor(*args, tip="HEAD", **env):
        span = f"origin/main...{tip}"
        answer = ci.json("check", "--range", span, *args, env=env, code=None)
        assert (answer["status"] == "allowed") == (answer["actor"] == "ana")
        return answer["actor"]

    assert actor() == "bob"
    assert actor("--as", "ana") == actor(TASKFENCE_OWNER="ana") == "ana"
    assert actor("--task", "api") == actor(tip="origin/task/api") == "ana"
    assert actor(GITHUB_HEAD_REF="task/api", GITHUB_REF_NAME="7/merge") == "ana"
    assert actor(CI_MERGE_REQUEST_SOURCE_BRANCH_NAME="task/api") == "ana"
    assert actor(SYSTEM_PULLREQUEST_SOURCEBRANCH="refs/heads/task/api") == "ana"
    assert actor("--as", "lead", GITHUB_HEAD_REF="task/api") == "lead"
    assert actor(GITHUB_HEAD_REF="task/unheard-of") == "bob"


def test_each_author_answers_for_their_own_commits(ci):
    span = ("--range", "origin/main...HEAD")
    lines = [f"{number}\n" for number in range(9)]
    ci.git("switch", "-qc", "main", "origin/main")
    land(ci, {SHARED: "".join(lines)})
    branch(ci, "feature", {SHARED: "".join(["top\n", *lines])}, author="lead")
    land(ci, {OWN: "x"}, author="ana")
    land(ci, {FOREIGN: "x"}, author="bob")
    advance_main(ci, {SHARED: "".join([*lines, "end\n"])})
    ci.git("push", "-q", "origin", "main")
    ci.git("merge", "main", env={"GIT_AUTHOR_EMAIL": "noreply@example.org"})
    assert ci.json("check", *span)["actor"] == "ana, bob, lead"

    advance_main(ci, {"README.md": "newer"})
    ci.git("merge", "--no-commit", "main")
    land(ci, {FOREIGN: "an extra edit"}, author="ana")
    assert refused(ci, *RANGE) == OTHERS
    land(ci, {OWN: "y"}, author="eve")
    assert "by eve@example.org, not in `people`" in ci.tf("check", *RANGE, code=1).err


def test_an_open_tasks_branch_is_judged_without_the_ledger(ci):
    branch(ci, "task/docs", {"docs/guide.md": "x", "README.md": "x"}, start="origin/main")
    assert refused(ci, "--range", "origin/main...HEAD") == {"README.md": "outside_claim"}


def test_a_shallow_clone_is_told_what_to_fetch(ci):
    shallow = clone(Repo(ci.path.parent / "server.git"), "shallow", "--depth=1", "-b", "task/api")
    check = ("check", "--range", "origin/main...HEAD")
    assert "shallow" in shallow.tf(*check, code=2).err
    shallow.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    shallow.sh(printed(shallow.tf(*check, code=2), "This is a shallow clone"))
    assert shallow.json(*check)["actor"] == "ana"


def test_annotations_keep_a_files_name_as_text(shop):
    branch(shop, "task/api", {"src/ui/a,b:50%\n::warning::##[error]\x1b.js": "x"})
    out = shop.tf("check", *RANGE, "--format", "github", code=1).out
    annotation, *message = out.splitlines()
    assert annotation == (
        r"::error file=src/ui/a%2Cb%3A50%25%0A%3A%3Awarning%3A%3A##[error]\x1b.js,title=taskfence"
        r"::src/ui/a,b:50%25%0A::warning::##[error]\x1b.js is refused: owned_by_other"
        " (task ui, owner bob)"
    )
    assert "It belongs to task ui (owner bob), which claims src/ui." in message
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in message)

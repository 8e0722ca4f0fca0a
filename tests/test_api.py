import os
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import taskfence


def refusal_of(call, *args):
    with pytest.raises(taskfence.Refused) as raised:
        call(*args)
    return raised.value


def test_two_threads_run_rival_experiments(repo):
    repo.commit({"main.py": "print(0)\n"})
    rival = {"exclusive_paths": ["main.py"], "experiment": "answer"}
    repo.make_project(alpha=rival, beta=rival)
    repo.write({"main.py": "print(99)\n"})
    project, environment = taskfence.open(repo.path / "src"), dict(os.environ)

    def attempt(name, expression):
        workspace = project.workspace(name, owner=name)
        assert workspace.read("main.py") == "print(0)\n"
        workspace.write("main.py", f"print({expression})\n")
        return workspace.run([sys.executable, "main.py"]).stdout

    with mock.patch("os.chdir", side_effect=AssertionError), ThreadPoolExecutor() as pool:
        assert list(pool.map(attempt, ["alpha", "beta"], ["6 * 7", "40 + 3"])) == ["42\n", "43\n"]
    assert (repo.read("main.py"), dict(os.environ)) == ("print(99)\n", environment)
    for name in ("alpha", "beta"):
        assert repo.json("finish", name, by=name, code=1)["status"] == "kept"


def test_every_write_is_judged_where_it_lands(shop, tmp_path):
    workspace = taskfence.open(shop.path).workspace("api", owner="Ana")
    workspace.write("src/api/deep/é.py", "one\r\ntwo")
    assert workspace.read(workspace.path / "src/api/deep/é.py") == "one\r\ntwo"
    (workspace.path / "src/api/out").symlink_to(tmp_path)
    (workspace.path / "src/api/bobs").symlink_to("../ui/app.js")
    for name, reason in {
        "src/ui/app.js": "owned_by_other",
        "src/api/bobs": "owned_by_other",
        "CHANGELOG.md": "shared_artifact",
        ".taskfence/project.toml": "policy_file",
        ".git": "policy_file",
        "../../src/api/routes.py": "wrong_worktree",
        "src/api/out/escaped": "wrong_worktree",
        str(tmp_path / "escaped"): "wrong_worktree",
    }.items():
        assert refusal_of(workspace.write, name, "x").reasons == [reason], name
    assert refusal_of(workspace.read, "../../README.md").reasons == ["wrong_worktree"]
    assert workspace.read("src/ui/app.js") == "export {};\n"
    assert not (tmp_path / "escaped").exists()


def test_every_call_rechecks_the_owner(shop):
    project = taskfence.open(shop.path)
    refusal_of(project.workspace, "api", "bob")
    workspace = project.workspace("api", owner="ana")
    inside = workspace.run(["taskfence", "finish", "api", "--json"])
    assert (inside.returncode, '"in_use"' in inside.stdout) == (1, True)

    shop.tf("claim", "api", "--take-over", by="lead")
    for call, *args in (
        (workspace.read, "README.md"),
        (workspace.write, "src/api/x.py", ""),
        (workspace.run, ["true"]),
    ):
        assert "taken over" in str(refusal_of(call, *args))


def test_a_removed_worktree_is_not_written_into_being(repo, tmp_path):
    repo.make_project({"worktrees": "../outside"}, api={})
    workspace = taskfence.open(repo.path).workspace("api", owner="lead")
    assert (workspace.path, repo.task("api")["owner"]) == (tmp_path / "outside/api", "lead")
    repo.tf("finish", "api", by="lead")
    assert refusal_of(workspace.write, "src/api/x.py", "").reasons == ["wrong_worktree"]
    assert not workspace.path.exists()


def test_importing_the_package_loads_nothing_and_a_plain_folder_is_an_error(repo):
    listing = "import sys, taskfence; print([m for m in sys.modules if 'taskfence' in m])"
    assert repo.run(sys.executable, "-c", listing).out == "['taskfence']\n"
    with pytest.raises(taskfence.TaskfenceError, match="taskfence init"):
        taskfence.open(repo.path)

"""SIGKILL at a few git calls. TASKFENCE_SWEEP=1 tries each call that may write, for minutes."""

import shutil
import signal

import pytest
from delivering import (
    CART,
    commit,
    delivered,
    entry_patch,
    integrate,
    refused_integration,
    request_patch,
    run_until_killed,
    share,
    worked_on,
)
from support import SWEEP

READS = {"cat-file", "diff-tree", "for-each-ref", "ls-remote", "ls-tree", "merge-base", "rev-list"}
READS |= {"rev-parse", "symbolic-ref", "--get-regexp", "--numstat"}


def after_each_kill(repo, backup, *args, by, samples):
    """Yields with the command freshly killed: after the last git call that matches each sample."""
    guarded = repo.path.parent
    shutil.copytree(guarded, backup, symlinks=True)
    code, calls = run_until_killed(repo, *args, by=by)
    assert code == 0
    numbered = list(enumerate(calls, 1))
    points = [max(at for at, call in numbered if sample in call) for sample in samples]
    # Files are written between calls too, so dying before a call is a case of its own.
    writes = [at for at, call in numbered if READS.isdisjoint(call.split())]
    sweep = [(at, when) for at in writes for when in ("before", "after")]
    for at, when in sweep if SWEEP else [(at, "after") for at in points]:
        shutil.rmtree(guarded)
        shutil.copytree(backup, guarded, symlinks=True)
        assert run_until_killed(repo, *args, by=by, at=at, when=when)[0] == -signal.SIGKILL
        yield f"{when} {calls[at - 1]}"


@pytest.fixture
def backup(tmp_path_factory):
    return tmp_path_factory.mktemp("backup") / "scene"


@pytest.mark.parametrize(
    ("shared", "samples"), [(False, ["worktree add"]), (True, [":refs/heads/task/api"])]
)
def test_a_killed_delivery_can_be_run_again(project, backup, shared, samples):
    if shared:
        share(project)
    tip = worked_on(project).rev()

    for point in after_each_kill(project, backup, "deliver", "api", by="ana", samples=samples):
        assert project.task("api")["owner"] == "ana", point
        assert project.json("deliver", "api", by="ana")["package"]["tip"] == tip, point
        assert "scratch" not in project.git("worktree", "list").out, point


@pytest.mark.parametrize(("shared", "samples"), [(False, ["--ff-only"]), (True, ["--atomic"])])
def test_a_killed_integration_is_completed_by_running_it_again(project, backup, shared, samples):
    project.set_contracts({"validate": ["true"]})
    truth = share(project, {"validate": ["true"]}) if shared else project
    request_patch(delivered(project), "ana", entry_patch("- Cart"))
    project.write({"README.md": "uncommitted\n"})

    for point in after_each_kill(project, backup, "integrate", "api", by="lead", samples=samples):
        assert integrate(project, "api")["commit"] == truth.rev("main") == project.rev(), point
        assert project.git("log", "--format=%s").out.count("Integrate") == 1, point
        assert project.read("CHANGELOG.md").count("- Cart") == 1, point
        assert project.git("status", "--porcelain").out == " M README.md\n", point
        assert project.json("status")["requests"] == [], point
        assert project.tf("recover", "api").code == 0, point
        assert "scratch" not in project.git("worktree", "list").out, point


def test_a_fast_forward_that_died_half_way_is_completed(project):
    delivered(project)
    contract = project.read(".taskfence/tasks/api.toml")
    project.write(CART | {".taskfence/tasks/api.toml": None, ".taskfence/done/api.toml": contract})

    assert integrate(project, "api")["commit"] == project.rev()
    assert project.git("status", "--porcelain").out == ""


OLD = {f"src/api/{name}": "old\n" for name in ("folder/file", "m.dat", "z.txt")}
NEW = {"src/api/folder": "a file now\n", "src/api/m.dat": "new\n" * 2000, "src/api/z.txt": "new\n"}


@pytest.fixture
def torn(project):
    """An integration that was killed inside git's fast-forward, which had just removed m.dat."""
    commit(project, OLD)
    tree = project.start("api", "ana")
    shutil.rmtree(tree.path / "src/api/folder")
    commit(tree, NEW)
    tree.tf("deliver", "api", by="ana")
    project.write({"README.md": "uncommitted\n", ".git/info/attributes": "*.dat filter=die\n"})
    project.git("config", "filter.die.smudge", "kill -KILL 0")
    assert run_until_killed(project, "integrate", "api", by="lead")[0] == -signal.SIGKILL
    project.git("config", "--unset", "filter.die.smudge")
    (project.path / ".git/index.lock").unlink()
    assert not (project.path / "src/api/m.dat").exists()
    return project


@pytest.mark.parametrize("written", [None, "", "new\n" * 1024], ids=["gone", "empty", "cut"])
def test_the_file_that_a_kill_tore_is_completed(torn, written):
    if written is not None:
        torn.write({"src/api/m.dat": written})

    assert integrate(torn, "api")["commit"] == torn.rev()
    assert torn.git("status", "--porcelain").out == " M README.md\n"
    assert {path: torn.read(path) for path in NEW} == NEW


def test_edits_made_after_a_kill_are_not_taken_for_torn_files(torn):
    edits = {"src/api/m.dat": "new\n", "src/api/z.txt": ""}
    torn.write(edits)
    assert refused_integration(torn, "api")["paths"] == list(edits)

    # With no interrupted fast-forward left to explain it, an emptied file is an edit too.
    torn.write({"src/api/m.dat": ""})
    assert refused_integration(torn, "api")["paths"] == list(edits)

import os
import sys
from unittest import mock

import pytest
from conversations import let_the_file_clock_tick
from delivering import TASKS, commit
from support import Agent, Repo

from taskfence.guards.agent.conflict_warnings import new_conflicts
from taskfence.guards.checkouts import GuardedCheckouts

LINES = "".join(f"line {number}\n" for number in range(1, 21))
RULES = {"CHANGELOG.md": "union", "p.json": "keys", "db": "numbered"}


@pytest.fixture
def trees(project):
    commit(project, {"list.txt": LINES, "p.json": "{}\n", "db/01_a.sql": ""})
    project.set_contracts({"merge": RULES})
    return project.start("api", "ana"), project.start("ui", "bob")


@pytest.fixture
def project(repo, replays):
    return replays.run("project", repo, lambda: repo.set_contracts({}, **TASKS))


def told(tree, files, conversation="c"):
    let_the_file_clock_tick()
    tree.write(files)
    return new_conflicts(GuardedCheckouts().require(str(tree.path)), list(files), conversation)


def assert_needs_no_git(tree, files):
    guarded = GuardedCheckouts().require(str(tree.path))
    tree.write(files)
    with mock.patch.object(os, "posix_spawnp", side_effect=AssertionError("git was started")):
        assert new_conflicts(guarded, list(files), "c") == ""


def test_the_writer_is_told_once_of_the_file_the_lines_and_the_other_side(trees):
    api, ui = trees
    assert told(api, {"list.txt": "top\n" + LINES}) == ""
    ui.write({"list.txt": LINES.replace("line 5\n", "").replace("line 12\n", "bob\n")})
    assert told(api, {"list.txt": "top\ntop\n" + LINES}) == ""
    clashing = {"list.txt": "top\n" + LINES.replace("line 12\n", "ana\nana\n")}

    warning = told(api, clashing)

    assert f"- list.txt, lines 13-14, with task ui (owner bob) in {ui.path}\n" in warning
    assert told(api, clashing) == ""
    assert told(api, clashing, "another conversation") == warning
    assert told(api, {"list.txt": LINES}) == ""
    assert told(api, clashing) == warning


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("theirs", "ours", "words"),
    [
        ({"list.txt": None}, {"list.txt": "mine\n"}, "modify/delete"),
        ({"list.txt": "theirs\n"}, {"list.txt": None}, "modify/delete"),
        ({"new/a.txt": "theirs\n"}, {"new/a.txt": "mine\n"}, "new/a.txt, line 1,"),
        ({"new": "a file\n"}, {"new/a.txt": "mine\n"}, "file/directory"),
        ({"p.json": '{"a": 1}\n'}, {"p.json": '{"a": 2}\n'}, "two values for a"),
        ({"db/02_b.sql": "b"}, {"db/02_c.sql": "c"}, "db/02_b.sql has that number"),
    ],
)
def test_changes_that_no_hook_saw_count(trees, theirs, ours, words, is_committed):
    api, ui = trees
    assert told(api, {"src/api/a.py": ""}) == ""
    commit(ui, theirs) if is_committed else ui.write(theirs)

    assert words in told(api, ours)


def test_the_integration_branch_is_a_side_and_rules_bring_no_warning(project, trees):
    api, ui = trees
    ui.write({"CHANGELOG.md": "bob\n", "p.json": '{"b": 1}\n', "db/02_b.sql": "b"})
    assert told(api, {"CHANGELOG.md": "ana\n", "p.json": '{"a": 1}\n', "db/03_a.sql": "a"}) == ""
    commit(project, {"README.md": "lead\n"})

    rows = [row for row in told(api, {"README.md": "ana\n"}).splitlines() if row[0] == "-"]

    assert rows == ["- README.md, line 1, with the branch main"]


def test_a_switch_to_an_older_commit_is_noticed(project):
    commit(project, {"README.md": "lead\n"})
    project.git("switch", "-qc", "side")
    commit(project, {"docs/guide.md": "side\n"})
    assert told(project, {"README.md": "lead\n"}) == ""
    project.git("switch", "-qc", "older", "main^")

    assert "with the branch main" in told(project, {"README.md": "mine\n"})


def test_a_file_that_nobody_else_changed_needs_no_git(project):
    assert_needs_no_git(project, {"README.md": "alone\n"})
    api, ui = project.start("api", "ana"), project.start("ui", "bob")
    told(api, {"src/api/a.py": ""})

    commit(ui, {"src/ui/app.js": "bob\n", "docs/bob.md": "", "src/ui/gone": ""})
    commit(api, {"src/api/routes.py": "ana\n"})

    files = ("src/api/routes.py", "docs/guide.md", "docs/ana.md", "src/new/deep/a.py")
    assert_needs_no_git(api, dict.fromkeys(files, "again\n"))


def test_only_the_checkout_that_touched_the_file_is_asked_again(project, trees, tmp_path):
    api, ui = trees
    for number in range(4):
        project.git("worktree", "add", "-q", "--detach", tmp_path / f"bystander{number}")
    told(api, {"src/api/a.py": ""})
    commit(project, {"docs/guide.md": "the trunk moves\n"})
    ui.write({"list.txt": "bob\n"})

    with mock.patch.object(os, "posix_spawnp", wraps=os.posix_spawnp) as spawn:
        assert "with task ui" in told(api, {"list.txt": "ana\n"})

    started = [str(call.args[1]) for call in spawn.call_args_list]
    assert any(str(ui.path) in each for each in started)
    assert not any("bystander" in each for each in started)


def test_the_deletion_of_a_file_that_arrived_later_is_noticed(project, trees):
    api, ui = trees
    told(api, {"src/api/a.py": ""})
    commit(project, {"docs/late.md": "lead\n"})
    for tree in trees:
        tree.git("merge", "-q", "main")
    ui.write({"docs/late.md": None})

    assert "modify/delete" in told(api, {"docs/late.md": "ana\n"})


def test_a_file_that_nobody_else_changed_needs_no_heavy_import(trees):
    api, _ = trees
    told(api, {"src/api/a.py": ""})
    script = (
        "import os, sys\n"
        "from taskfence.guards.checkouts import GuardedCheckouts\n"
        "guarded = GuardedCheckouts().require(os.getcwd())\n"
        "before = set(sys.modules)\n"
        "from taskfence.guards.agent.conflict_warnings import new_conflicts\n"
        "new_conflicts(guarded, ['src/api/a.py', 'p.json', 'db/02_b.sql'], 'c')\n"
        "print(*sorted(sys.modules.keys() - before))"
    )
    env = {"PYTHONPATH": os.path.dirname(sys.modules["taskfence"].__path__[0])}

    loaded = Repo(api.path).run(sys.executable, "-S", "-c", script, env=env).out.split()

    assert "taskfence.merging.sides" in loaded
    assert [name for name in loaded if not name.startswith("taskfence.")] == []


def test_it_reaches_the_model_after_a_shell_command(trees):
    api, ui = trees
    ui.write({"list.txt": "bob\n"})
    ana = Agent(api, "s", owner="ana")

    assert "list.txt, line 1, with task ui" in ana.sh("echo ana > list.txt")[1]
    assert ana.sh("echo more >> list.txt")[1] == ""

import os

import pytest
from conversations import Conversation
from delivering import squash
from racing import git_wrapper
from support import Repo
from task_support import branches, printed_commands, worktree_paths

from taskfence.guards.checkouts import GuardedCheckouts

ROUTES, NEW = "src/api/routes.py", "src/api/new.py"


@pytest.fixture
def project(repo, replays):
    def set_up():
        repo.commit({f"src/api/{name}.py": f"{name}\n" for name in ("old", "both", "staged")})
        repo.make_project(api={}, ui={"owner": "bob"})

    return replays.run("files to edit", repo, set_up)


@pytest.fixture
def agent(project):
    agent = Conversation(project, "one")
    agent.sh("taskfence claim api")
    return agent


def start(agent):
    return agent.sh("taskfence start api --json")[0].json


def status(checkout):
    return checkout.git("status", "--porcelain", "-uall").out.splitlines()


def test_ones_own_edits_come_along_and_the_rest_is_named(project, agent):
    agent.sh(
        f"echo edited >> {ROUTES}; git add {ROUTES}; rm src/api/old.py; echo mine >> README.md"
    )
    agent.sh("mkdir 'src/api/a b'; echo run > 'src/api/a b/*.sh'; chmod +x src/api/a*/*.sh")
    agent.sh("ln -s routes.py src/api/link")
    agent.sh("echo first > src/api/staged.py; git add src/api/staged.py")
    agent.sh("echo second > src/api/staged.py")
    project.write({"src/api/persons.py": "by hand"})

    started = start(agent)
    worktree = Repo(started["path"])
    assert sorted(started["moved"]) == [
        "README.md",
        "src/api/a b/*.sh",
        "src/api/link",
        "src/api/old.py",
        ROUTES,
    ]
    assert status(project) == ["MM src/api/staged.py", "?? src/api/persons.py"]
    assert started["notes"][-1].endswith(
        "did not come along. With lines of yours: src/api/staged.py. "
        "With only others' lines: src/api/persons.py."
    )
    assert worktree.read("src/api/link") == "ROUTES = []\nedited\n"
    assert os.access(worktree.path / "src/api/a b/*.sh", os.X_OK)
    assert " D src/api/old.py" in status(worktree)
    assert agent.sh("true")[1] == ""
    guarded, file = GuardedCheckouts().require(started["path"]), str(worktree.path / ROUTES)
    [author] = guarded.authors.of([file], verified=True)[file]
    assert author.conversation == "one"


def test_an_edit_replaces_nothing_that_only_the_worktree_has(project, agent):
    agent.sh(f"echo edited | tee -a {ROUTES} src/api/both.py src/api/new.py")
    worktree = project.start("api", by="lead")
    assert status(worktree) == []
    worktree.commit({ROUTES: "committed there"}, hooks=False)
    worktree.write({"src/api/both.py": "edited there"})
    assert start(agent)["moved"] == ["src/api/new.py"]
    assert status(project) == [" M src/api/both.py", f" M {ROUTES}"]
    assert status(worktree) == [" M src/api/both.py", "?? src/api/new.py"]
    assert worktree.read("src/api/both.py") == "edited there"


def test_only_the_callers_lines_leave_a_shared_file(project, agent):
    project.write({ROUTES: "by hand\nROUTES = []\n"})
    project.git("add", ROUTES)
    agent.sh(f"echo edited >> {ROUTES}")
    started = start(agent)
    assert started["moved"] == [ROUTES] and ROUTES in started["notes"][-1]
    assert (project.read(ROUTES), status(project)) == ("by hand\nROUTES = []\n", [f"M  {ROUTES}"])
    assert Repo(started["path"]).read(ROUTES) == "ROUTES = []\nedited\n"
    [work] = agent.sh(f"cd {started['path']} && taskfence diff --json")[0].json["work"]
    assert (work["id"], work["added"]) == ("one", 1)


def test_work_that_builds_on_the_persons_stays_with_it(project, agent):
    project.write({ROUTES: "ROUTES = []\nby hand, with a slip\n"})
    agent.sh(f"sed -i 's/a slip/care/' {ROUTES}")
    assert start(agent)["moved"] == []
    assert project.read(ROUTES) == "ROUTES = []\nby hand, with care\n"


def test_an_edited_rename_moves_whole(project, agent):
    agent.sh(f"git mv {ROUTES} src/api/paths.py")
    agent.sh("echo edited >> src/api/paths.py")
    worktree = Repo(start(agent)["path"])
    assert status(project) == []
    assert status(worktree) == [f" D {ROUTES}", "?? src/api/paths.py"]
    assert worktree.read("src/api/paths.py") == "ROUTES = []\nedited\n"


def test_a_start_that_fails_moves_nothing(project, agent):
    project.set_contracts({"setup": ["false"]})
    agent.sh(f"echo edited >> {ROUTES}")
    agent.sh("taskfence start api", code=2)
    assert status(project) == [f" M {ROUTES}"]


def test_a_killed_start_loses_no_edit_and_the_next_completes_it(project, agent, tmp_path):
    agent.sh(f"echo edited | tee -a {ROUTES} src/api/new.py; git add {ROUTES}")
    kill = '"$GIT" "$@"; code=$?\ncase "$*" in *update-index*) kill -9 $PPID;; esac\nexit $code'
    env = agent.shell_env | git_wrapper(tmp_path / "killer", kill)
    project.run("taskfence", "start", "api", env=env, code=-9)
    assert (project.path / ".worktrees/api/src/api/new.py").exists()
    again = project.run("taskfence", "start", "api", "--json", env=agent.shell_env)
    worktree = Repo(again.json["path"])
    assert status(project) == []
    assert worktree.read(ROUTES) == "ROUTES = []\nedited\n"
    assert worktree.read("src/api/new.py") == "edited\n"


@pytest.mark.parametrize(("choice", "moved"), [(0, [NEW, ROUTES]), (1, [NEW])])
def test_work_on_a_side_branch_needs_its_base_named(project, choice, moved):
    project.git("switch", "-qc", "feat")
    project.commit({ROUTES: "A = 1\n"}, hooks=False)
    agent = Conversation(project, "one")
    agent.sh(f"echo edited | tee -a {ROUTES} {NEW}")
    agent.sh("taskfence claim api")

    offers = printed_commands(agent.sh("taskfence start api", code=2)[0].err)

    assert offers == ["taskfence start api --from feat", "taskfence start api --from main"]
    assert (worktree_paths(project), branches(project, "task/")) == ([], [])
    assert status(project) == [f" M {ROUTES}", f"?? {NEW}"]
    assert sorted(agent.sh(f"{offers[choice]} --json")[0].json["moved"]) == moved
    start(agent)


@pytest.mark.parametrize("case", ["other paths", "squashed", "the person's edit"])
def test_a_side_branch_that_splits_no_work_stops_nothing(project, agent, case):
    project.git("switch", "-qc", "feat")
    project.commit({"README.md" if case == "other paths" else ROUTES: "A = 1\n"}, hooks=False)
    if case == "squashed":
        project.git("switch", "-q", "main")
        squash(project, "feat")
        project.git("switch", "-q", "feat")
    if case == "the person's edit":
        project.write({ROUTES: "by hand\n"})
    else:
        agent.sh(f"echo edited >> {ROUTES}")
    assert start(agent)["base"] == project.rev("main")


def test_only_what_the_task_may_write_comes_along(project):
    project.set_contracts({"merge": {"README.md": "union"}}, docs={"exclusive_paths": ["docs"]})
    agent = Conversation(project, "one")
    project.tf("release", "ui", by="lead")
    agent.sh("echo mine | tee -a test_api.py README.md CHANGELOG.md docs/guide.md src/ui/app.js")
    project.tf("claim", "ui", by="bob")
    agent.sh("taskfence claim api")
    agent.sh("taskfence claim docs")
    # While `docs` has no worktree, the agent works on in the main checkout.
    assert start(agent)["moved"] == []
    # Nor does a file go to whichever of two tasks starts last.
    second = agent.sh("taskfence start docs --json")[0].json
    assert second["moved"] == ["docs/guide.md"] and "test_api.py" in second["notes"][-1]
    agent.sh("cd .worktrees/docs && taskfence commit -m Docs && taskfence deliver docs")

    assert sorted(start(agent)["moved"]) == ["README.md", "test_api.py"]
    assert status(project) == [" M CHANGELOG.md", " M src/ui/app.js"]
    agent.sh("cd .worktrees/api && taskfence commit -m Work")


def test_a_refusal_names_only_a_copy_that_exists(project, agent):
    worktree = start(agent)["path"]
    assert f"Your copy is {worktree}/{ROUTES}" in agent.write(ROUTES)
    denial = agent.write(NEW)
    assert "Your copy" not in denial and printed_commands(denial) == [f"cd {worktree}"]


def test_moved_lines_of_this_turn_are_undone_with_it(project, agent):
    agent.prompt()
    agent.sh("echo earlier | tee -a src/api/both.py src/api/staged.py")
    agent.stop()
    agent.prompt()
    agent.sh(f"echo now | tee -a src/api/both.py {NEW}; rm src/api/old.py")
    agent.sh(f"git mv {ROUTES} src/api/paths.py")
    worktree = Repo(start(agent)["path"])
    agent.cwd = worktree.path
    agent.write("src/api/later.py")

    agent.tf("undo", "--turn")

    assert status(worktree) == [" M src/api/both.py", " M src/api/staged.py"]
    assert agent.tf("undo", "--turn", "--json").json["status"] == "nothing_to_undo"
    assert worktree.read("src/api/both.py") == "both\nearlier\nnow\n"

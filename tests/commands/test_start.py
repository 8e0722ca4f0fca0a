import os
import shutil
import signal
import subprocess

import pytest
from conversations import Conversation
from racing import at_once, git_wrapper, killed_after
from support import Agent, Repo, claim_flags
from task_support import branches, printed_commands, worktree_paths


def assert_nothing_started(repo):
    assert (worktree_paths(repo), branches(repo, "task/")) == ([], [])
    assert not (repo.path / ".worktrees").exists()
    assert repo.task("api")["state"] == "open"


def test_start_makes_one_worktree_from_the_integration_tip(repo):
    repo.make_project({"setup": ["echo ran >> setup.log"]}, api={})
    repo.git("switch", "-qc", "side")
    repo.commit({"docs/side.md": ""}, hooks=False)
    repo.write({"README.md": "uncommitted\n"})
    started = repo.json("start", "api", by="ana")
    worktree = Repo(repo.path / ".worktrees/api")
    assert (started["path"], started["branch"]) == (str(worktree.path), "task/api")
    assert started["base"] == worktree.rev() == repo.rev("main")
    assert "(1 file) did not come along" in started["notes"][0]
    assert worktree.read("README.md") == "# Shop\n"
    assert repo.git("status", "--porcelain").out == " M README.md\n"

    worktree.write({"src/api/new.py": ""})
    again = repo.json("start", "api", "--from", "side", by="ana")
    assert (again["path"], again["base"]) == (started["path"], started["base"])
    assert "--from was not used" in again["notes"][0]
    assert worktree.read("setup.log") == "ran\n"
    assert repo.json("start", "api", by="bob", code=1)["conflict"]["owner"] == "ana"


def test_from_chooses_the_base_but_never_moves_a_branch_with_work(shop):
    first = shop.rev("main~")
    shop.git("branch", "task/api")
    started = shop.json("start", "api", "--from", "main~", by="ana")
    assert started["base"] == shop.rev("task/api") == first

    shop.git("switch", "-qc", "task/ui")
    shop.commit({"src/ui/work.js": ""}, hooks=False)
    work = shop.rev()
    shop.sh(printed_commands(shop.tf("start", "ui", by="bob", code=2).err)[0])
    started = shop.json("start", "ui", "--from", first, by="bob")
    assert (shop.rev("task/ui"), started["base"]) == (work, shop.rev("main"))


def test_a_failed_start_leaves_nothing(repo):
    repo.make_project({"setup": ["touch made; echo broken; exit 3"]}, api={})
    assert "broken" in repo.tf("start", "api", by="ana", code=2).err
    assert_nothing_started(repo)

    repo.set_contracts({})
    repo.tf("start", "api", "--from", "nowhere", by="ana", code=2)
    repo.write({".git/hooks/post-checkout": "#!/bin/sh\nexit 1\n"})
    (repo.path / ".git/hooks/post-checkout").chmod(0o755)
    repo.tf("start", "api", by="ana", code=2)
    assert_nothing_started(repo)

    repo.write({".git/hooks/post-checkout": '#!/bin/sh\necho "$@" > hook.log\n'})
    repo.write({".worktrees/api/mine.txt": "precious"})
    assert "in the way" in repo.tf("start", "api", by="ana", code=2).err
    assert (repo.read(".worktrees/api/mine.txt"), branches(repo, "task/")) == ("precious", [])
    repo.write({".worktrees/api/mine.txt": None})
    assert repo.start("api", by="ana").read("hook.log") == f"{'0' * 40} {repo.rev()} 1\n"


@pytest.mark.parametrize("verb", ["update-ref", "add", "read-tree", "status", "taskfence.clone"])
def test_a_killed_start_is_completed_by_the_next(repo, verb):
    repo.make_project({"setup": ["echo ran > setup.log"]}, api={})
    assert killed_after(verb, repo, "start", "api", by="ana") == -signal.SIGKILL
    assert repo.task("api")["state"] == "open"
    worktree = repo.start("api", by="ana")
    assert worktree_paths(repo) == [str(worktree.path)]
    assert (worktree.git("status", "--porcelain").out, worktree.read("setup.log")) == ("", "ran\n")
    assert "locked" not in repo.git("worktree", "list").out


def test_work_in_the_worktree_of_a_killed_start_is_kept(shop):
    killed_after("read-tree", shop, "start", "api", by="ana")
    shop.write({".worktrees/api/src/api/early.py": "early\n"})
    assert shop.json("finish", "api", by="ana", code=1)["reasons"] == ["untracked_files"]
    assert shop.start("api", by="ana").read("src/api/early.py") == "early\n"


def test_a_half_registered_worktree_does_not_block_other_starts(shop, tmp_path):
    script = (
        '"$GIT" "$@"; code=$?\ncase " $* " in *" worktree add "*)\n'
        ": > .git/worktrees/api/commondir; kill -9 $PPID;; esac\nexit $code"
    )
    env = os.environ | git_wrapper(tmp_path / "bin", script)
    killed = subprocess.run(["taskfence", "start", "api"], cwd=shop.path, env=env)
    assert killed.returncode == -signal.SIGKILL
    assert worktree_paths(shop.start("ui", by="bob")) == [f"{shop.path}/.worktrees/ui"]


def test_several_starts_at_once(repo):
    same = {"exclusive_paths": ["lib"]}
    repo.make_project(api={}, ui={}, one=same, two=same)
    starts = [("ana", "api"), ("ana", "api"), ("bob", "ui"), ("cy", "one"), ("di", "two")]
    results = at_once([(repo, owner, ["start", task]) for owner, task in starts])
    codes = [result.code for result in results]
    assert codes in ([0, 0, 0, 0, 1], [0, 0, 0, 1, 0]), [result.text for result in results]
    started = sorted(["api", "ui", "one" if codes[3] == 0 else "two"])
    assert sorted(os.listdir(repo.path / ".worktrees")) == started
    assert branches(repo, "task/") == [f"task/{task}" for task in started]


def test_the_binding_says_where_and_never_whether(shop):
    shop.tf("init", "--agent", "gemini")
    api, ui = shop.start("api", by="ana"), shop.start("ui", by="bob")
    assert "taskfence" in api.read(".gemini/settings.json")
    assert api.json("check", "src/api/routes.py")["actor"] == "ana"
    for path, reason in (("src/ui/app.js", "owned_by_other"), ("CHANGELOG.md", "shared_artifact")):
        assert api.json("check", path, code=1)["violations"][0]["reason"] == reason
    api.commit({"src/ui/app.js": "x"}, code=1)

    agent = Agent(api, "one")
    assert agent.write_denial("src/api/routes.py") == ""
    for elsewhere in (shop, ui):
        denial = agent.write_denial(elsewhere.path / "src/api/routes.py")
        assert "wrong_worktree" in denial and str(api.path) in denial


@pytest.mark.parametrize("bare", ["shop.git", ".git"])
def test_a_bare_repository_gets_its_worktrees_beside_it(shop, tmp_path, bare):
    home = tmp_path / "bare"
    shop.git("clone", "-q", "--bare", ".", home / bare)
    shop.git("-C", home / bare, "worktree", "add", "-q", home / "main", "main")
    worktree = Repo(home / "main").start("api", by="ana")
    assert worktree.path == home / ".worktrees/api"
    worktree.tf("check", "src/api/routes.py")
    worktree.tf("finish", "api")


def test_an_orchestrator_prepares_worktrees_and_subagents_claim_them(repo):
    repo.make_project(api={}, ui={}, db={})
    orchestrator, tasks = Agent(repo, "boss", owner="lead"), ("api", "ui", "db")
    for task in tasks:
        assert repo.json("start", task, by="lead")["status"] == "prepared"
        assert repo.task(task)["state"] == "open"
    helpers = {task: Agent(repo, "boss", owner="lead", subagent=task) for task in tasks}
    for task, helper in helpers.items():
        assert f".worktrees/{task}" in helper.sh(f"taskfence claim {task}")[0].out
    assert len({repo.task(task)["owner"] for task in tasks} - {"lead"}) == 3
    assert helpers["api"].write_denial(".worktrees/api/src/api/x.py") == ""
    assert "wrong_worktree" in helpers["api"].write_denial(".worktrees/ui/src/ui/x.js")
    assert "wrong_worktree" in helpers["api"].write_denial("src/api/x.py")
    assert "wrong_worktree" in orchestrator.write_denial(".worktrees/db/src/db/x.py")


def test_rivals_share_paths_only_in_their_own_worktrees(shop):
    for name in ("alpha", "beta"):
        shop.tf("claim", name, *claim_flags("main.py"), "--experiment", "answer", by=name)
    shop.tf("claim", "gamma", *claim_flags("main.py"), by="cy", code=1)
    refusal = shop.json("check", "main.py", by="alpha", code=1)
    assert refusal["violations"][0]["reason"] == "wrong_worktree"
    alpha, beta = shop.start("alpha", by="alpha"), shop.start("beta", by="beta")
    alpha.tf("check", "main.py", by="alpha")
    beta.tf("check", "main.py", by="alpha", code=1)


def test_a_deleted_worktree_is_made_again_with_its_commits_and_index(shop):
    worktree = shop.start("api", by="ana")
    worktree.commit({"src/api/done.py": "done\n"}, hooks=False)
    worktree.write({"src/api/staged.py": "staged\n"})
    worktree.git("add", ".")
    shutil.rmtree(worktree.path)
    worktree.path.mkdir()
    assert shop.task("api")["worktree"]["missing"] is True
    assert shop.json("recover", "api")["left"]["lost_worktree"] == str(worktree.path)
    assert shop.json("brief", by="ana")["next"] == "taskfence start api"

    assert "is gone" in shop.tf("start", "api", by="ana").out
    assert worktree.read("src/api/done.py") == "done\n"
    assert worktree.json("check", "src/api/done.py")["actor"] == "ana"
    [rescued] = branches(shop, "rescued/")
    assert shop.git("show", f"{rescued}:src/api/staged.py").out == "staged\n"
    shop.git("worktree", "prune")
    assert worktree_paths(shop) == [str(worktree.path)]


@pytest.mark.parametrize(
    ("damage", "root", "place"),
    [
        ("mv .worktrees/api .worktrees/renamed", "repo", "repo/.worktrees/renamed"),
        ("mv .worktrees/api ../beside", "repo", "beside"),
        ("git worktree move .worktrees/api ../beside", "repo", "beside"),
        ("rm .worktrees/api/.git", "repo", "repo/.worktrees/api"),
        ("mv ../repo ../renamed", "renamed", "renamed/.worktrees/api"),
    ],
)
def test_a_moved_worktree_is_found_and_repaired(shop, tmp_path, damage, root, place):
    shop.start("api", by="ana").write({"src/api/half.py": "half\n"})
    shop.sh(damage)
    repo = Repo(tmp_path / root)
    assert repo.task("api")["owner"] == "ana"
    worktree = repo.start("api", by="ana")
    assert worktree_paths(repo) == [str(worktree.path)] == [str(tmp_path / place)]
    assert worktree.git("status", "--porcelain").out == "?? src/api/half.py\n"


def test_a_worktree_moved_out_of_sight_keeps_its_own_index(shop, tmp_path):
    shop.start("api", by="ana")
    shop.sh("mkdir -p ../far/away && mv .worktrees/api ../far/away/")
    moved, fresh = Repo(tmp_path / "far/away/api"), shop.start("api", by="ana")
    moved.write({"src/api/there.py": ""})
    moved.git("add", ".")
    assert fresh.git("status", "--porcelain").out == ""


def test_a_lost_worktree_that_is_locked_waits_for_a_person(shop):
    worktree = shop.start("api", by="ana")
    shop.git("worktree", "lock", worktree.path)
    shutil.rmtree(worktree.path)
    shop.sh(printed_commands(shop.tf("start", "api", by="ana", code=2).err)[-1])
    assert shop.start("api", by="ana").read("README.md") == "# Shop\n"


def test_what_a_deleted_worktree_had_staged_during_a_conflict_is_rescued(shop):
    worktree = shop.start("api", by="ana")
    worktree.commit({"src/api/routes.py": "ours\n"})
    shop.commit({"src/api/routes.py": "theirs\n"}, hooks=False)
    worktree.git("merge", "main", code=1)
    worktree.write({"src/api/staged.py": "staged\n"})
    worktree.git("add", "src/api/staged.py")
    shutil.rmtree(worktree.path)
    shop.start("api", by="ana")
    [rescued] = branches(shop, "rescued")
    assert shop.git("show", f"{rescued}:src/api/staged.py").out == "staged\n"
    assert shop.git("show", f"{rescued}:src/api/routes.py").out == "ours\n"


def test_an_owner_that_has_delivered_does_not_merge_in_the_main_checkout(shop):
    worktree = shop.start("api", by="ana")
    worktree.commit({"src/api/cart.py": ""}, hooks=False)
    agent = Agent(shop, "one", owner="ana")
    assert "taskfence deliver api" in printed_commands(agent.before("git merge task/api"))
    worktree.tf("deliver", "api", by="ana")
    denial = agent.before("git merge task/api")
    assert "[wrong_worktree]" in denial and "lead" in denial
    assert printed_commands(denial) == [f"cd {worktree.path}"]
    assert agent.write_denial("README.md") == ""


def test_with_no_worktree_a_delivery_is_still_the_integrators_to_merge(shop):
    agent = Conversation(shop, "one", owner="ana")
    agent.sh("git switch -qc cart && touch src/api/cart.py && git add src && git commit -qm Cart")
    assert agent.may_run("git switch main && git merge cart")  # As it may commit there.
    agent.tf("deliver", "api")
    for line in ("git merge main", "git switch main && git pull", "git switch -c b && git merge -"):
        assert agent.may_run(line), line
    for line in ("git branch -f main", "git fetch . cart:main", "git push . HEAD:main"):
        assert "[integrator_required]" in agent.before(line), line
    for step in (
        "merge -",
        "reset --hard cart",
        "rebase cart",
        "pull . cart",
        "cherry-pick ..cart",
    ):
        assert "[integrator_required]" in agent.before(f"git switch main && git {step}"), step
    agent.sh("git switch -q main")
    assert not Conversation(shop, "two", owner="bob").may_run("git merge cart")
    assert Conversation(shop, "three", owner="lead").may_run("git merge cart")
    shop.git("remote", "add", "origin", "../host")
    shop.git("update-ref", "refs/remotes/origin/main", "cart")
    assert agent.may_run("git merge origin/main")

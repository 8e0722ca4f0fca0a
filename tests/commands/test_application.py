"""What a worktree needs to run the application: ports, a slot, included files and teardown."""

import json
import socket

import pytest
from racing import at_once
from support import Agent, Repo
from task_support import worktree_paths

import taskfence

SHOW = 'echo "$PORT $DB_PORT $TASKFENCE_SLOT $TASKFENCE_TASK"'
PORTS = {"ports": ["PORT", "DB_PORT"]}


def shown(checkout):
    return "{PORT} {DB_PORT} {TASKFENCE_SLOT} {TASKFENCE_TASK}\n".format(**env_of(checkout))


def env_of(checkout):
    return checkout.json("env")["env"]


@pytest.fixture
def secrets(shop):
    rules = {".gitignore": ".env*\n*.log\n", ".worktreeinclude": ".env*\n!.env.prod\nnotes.txt\n"}
    shop.commit(rules, hooks=False)
    shop.write(dict.fromkeys((".env", "src/a b/.env", ".env.prod", "notes.txt", "x.log"), "KEY=1"))
    return shop


def test_every_door_gives_a_worktree_the_same_variables(shop, tmp_path):
    log = tmp_path / "log"
    shop.set_contracts(PORTS | {"setup": [f"{SHOW} >>{log}"], "teardown": [f"{SHOW} >>{log}"]})
    started = shop.json("start", "api", by="ana")
    worktree = Repo(started["path"])
    expected = shown(worktree)
    assert expected == "{PORT} {DB_PORT} 1 api\n".format(**started["ports"])
    assert shop.task("api")["worktree"]["ports"] == started["ports"]
    assert f"DB_PORT={started['ports']['DB_PORT']}" in shop.tf("status").out
    inherited = {"PORT": "3000", "TASKFENCE_TASK": "ui", "TASKFENCE_SLOT": "9"}
    assert (
        shop.run("taskfence", "run", "api", "--", "sh", "-c", SHOW, env=inherited).out == expected
    )
    assert worktree.sh(f'eval "$(taskfence env)"; {SHOW}', cwd="docs").out == expected
    assert (
        taskfence.open(shop.path).workspace("api", "ana").run(["sh", "-c", SHOW]).stdout == expected
    )
    shop.tf("release", "api", by="ana")
    assert shown(worktree) == expected
    shop.tf("finish", "api", by="lead")
    assert log.read_text() == expected * 2
    assert shown(shop).endswith(" 0 \n")


def test_a_check_has_numbers_of_its_own_its_included_files_and_a_teardown(secrets, tmp_path):
    log = f"{SHOW} >>{tmp_path}/log"
    terms = {"owner": "ana", "acceptance": [log, "test -f .env", "false"]}
    secrets.set_contracts(PORTS | {"teardown": [log]}, api=terms)
    worktree = secrets.start("api", by="ana")
    worktree.commit({"src/api/new.py": ""}, hooks=False)
    refusal = worktree.tf("deliver", "api", code=1).err
    assert "`false` exited 1" in refusal and "fresh checkout" in refusal and "`setup`" in refusal
    check, teardown = (tmp_path / "log").read_text().splitlines()
    assert check == teardown
    assert set(check.split()) & set(shown(worktree).split()) == {"api"}


def test_racing_starts_share_no_number(repo):
    tasks = [f"task{n}" for n in range(4)]
    repo.make_project(PORTS, **{task: {} for task in tasks})
    results = at_once([(repo, task, ("start", task, "--json")) for task in tasks])
    checkouts = [repo, *(Repo(each.expect(0).json["path"]) for each in results)]
    numbers = [word for each in checkouts for word in shown(each).split()[:3]]
    assert len(set(numbers)) == 15
    assert sorted(numbers[2::3]) == list("01234")


def test_a_port_is_free_when_chosen_and_then_stays(shop):
    shop.set_contracts({"ports": "PORT"})
    first = env_of(shop.start("api", by="ana"))["PORT"]
    shop.tf("finish", "api", by="ana")
    with socket.create_server(("127.0.0.1", int(first))):
        worktree = shop.start("api", by="ana")
    second = env_of(worktree)
    assert second["PORT"] != first and second["TASKFENCE_SLOT"] == "1"
    shop.set_contracts({"ports": ["DB_PORT", "PORT"]})
    with socket.create_server(("127.0.0.1", int(second["PORT"]))):
        assert env_of(worktree).items() > second.items()


@pytest.mark.parametrize("name", ["MY PORT", "1ST", "PATH", "TASKFENCE_OWNER", "A;rm"])
def test_a_port_needs_a_variable_of_its_own(shop, name):
    shop.set_contracts({"ports": [name]})
    assert name in shop.tf("env", code=2).err


def test_included_files_are_copied_and_only_a_changed_copy_is_kept(secrets, tmp_path):
    (secrets.path / ".env").chmod(0o640)
    (tmp_path / "outside").write_text("KEY=2")
    (secrets.path / ".env.link").symlink_to("../outside")
    worktree = secrets.start("api", by="ana")
    others = worktree.git("ls-files", "--others").out.splitlines()
    assert others == [".env", ".env.link", "src/a b/.env"]
    assert (worktree.path / ".env").stat().st_mode & 0o777 == 0o640
    assert worktree.read(".env.link") == "KEY=2"

    worktree.write({".env": "KEY=mine", "src/a b/.env": None})
    secrets.start("api", by="ana")
    assert not (worktree.path / "src/a b/.env").exists()
    assert secrets.json("finish", "api", by="ana", code=1)["kept"] == {"ignored_files": [".env"]}
    worktree.write({".env": "KEY=1"})
    secrets.write({".env": "KEY=rotated"})
    secrets.tf("finish", "api", by="ana")


def test_a_file_that_the_branch_would_not_ignore_is_not_copied(shop):
    shop.write({".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "KEY=1"})
    assert not (shop.start("api", by="ana").path / ".env").exists()


def test_a_copy_that_a_client_made_does_not_stop_finish(secrets, tmp_path):
    secrets.git("worktree", "add", "-b", "mine", tmp_path / "own")
    own = Repo(tmp_path / "own")
    own.write({".env": "KEY=1"})
    own.tf("claim", "api", by="ana")
    secrets.tf("finish", "api", by="ana")
    assert worktree_paths(secrets) == []


def test_teardown_runs_only_for_a_removal_and_its_failure_stops_that(shop, tmp_path):
    log, mended = tmp_path / "log", tmp_path / "mended"
    shop.set_contracts({"teardown": ["taskfence status", f"echo ran >>{log}; test -e {mended}"]})
    worktree = shop.start("api", by="ana")
    worktree.write({"src/api/new.py": ""})
    shop.tf("finish", "api", by="ana", code=1)
    assert not log.exists()
    worktree.write({"src/api/new.py": None})
    assert "teardown failed" in shop.tf("finish", "api", by="ana", code=2).err
    assert worktree.path.exists()

    shop.set_contracts({"teardown": ["echo data > dump.sql"]})
    kept = shop.json("finish", "api", by="ana", code=1)["kept"]
    assert kept == {"untracked_files": ["dump.sql"]}


def test_a_failed_setup_is_torn_down(shop, tmp_path):
    database = f"{tmp_path}/db$TASKFENCE_SLOT"
    shop.set_contracts({"setup": [f"touch {database}", "false"], "teardown": [f"rm {database}"]})
    assert "teardown failed" not in shop.tf("start", "api", by="ana", code=2).err
    assert not (tmp_path / "db1").exists()


def test_an_agents_shell_follows_it_from_checkout_to_checkout(secrets, tmp_path):
    secrets.set_contracts(PORTS)
    task, own, script = secrets.start("api", by="ana"), Repo(tmp_path / "own"), tmp_path / "env.sh"
    secrets.git("worktree", "add", "--detach", own.path)
    script.write_text("export THEIRS=kept")
    agent = Agent(own, "one")
    agent.env = {"CLAUDE_ENV_FILE": str(script)}
    assert f"PORT={env_of(own)['PORT']}" in agent.send("SessionStart", source="startup")
    assert own.read(".env") == "KEY=1"
    written = script.read_text()
    again = json.dumps(
        {"session_id": "one", "cwd": str(own.path), "hook_event_name": "SessionStart"}
    )
    launcher = ("sh", secrets.path / ".git/taskfence-launcher", "claude")
    assert "own ports" in own.run(*launcher, stdin=again, env=agent.env).out
    assert script.read_text() == written

    walk = f"{SHOW}; cd {task.path}/docs; {SHOW}; cd /; {SHOW}; ! cd /nowhere; cd {secrets.path}"
    seen = own.sh(f"set -eu; . {script}; {walk}; {SHOW}; echo $THEIRS").out
    assert seen == "".join(map(shown, (own, task, task, secrets))) + "kept\n"
    assert task.run("sh", "-c", f". {script}; {SHOW}").out == shown(task)
    assert "taskfence env" in Agent(own, "two", client="codex").send("SessionStart")


def test_an_agents_shell_starts_no_python_until_the_rules_change(shop, tmp_path):
    task, script = shop.start("api", by="ana"), tmp_path / "env.sh"
    agent = Agent(task, "one")
    agent.env = {"CLAUDE_ENV_FILE": str(script)}
    agent.send("SessionStart", source="startup")
    launcher = shop.path / ".git/taskfence-launcher"
    launcher.write_text(launcher.read_text().replace("    # -E and", "echo python >&2 #"))

    def shell():
        assert agent.before("ls") == ""
        done = task.sh(f"set -e; . {script}; echo $TASKFENCE_TASK $PORT")
        return done.out.split(), done.err

    assert [shell(), shell()] == [(["api"], "python\n"), (["api"], "")]
    shop.set_contracts(PORTS)
    changed = ["api", env_of(task)["PORT"]]
    assert [shell(), shell()] == [(changed, "python\n"), (changed, "")]

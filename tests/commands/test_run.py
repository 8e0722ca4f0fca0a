import signal

from task_support import running


def test_the_command_runs_in_the_worktree_as_its_owner(shop):
    worktree = shop.start("api", by="ana")
    script = 'pwd -P; echo "$TASKFENCE_OWNER $1"; git branch --show-current; cat >&2; exit 7'
    env = {"GIT_DIR": str(shop.path / ".git")}
    argv = ["taskfence", "run", "api", "--", "sh", "-c", script, "sh", "$HOME; --json"]
    done = shop.run(*argv, stdin="input", code=7, env=env, cwd="docs")
    assert done.out.splitlines() == [str(worktree.path), "ana $HOME; --json", "task/api"]
    assert done.err == "input"

    env = {"INPUT_DRY-RUN": "yes", "TASKFENCE_OVERRIDE": "why"}
    seen = shop.run("taskfence", "run", "api", "--", "env", env=env).out
    assert "INPUT_DRY-RUN=yes" in seen and "TASKFENCE_OVERRIDE" not in seen

    line = ("A=b", "printenv A && git branch --show-current")
    assert shop.run("taskfence", "run", "api", "--", *line).out == "b\ntask/api\n"
    worktree.sh("printf '#!/bin/sh\\necho ran' > a=b && chmod +x a=b")
    assert shop.run("taskfence", "run", "api", "--", "./a=b", env=env).out == "ran\n"


def test_run_rechecks_the_owner_and_the_worktree(shop):
    assert shop.json("claim", "api", by="ana")["worktree"] is None
    assert "taskfence start api" in shop.tf("run", "api", "--", "false", by="ana", code=1).err
    shop.start("api", by="ana")
    assert "belongs to ana" in shop.tf("run", "api", "--", "false", by="bob", code=1).err
    for program in ("no-such-program", "./README.md", "src/api", "", "A=b"):
        assert "cannot run" in shop.tf("run", "api", "--", program, by="ana", code=2).err
    shop.tf("release", "api", by="ana")
    assert "nobody holds" in shop.tf("run", "api", "--", "false", by="ana", code=1).err


def test_signals_reach_the_command_while_the_worktree_is_in_use(shop):
    worktree = shop.start("api", by="ana")
    script = "exec 3>&- 4>&- 5>&-; trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    with running(shop, "api", script) as process:
        try:
            assert shop.task("api")["worktree"]["in_use"] is True
            assert shop.json("finish", "api", by="ana", code=1)["status"] == "in_use"
        finally:
            process.terminate()
        assert process.wait() == 9

    worktree.commit({"src/api/new.py": ""}, hooks=False)
    worktree.write({"src/api/new.py": "more"})
    facts = shop.task("api")["worktree"]
    assert (facts["dirty"], facts["ahead"], facts["in_use"]) == (True, 1, False)


def test_a_run_sees_its_own_worktree_in_use(shop):
    shop.start("api", by="ana")
    done = shop.run("taskfence", "run", "api", "--", "taskfence", "finish", "api", code=1)
    assert "a command is running" in done.err


def test_a_killed_run_is_not_in_use_though_a_child_lingers(shop):
    shop.start("api", by="ana")
    with running(shop, "api", "exec 3<&0; (echo ready; cat <&3) & wait") as process:
        process.kill()
        assert process.wait() == -signal.SIGKILL
        assert shop.json("finish", "api", by="ana")["status"] == "removed"
        print("still here", file=process.stdin, flush=True)
        assert process.stdout.readline() == "still here\n"

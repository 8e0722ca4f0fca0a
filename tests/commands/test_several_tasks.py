from support import Agent
from task_support import worktree_paths


def test_each_task_is_tried_and_the_worst_answer_is_the_exit_code(shop):
    answer = shop.json("start", "ui", "nothing", "api", "api", by="ana", code=2)
    assert answer["status"] == "error"
    assert [each["status"] for each in answer["results"]] == ["blocked", "error", "started"]
    assert answer["results"][2] == shop.json("start", "api", by="ana") | {"notes": []}
    assert [each["door"] for each in shop.json("status")["refusals"]] == ["start"]

    done = shop.tf("start", "ui", "api", by="ana", code=1)
    assert "bob" in done.err and "Task api has the worktree" in done.out


def test_several_are_finished_from_inside_the_first(shop):
    assert shop.json("start", "api", "ui", by="lead")["status"] == "prepared"
    argv = ("taskfence", "finish", "api", "ui", "--json")
    answer = shop.run(*argv, by="lead", cwd=".worktrees/api").json
    assert [each["status"] for each in answer["results"]] == ["removed", "removed"]
    assert worktree_paths(shop) == []


def test_a_conversation_keeps_the_task_that_it_got_when_another_fails(repo):
    repo.make_project(api={}, db={}, ui={"owner": "bob"})
    agent = Agent(repo, "one", subagent="helper")
    agent.sh("taskfence start nothing api db neither", code=2)
    assert repo.task("api")["state"] == repo.task("db")["state"] == "claimed"
    assert agent.write_denial(".worktrees/api/src/api/new.py") == ""

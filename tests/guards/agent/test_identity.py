"""Who a conversation is, in its tool calls and in its commits."""

import shlex

import pytest
from conversations import Conversation, offered
from support import Repo, claim_flags, task_toml

API, UI = "src/api/routes.py", "src/ui/app.js"


def may_write(conversation, *paths):
    return [path for path in paths if not conversation.write_denial(path)]


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_two_conversations_in_one_checkout(repo, client):
    repo.make_project()
    one, two = (Conversation(repo, session, client) for session in ("one", "two"))
    one.tf("claim", "api", *claim_flags("src/api"))
    two.tf("claim", "ui", *claim_flags("src/ui"))
    assert repo.task("api")["owner"] != repo.task("ui")["owner"]
    assert may_write(one, API, UI, "CHANGELOG.md") == [API]
    assert may_write(two, API, UI, "CHANGELOG.md") == [UI]

    repo.write({API: "1\n", UI: "2\n"})
    repo.git("add", "-A")
    denial = one.before("git commit -m x")
    assert f"refused to commit {UI}" in denial
    assert one.sh(offered(denial, "git commit"))[1] == ""
    assert two.sh("git commit -m ui")[1] == ""
    assert repo.git("log", "-2", "--format=", "--name-only").out.split() == [UI, API]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_commit_in_a_script_never_passes_as_the_person(shop, client):
    shop.write({"CHANGELOG.md": "mine\n", "commit.sh": "git commit -am x"})
    result, _ = Conversation(shop, "one", client).sh("sh commit.sh", code=1)
    assert "[shared_artifact]" in result.err
    shop.sh("sh commit.sh")


def test_claims_announced_at_once_in_shells_without_ids(repo):
    repo.make_project(api={}, ui={})
    one, two = (Conversation(repo, session, "gemini") for session in ("one", "two"))
    assert one.before("taskfence claim api") == two.before("taskfence claim ui") == ""
    repo.tf("claim", "api", env=one.shell_env)
    repo.tf("claim", "ui", env=two.shell_env)
    assert (may_write(one, API, UI), may_write(two, API, UI)) == ([API], [UI])


def test_a_contracts_owner_goes_to_the_first_conversation_that_claims(shop):
    first, second = Conversation(shop, "first"), Conversation(shop, "second")
    assert may_write(first, API) == []
    assert not first.may_run(f"taskfence claim api && rm {UI}")
    assert may_write(first, API) == []
    first.tf("claim", "api")
    second.tf("claim", "api", code=1)
    assert (may_write(first, API, UI), may_write(second, API, UI)) == ([API], [])
    assert second.may_run(f"taskfence claim ui && echo x >> {UI}")


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_subagent_is_its_parent_until_it_claims(shop, client):
    parent = Conversation(shop, "s", client, owner="ana")
    child = Conversation(shop, "s", client, owner="ana", subagent="child")
    assert may_write(child, API, UI) == [API]
    child.tf("claim", "ui")
    assert (may_write(parent, API, UI), may_write(child, API, UI)) == ([API], [UI])
    assert child.sh(f"echo x >> {UI} && git commit -m ui {UI}")[1] == ""


def test_solo_work_is_never_in_the_way(repo):
    repo.make_project({"shared": ["CHANGELOG.md", "package*.json"], "unowned": "deny"})
    solo, late = Conversation(repo, "solo"), Conversation(repo, "late")
    assert solo.may_run("npm install left-pad; git stash; git reset --hard; git clean -fd")
    contract = shlex.quote(task_toml("api", owner="ana"))
    write = f"mkdir -p .taskfence/tasks && echo {contract} > .taskfence/tasks/api.toml"
    assert solo.sh(f"{write} && git add -A && git commit -m plan")[1] == ""
    # It wrote the contracts, so it stays the integrator now that somebody holds a claim.
    assert may_write(solo, "CHANGELOG.md", API) == ["CHANGELOG.md"]
    assert may_write(late, "CHANGELOG.md", API) == []


def test_only_the_integrators_clone_lends_its_rights(repo):
    repo.make_project()
    repo.git("config", "taskfence.owner", "ana")
    agent = Conversation(repo, "s")
    agent.tf("init", "--integrator", "lead")
    assert repo.git("config", "taskfence.owner").out == "ana\n"
    assert may_write(agent, "CHANGELOG.md", ".git/config", API) == [API]


def test_worktrees(shop, bob):
    api, ui = shop.start("api", by="ana"), shop.start("ui", by="bob")
    ana = Conversation(api, "launched-there")
    assert may_write(ana, API, UI, "CHANGELOG.md") == [API]
    for elsewhere in (shop, ui):
        ana.cwd = elsewhere.path
        denial = ana.write_denial(API)
        assert "[wrong_worktree]" in denial and str(api.path / API) in denial
        assert ana.write_denial(api.path / API) == ""
    assert "[wrong_worktree]" in ana.write_denial(UI)

    visitor = Conversation(shop, "visitor")
    assert visitor.may_run("ls")
    visitor.cwd = api.path
    assert "[wrong_worktree]" in visitor.write_denial(API)

    assert bob.may_run(f"cd {ui.path} && echo x >> {UI} && git commit -am x")
    assert "worktree of task api" in bob.before(f"rm -rf {api.path.parent}")


def test_an_orchestrator_prepares_worktrees_for_its_subagents(repo):
    repo.make_project(api={}, ui={})
    orchestrator = Conversation(repo, "s")
    trees = {task: orchestrator.tf("start", task, "--json").json["path"] for task in ("api", "ui")}
    workers = {task: Conversation(repo, "s", subagent=task) for task in trees}
    for task, worker in workers.items():
        worker.tf("claim", task)
    paths = [f"{trees['api']}/{API}", f"{trees['ui']}/{UI}"]
    assert [may_write(worker, *paths, API) for worker in workers.values()] == [paths[:1], paths[1:]]
    assert workers["api"].sh(f"cd {trees['api']} && echo x >> {API} && git commit -am x")[1] == ""


def test_what_run_starts_is_judged_in_the_tasks_worktree(shop, ana, lead):
    shop.start("api", by="ana")
    for conversation in (ana, lead):
        assert conversation.may_run(f"taskfence run api -- rm {API}")
        assert "[owned_by_other]" in conversation.before(f"taskfence run api -- rm {UI}")
        assert "[owned_by_other]" in conversation.before(f"taskfence run api -- A=b 'rm {UI}'")


def test_the_ways_out_that_a_denial_offers(shop, ana):
    request = offered(ana.write_denial("CHANGELOG.md"), "taskfence request")
    ana.tf(*shlex.split(request)[1:])
    assert "CHANGELOG.md" in shop.tf("status").out
    shop.tf("lend", "CHANGELOG.md", "--to", "api")
    assert ana.write_denial("CHANGELOG.md").endswith("lent you CHANGELOG.md; you may write it now.")

    stranger = Conversation(shop, "stranger")
    grant = offered(stranger.write_denial(UI), "taskfence grant")
    words = shlex.split(grant)[1:]
    assert "[guard_bypass]" in stranger.before(grant)
    assert shop.json(*words, env=stranger.shell_env, code=1)["reasons"] == ["guard_bypass"]
    assert shop.tf(*words).out == "Conversation stranger is now bob.\n"
    assert may_write(stranger, API, UI) == [UI]
    typos = shop.tf("grant", "strangr", "bbo").out
    assert "Did you mean stranger?" in typos and "bbo holds no task" in typos
    shop.tf("grant", "stranger", " ", code=2)
    assert {"refused", "grant"} <= {event["action"] for event in shop.json("log")["events"]}


def test_a_read_only_skill_holds_its_conversation_alone(shop, ana):
    skill = 'task_kind = "review"\nallowed_scopes = ["all"]\nallowed_effects = ["read-only"]\n'
    shop.commit({".taskfence/skills/review.toml": skill}, hooks=False)
    select = ["skill", "select", "review", "--kind=review", "--scope=all", "--effect=read-only"]
    reviewer = Conversation(shop, ana.session, owner="ana", subagent="reviewer")
    reviewer.tf(*select)
    assert "[skill_read_only]" in reviewer.write_denial("README.md")
    assert ana.write_denial(API) == ""

    ana.tf(*select)
    shop.write({API: "edited\n"})
    for command in (f"rm {API}", f"git add {API}", "git commit -am x", "git stash"):
        assert "[skill_read_only]" in ana.before(command), command
    assert ana.may_run("git diff > /tmp/review.diff; pytest > test.log")
    ana.tf("skill", "done")
    assert ana.write_denial(API) == ""


def test_an_owners_subagent_works_in_a_worktree_that_its_client_made(shop):
    home, root = shop.start("api", by="ana"), shop.path / ".claude/worktrees/agent-1"
    parent = Conversation(home, "parent")
    parent.start(), home.git("worktree", "add", "-q", root)
    helper = Conversation(Repo(root), "parent", subagent="1")
    assert helper.edit("src/api/routes.py") + helper.run("git commit -qam Work") == ""
    assert "[owned_by_other]" in helper.edit("src/ui/app.js")
    assert "[wrong_worktree]" in helper.edit(shop.path / "src/api/routes.py")
    helper.end()
    assert parent.edit(root / "src/api/routes.py") == ""
    namesake = Conversation(Repo(root), "namesake", owner="ana")
    assert "[wrong_worktree]" in namesake.edit("src/api/routes.py")

import pytest
from conversations import Conversation, offered
from support import Agent, Repo, claim_flags
from task_support import hours_later, printed_commands


def test_an_open_task_is_claimed_released_and_claimed_again(repo):
    repo.make_project(api={})
    verdict = repo.json("claim", "api", by="Ana")
    assert (verdict["status"], verdict["route"]) == ("ready", "isolated_task")
    assert (verdict["owner"], verdict["isolated_paths"]) == ("ana", ["src/api"])
    ledger = repo.rev("refs/taskfence/ledger")
    repo.tf("claim", "api", by="ana")
    assert repo.json("claim", "api", by="bob", code=1)["reasons"] == [
        "exclusive_path_already_claimed"
    ]
    assert repo.json("release", "api", by="bob", code=1)["reasons"] == ["owned_by_other"]
    assert repo.rev("refs/taskfence/ledger") == ledger

    repo.tf("release", "api", by="ana")
    assert repo.task("api")["state"] == "open"
    repo.tf("claim", "api", by="bob")
    repo.tf("release", "api", by="lead")
    assert repo.task("api")["owner"] is None


def test_a_contract_supersedes_flags_and_a_release_overrides_its_owner(shop):
    assert "flags were not used" in shop.tf("claim", "api", *claim_flags("docs"), by="ana").out
    assert shop.task("api")["paths"] == ["src/api"]
    shop.tf("release", "api", by="ana")
    shop.tf("check", "src/api/routes.py", by="bob")
    shop.set_contracts(api={"owner": "cy"})
    assert shop.task("api")["owner"] == "cy"


def test_flags_add_to_a_held_task_and_redefine_a_released_one(shop):
    shop.tf("claim", "words", *claim_flags("docs"), by="cy")
    shop.tf("claim", "words", "--path", "README.md", by="cy")
    assert shop.task("words")["paths"] == ["docs", "README.md"]
    shop.tf("claim", "words", "--path", "lib", by="bob", code=1)
    clash = shop.json("claim", "words", "--path", "src/**/*.js", by="cy", code=1)
    assert clash["conflict"]["owner"] in ("ana", "bob")
    assert shop.task("words")["paths"] == ["docs", "README.md"]

    shop.tf("release", "words", by="cy")
    shop.tf("claim", "words", "--path", "README.md", by="cy")
    assert shop.task("words")["paths"] == ["README.md"]


def test_paths_mean_what_the_shell_user_meant(shop, tmp_path):
    (tmp_path / "link").symlink_to(shop.path)
    paths = ["guide.md", "./new/", "../lib", "tests/**/*.py", f"{tmp_path}/link/README.md", "/bin"]
    shop.tf("claim", "words", *claim_flags(*paths), by="cy", cwd="docs")
    wanted = ["docs/guide.md", "docs/new", "lib", "tests/**/*.py", "README.md", "bin"]
    assert [path.rstrip("/") for path in shop.task("words")["paths"]] == wanted


def test_an_incomplete_claim_prints_one_that_works(shop):
    refusal = shop.tf("claim", "words", "--path", "docs", by="cy", code=1)
    shop.sh(printed_commands(refusal.err)[0], by="cy")
    assert shop.task("words")["owner"] == "cy"


def test_bad_claims_change_nothing(shop):
    for code, words in (
        (2, ["nothing"]),
        (2, ["../up", *claim_flags("docs")]),
        (2, ["API", *claim_flags("docs")]),
        (2, ["words", *claim_flags("../docs")]),
        (2, ["words", *claim_flags("!docs")]),
        (1, ["words", *claim_flags(" ")]),
        (1, ["words", *claim_flags("CHANGELOG.md")]),
    ):
        shop.tf("claim", *words, by="cy", code=code)
    assert [task["id"] for task in shop.json("status")["tasks"]] == ["api", "ui"]


@pytest.mark.parametrize(
    ("settings", "path"), [({}, "**"), ({}, "."), ({}, "**/*"), ({"unowned": "deny"}, "docs")]
)
def test_some_paths_from_flags_need_the_integrator(repo, settings, path):
    repo.make_project(settings)
    refusal = repo.json("claim", "wide", *claim_flags(path), by="cy", code=1)
    assert refusal["reasons"] == ["integrator_required"]
    repo.tf("claim", "wide", *claim_flags(path), by="lead")


def test_requested_shared_writes_are_filed_with_the_integrator(repo):
    repo.make_project(api={"requested_shared_writes": ["CHANGELOG.md"]})
    assert repo.json("claim", "api", by="ana")["status"] == "requires_integration"
    [request] = repo.json("status")["requests"]
    assert (request["path"], request["by"], request["to"]) == ("CHANGELOG.md", "ana", "lead")


def test_a_claim_adopts_an_unbound_worktree_but_not_another_tasks(shop, tmp_path):
    shop.git("worktree", "add", "-qb", "mine", tmp_path / "own")
    own = Repo(tmp_path / "own")
    assert own.json("claim", "api", by="ana")["worktree"] == str(own.path)
    started = shop.json("start", "api", by="ana")
    assert (started["path"], started["branch"]) == (str(own.path), "mine")
    assert own.json("claim", "words", *claim_flags("docs"), by="ana")["worktree"] is None

    shop.git("worktree", "add", "-qb", "task/ui", tmp_path / "bobs")
    assert Repo(tmp_path / "bobs").json("claim", "words", by="ana")["worktree"] is None


def test_a_stale_claim_holds_until_it_is_taken_over_with_its_work(shop):
    worktree = shop.start("api", by="ana")
    worktree.write({"src/api/half.py": "half done\n"})
    live = shop.tf("claim", "api", "--take-over", by="cy", code=1)
    assert "has not been silent for 2h" in live.err
    with hours_later(3):
        assert shop.task("api")["stale"] is True
        shop.tf("check", "src/api/routes.py", by="cy", code=1)
        [advice] = printed_commands(shop.tf("claim", "api", by="cy", code=1).err)
        assert printed_commands(shop.tf("recover", "api", by="cy").out) == [advice]
        shop.tf(*advice.split()[1:], by="cy")
        assert shop.task("api")["stale"] is False

    assert shop.start("api", by="cy").read("src/api/half.py") == "half done\n"
    denial = Agent(worktree, "old", owner="ana").write_denial("src/api/half.py")
    assert "taken over" in denial and "cy" in denial
    assert "taken over" in worktree.commit({"src/api/x.py": ""}, by="ana", code=1).err
    assert "No longer yours: api (taken over; cy has it)" in shop.tf("brief", by="ana").out


def test_tool_calls_and_commits_are_heartbeats(shop):
    def last_seen():
        return shop.task("api")["last_seen"]

    before = last_seen()
    assert Agent(shop, "one", owner="ana").write_denial("src/api/x.py") == ""
    after_call = last_seen()
    shop.commit({"src/api/x.py": ""}, by="ana")
    assert before < after_call < last_seen()


def test_only_the_integrator_takes_a_claim_made_on_another_machine(shop):
    shop.tf("claim", "api", by="ana")
    shop.git("config", "taskfence.clone", "elsewhere")
    with hours_later(3):
        assert "another machine" in shop.tf("claim", "api", "--take-over", by="cy", code=1).err
        assert "--take-over" not in shop.tf("recover", "api", by="cy").out
    shop.tf("claim", "api", "--take-over", by="lead")
    assert shop.task("api")["owner"] == "lead"


@pytest.mark.parametrize("case", ["claimed", "delivered", "claimed elsewhere"])
def test_the_way_to_an_ended_conversations_task_works(repo, case):
    repo.make_project(api={}, ui={"owner": "bob"})
    first, second = Conversation(repo, "one"), Conversation(repo, "two")
    first.sh("taskfence claim api")
    if case == "delivered":
        first.sh("echo x > src/api/x.py && git add src/api && git commit -qm Work")
        first.sh("taskfence deliver api")
    first.end()
    if case == "claimed elsewhere":
        repo.git("config", "taskfence.clone", "another")

    denial = second.write("src/api/routes.py")

    assert ("--take-over" in denial) == (case == "claimed")
    if case != "claimed":
        repo.sh(offered(denial, "taskfence handover"), by="lead")
    second.follow(denial, "taskfence claim")
    assert second.write("src/api/routes.py") == ""


def test_a_person_with_no_name_is_not_told_that_a_held_task_has_no_owner(shop):
    shop.git("config", "user.email", "stranger@example.org")
    shop.git("config", "--unset", "taskfence.owner", code=None)
    refusal = shop.tf("start", "api", code=1).err
    assert "no owner" not in refusal and "Say who you are" in refusal

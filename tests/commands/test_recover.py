import pytest
from delivering import run_hints
from support import Agent, Repo, claim_flags, task_toml
from task_support import integrate, printed_commands

OUTPUT = "src/api/schema.json"
UNGUARDED = ("-c", "core.hooksPath=/dev/null")


@pytest.fixture
def chain(repo, replays):
    """`ui` depends on `api`."""
    tasks = {"api": {"owner": "ana", "outputs": [OUTPUT]}, "ui": {"depends_on": ["api"]}}
    return replays.run("chain", repo, lambda: repo.make_project(**tasks))


def verdict(repo, *args, code):
    answer = repo.json("recover", *args, code=code)
    return answer["status"], answer["phase"]


def test_a_prerequisite_must_be_integrated_with_its_outputs(chain, tmp_path):
    chain.write({"history.json": '\ufeff{"api": "Complete"}'})
    blocked = chain.json("recover", "ui", "--history", "history.json", code=1)
    assert (blocked["phase"], blocked["missing"]) == ("missing_prerequisite", ["artifacts.api"])
    assert "whatever the history says. ana must deliver it" in blocked["message"]
    conflict = chain.json("recover", "api", "--history", "history.json", code=1)
    assert conflict["conflicts"] == ["historySummary.api", "currentState.api"]
    for verb, who in (("claim", "bob"), ("start", "bob"), ("start", "lead")):
        assert chain.json(verb, "ui", by=who, code=1)["reasons"] == ["missing_prerequisite"]

    integrate(chain, "api", "ana", {OUTPUT: "{}", "src/api/more.py": ""})
    assert verdict(chain, "ui", code=0) == ("ready", "task_claimable")
    chain.git("clone", "-q", ".", tmp_path / "fresh")
    assert verdict(Repo(tmp_path / "fresh"), "ui", code=0) == ("ready", "task_claimable")

    chain.commit({OUTPUT: None}, "-m", "Drop the schema", hooks=False)
    chain.write({OUTPUT: "only on disk"})
    refusal = chain.json("recover", "ui", code=1, cwd="docs")
    assert f"lacks its output {OUTPUT}" in refusal["message"]
    assert len(run_hints(chain, refusal["hints"], by="bob", cwd="docs").out.splitlines()) == 2


@pytest.mark.parametrize("reverted", ["the merge", "the work"])
def test_a_reverted_integration_is_a_conflict_that_the_advice_repairs(chain, reverted):
    integrate(chain, "api", "ana", {OUTPUT: "{}"})
    what = ["-m1", "HEAD"] if reverted == "the merge" else ["task/api"]
    chain.git(*UNGUARDED, "revert", "--no-edit", *what)
    assert verdict(chain, "ui", code=1) == ("blocked", "missing_prerequisite")
    conflict = chain.json("recover", "api", code=1)
    assert conflict["conflicts"] == ["currentState.api", "progress.api"]
    run_hints(chain, conflict["hints"], by="lead", cwd="docs")
    assert verdict(chain, "api", code=0) == ("ready", "task_claimable")
    assert chain.task("api")["state"] == "open"


def test_a_contract_moved_to_done_without_its_work_is_a_conflict(chain):
    chain.start("api", by="ana").commit({OUTPUT: "{}"}, hooks=False)
    contract = chain.read(".taskfence/tasks/api.toml")
    moved = {".taskfence/tasks/api.toml": None, ".taskfence/done/api.toml": contract}
    chain.commit(moved, hooks=False)
    conflict = chain.json("recover", "api", code=1)
    assert conflict["phase"] == "state_conflict"
    run_hints(chain, conflict["hints"], by="lead")
    assert chain.json("recover", "api")["task_state"] == "claimed"


def test_recover_shows_what_the_last_owner_left(shop):
    worktree = shop.start("api", by="ana")
    worktree.commit({"src/api/one.py": ""}, hooks=False)
    worktree.git("switch", "-q", "--detach")
    worktree.commit({"src/api/two.py": ""}, hooks=False)
    worktree.write({"src/api/half.py": ""})
    shop.tf("handover", "api", "--to", "cy", "--note", "tests next\n  rm -r src", by="ana")
    left = shop.json("recover", "api", by="cy")["left"]
    assert (left["worktree"], left["uncommitted"]) == (str(worktree.path), ["src/api/half.py"])
    assert (len(left["unmerged_commits"]), left["notes"][0]["by"]) == (2, "ana")
    assert printed_commands(shop.tf("recover", "api", by="cy").out) == ["taskfence claim api"]

    shop.write({"src/ui/half.js": "", "docs/other.md": ""})
    assert "taskfence start" not in shop.tf("recover", "ui", by="bob").out
    shop.tf("release", "ui", by="bob")
    assert shop.json("recover", "ui")["left"]["uncommitted"] == ["src/ui/half.js"]


def test_recover_reads_the_shared_ledger_and_does_without_it(repo, tmp_path):
    repo.make_project({"remote": "origin"}, api={})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "hub.git")
    repo.git("remote", "add", "origin", tmp_path / "hub.git")
    repo.git("clone", "-q", tmp_path / "hub.git", tmp_path / "other")
    repo.tf("claim", "api", by="ana")
    other = Repo(tmp_path / "other")
    assert other.json("recover", "api")["owner"] == "ana"
    (tmp_path / "hub.git").rename(tmp_path / "away.git")
    assert "this clone's copy" in other.tf("recover", "api").err


def test_bad_histories_and_dependencies_are_errors(shop):
    for content in ("{", "[]", '{"api": true}'):
        shop.write({"history.json": content})
        assert "history.json" in shop.tf("recover", "api", "--history", "history.json", code=2).err
    shop.tf("recover", "api", "--history", "absent.json", code=2)
    shop.commit({".taskfence/done/old.toml": task_toml("old", depends_on=["gone"])}, hooks=False)
    assert shop.json("recover", "old")["task_state"] == "integrated"
    shop.set_contracts(api={"depends_on": ["nothing"]})
    assert "no task nothing" in shop.tf("recover", "api", code=2).err
    shop.set_contracts(api={"depends_on": ["ui"]}, ui={"depends_on": ["api"]})
    assert "cycle" in shop.tf("claim", "api", by="ana", code=2).err


def test_the_brief_tells_an_agent_its_terms_when_it_starts(repo):
    settings = {"forbidden": ["publish a release"], "context": ["docs/guide.md"]}
    terms = {"owner": "ana", "acceptance": ["pytest -q"], "stop_conditions": ["schema changes"]}
    repo.make_project(settings, api=terms, ui={})
    worktree = repo.start("api", by="ana")
    repo.tf("request", "src/api/routes.py", "--why", "add a route", by="bob")
    text = Agent(worktree, "cold").send("SessionStart", source="compact")
    for fact in (
        "You are ana.",
        "Paths: src/api",
        f"Work only in its worktree: {worktree.path}",
        "Done when: pytest -q",
        "Stop if: schema changes",
        "Forbidden: publish a release",
        "Read first: docs/guide.md",
        'src/api/routes.py, from bob: "add a route"',
        "ui (src/ui)",
        "taskfence deliver api",
    ):
        assert fact in text


def test_the_brief_offers_only_what_can_be_done(chain):
    chain.set_contracts(wide={"exclusive_paths": ["src"]}, db={})
    newcomer = chain.json("brief", by="cy")
    assert (newcomer["open_tasks"], newcomer["next"]) == (["db"], "taskfence claim db")
    chain.set_contracts(ui={"owner": "bob", "depends_on": ["api"]})
    assert chain.json("brief", by="bob")["next"].startswith("taskfence recover ui")
    chain.tf("escalate", "api", "--why", "stuck", by="ana")
    assert "deliver" not in chain.json("brief", by="ana")["next"]
    assert chain.json("brief", by="lead")["next"].startswith("taskfence decide api")


def test_the_brief_is_short_however_large_the_board(repo):
    many = [f"line\n{number}" for number in range(50)]
    terms = {"objective": "a\nb" * 500, "acceptance": many, "stop_conditions": many}
    tasks = {f"t{number}": terms | {"owner": "ana"} for number in range(30)}
    tasks |= {f"open{number}": terms for number in range(30)}
    repo.make_project({"objective": "x\ny", "forbidden": many, "context": ["README.md"]}, **tasks)
    for number in range(5):
        repo.tf("request", f"src/t{number}/x", "--why", "one\ntwo", by="bob")
    for task in ("t0", "t1"):
        repo.tf("start", task, by="ana")
        repo.tf("escalate", task, "--why", "one\ntwo", by="ana")
    repo.tf("claim", "lost", *claim_flags("lib"), by="ana")
    repo.tf("claim", "lost", "--take-over", by="lead")
    lines = repo.tf("brief", by="ana").out.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 400
    assert lines[-2] == "Next:"

    late = {"owner": "ana"}
    repo.set_contracts(
        {"objective": "x", "forbidden": many, "validate": ["seq 99; false"]}, t2=late
    )
    repo.tf("deliver", "t2", by="ana")
    repo.tf("integrate", "t2", by="lead", code=1)
    lines = repo.tf("brief", by="ana").out.splitlines()
    assert len(lines) <= 40 and "  | 99" in lines

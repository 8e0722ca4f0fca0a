import pytest
from racing import at_once, git_wrapper, killed_after
from support import Agent, Repo, claim_flags

from taskfence.store.ledger import remote

LEDGER = "refs/taskfence/ledger"


class Team:
    def __init__(self, first):
        self.first = first
        self.hub = Repo(first.path.parent / "hub.git")
        first.git("init", "-q", "--bare", self.hub.path)
        first.git("remote", "add", "origin", self.hub.path)

    def share(self):
        self.first.set_contracts({"remote": "origin"})
        self.first.git("push", "-q", "-u", "origin", "main")
        return self

    def clone(self, name):
        self.first.git("clone", "-q", self.hub.path, self.hub.path.with_name(name))
        return Repo(self.hub.path.with_name(name))


@pytest.fixture
def team(shop):
    return Team(shop).share()


def claim(repo, task, path=None, **options):
    return repo.tf("claim", task, *claim_flags(path or task), by=f"{task}-owner", **options)


def held(repo):
    return {task["id"] for task in repo.json("status")["tasks"] if task["owner"]} - {"api", "ui"}


def test_of_8_clones_that_claim_one_path_exactly_one_wins(team):
    clones = [team.clone(f"c{n}") for n in range(8)]
    calls = [
        (clone, f"o{n}", ["claim", f"t{n}", *claim_flags("docs")]) for n, clone in enumerate(clones)
    ]
    results = at_once(calls)
    assert sorted(result.code for result in results) == [0] + [1] * 7, [
        each.text for each in results
    ]
    assert {clone.rev(LEDGER) for clone in clones} == {team.hub.rev(LEDGER)}


def test_clones_that_race_for_different_paths_all_hold(team):
    calls = [
        (team.clone(f"c{n}"), f"o{n}", ["claim", f"t{n}", *claim_flags(f"p{n}")]) for n in range(4)
    ]
    assert [result.text for result in at_once(calls) if result.code] == []
    team.first.tf("sync")
    assert held(team.first) == {"t0", "t1", "t2", "t3"}


@pytest.mark.parametrize("first_command", ["sync", "init"])
def test_a_clone_picks_the_ledger_up_and_says_how_old_its_copy_is(team, first_command):
    claim(team.first, "docs")
    other = team.clone("other")
    assert "never synced" in other.tf("status").out
    other.tf(first_command)
    assert held(other) == {"docs"}
    assert other.json("status")["synced_seconds_ago"] >= 0


def test_a_write_sees_a_contract_that_this_clone_has_not_pulled(team):
    other = team.clone("other")
    team.first.set_contracts(guide={"owner": "cy", "exclusive_paths": ["docs"]})
    team.first.git("push", "-q")
    assert "task guide" in claim(other, "docs", code=1).err


def test_local_ledgers_are_carried_over_and_a_clash_is_told(shop):
    team = Team(shop)
    shop.git("push", "-q", "-u", "origin", "main")
    other = team.clone("other")
    claim(shop, "docs")
    claim(other, "tools")
    claim(other, "guide", "docs/guide.md")
    team.share()
    assert shop.json("sync")["how"] == "carried_over"
    other.git("pull", "-q")
    assert other.json("sync")["lost"] == ["guide"]
    shop.tf("sync")
    assert held(shop) == held(other) == {"docs", "tools"}
    assert {"docs", "tools", "guide"} <= {event["task"] for event in shop.json("log")["events"]}


def test_without_the_remote_writes_fail_and_hooks_go_on(team, tmp_path):
    repo = team.first
    claim(repo, "docs")
    before = repo.rev(LEDGER)
    team.hub.path.rename(tmp_path / "gone")
    assert "does not appear to be a git repository" in claim(repo, "tools", code=2).err
    assert repo.rev(LEDGER) == before
    offline = 'case " $* " in *" fetch "*|*" push "*|*" ls-remote "*) touch "$HOME/online";; esac'
    env = git_wrapper(tmp_path / "bin", f'{offline}\nexec "$GIT" "$@"')
    (repo.path / ".git/taskfence/snapshot").unlink()
    agent = Agent(repo, "s", owner="ana")
    agent.env |= env
    assert "task docs" in agent.write_denial("docs/guide.md")
    repo.commit({"src/api/a.py": ""}, by="ana")
    repo.sh('test ! -e "$HOME/online"')


def test_a_remote_that_refuses_or_hangs_is_exit_2_with_the_reason(team, tmp_path, monkeypatch):
    claim(team.first, "docs")
    before = team.first.rev(LEDGER)
    team.hub.write({"hooks/pre-receive": "#!/bin/sh\necho 'no custom refs here'; exit 1\n"})
    (team.hub.path / "hooks/pre-receive").chmod(0o755)
    assert "no custom refs here" in claim(team.first, "tools", code=2).err
    monkeypatch.setattr(remote, "TIMEOUT", 0.3)
    env = git_wrapper(
        tmp_path / "bin", 'case "$*" in *ls-remote*) exec sleep 60;; esac\nexec "$GIT" "$@"'
    )
    assert "no answer" in claim(team.first, "tools", env=env, code=2).err
    assert team.first.rev(LEDGER) == team.hub.rev(LEDGER) == before


@pytest.mark.parametrize(
    "damage", [["-d", LEDGER], [LEDGER, f"{LEDGER}^"]], ids=["deleted", "rewound"]
)
@pytest.mark.parametrize("meanwhile", [set(), {"late"}], ids=["idle", "written since"])
def test_a_remote_that_lost_events_is_noticed_and_restored(team, damage, meanwhile):
    repo, other = team.first, team.clone("other")
    claim(repo, "docs")
    claim(repo, "tools")
    team.hub.git("update-ref", *damage)
    for task in meanwhile:
        claim(other, task)
    repo.tf("sync", code=2)
    error = claim(repo, "more", code=2).err
    assert held(repo) == {"docs", "tools"}
    repo.sh(error.splitlines()[-1])
    other.tf("sync")
    assert held(other) == held(repo) == {"docs", "tools"} | meanwhile


def test_the_first_use_of_a_remote_warns_of_nothing(team):
    assert "restore" not in team.first.tf("sync").text
    assert claim(team.first, "docs").err == ""


def test_a_claim_that_only_the_loss_made_possible_yields_at_the_restore(team):
    claim(team.first, "docs")
    team.hub.git("branch", "task/docs", "main")
    team.hub.git("update-ref", "-d", LEDGER)
    fresh = team.clone("fresh")
    assert "has no ledger" in claim(fresh, "guide", "docs/guide.md").err
    assert team.first.json("sync", "--restore")["lost"] == ["guide"]
    fresh.tf("sync")
    assert held(fresh) == held(team.first) == {"docs"}


def test_a_claim_killed_after_it_won_on_the_remote_is_not_lost(team):
    arguments = ("claim", "docs", *claim_flags("docs"))
    assert killed_after("push", team.first, *arguments, by="cy") == -9
    team.first.tf(*arguments, by="cy")
    assert [event["task"] for event in team.first.json("log")["events"]] == ["docs"]
    assert team.first.rev(LEDGER) == team.hub.rev(LEDGER)


def test_a_lock_left_on_the_remote_is_named(team, monkeypatch):
    monkeypatch.setattr(remote, "LOCK_PATIENCE", 0)
    claim(team.first, "one")
    team.hub.write({f"{LEDGER}.lock": ""})
    assert "ledger.lock" in claim(team.first, "two", code=2).err
    assert held(team.first) == {"one"}

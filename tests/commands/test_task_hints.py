"""The `hints` of the task commands are run as given, and get their reader unstuck."""

import shutil

import pytest
import tomli_w
from support import Agent, claim_flags

from taskfence.core.text import BLANK


def follow(repo, hint, by=None, blank="filled in", **options):
    program, *words = (blank if word == BLANK else word for word in hint["argv"])
    if program == "taskfence":
        return repo.tf(*words, by=by, **options)
    return repo.run(program, *words, by=by, **options)


def assert_unstuck(repo, *words, reason, by=None, helper=None, **filling):
    """The command is refused; `helper`, or else the reader, follows its hint; then it passes."""
    refusal = repo.json(*words, by=by, code=1)
    assert refusal["reasons"] == [reason]
    [hint] = refusal["hints"]
    follow(repo, hint, helper or by, **filling)
    return repo.json(*words, by=by)


def test_an_open_task_is_claimed_under_the_name_that_was_given(repo):
    repo.make_project(api={})
    words = ("handover", "api", "--to", "cy", "--as", "ana")
    offer = assert_unstuck(repo, *words, reason="task_not_claimed")
    assert offer["owner"] == "ana"
    follow(repo, offer["hints"][0], by="cy")
    assert repo.task("api")["owner"] == "cy"


def test_a_task_that_another_holds_is_offered_or_taken_over(shop):
    held = "exclusive_path_already_claimed"
    assert assert_unstuck(shop, "claim", "api", by="cy", helper="ana", reason=held)["owner"] == "cy"
    assert assert_unstuck(shop, "claim", "ui", "--as", "lead", reason=held)["owner"] == "lead"


def test_a_claimant_without_a_name_gets_one(repo):
    repo.make_project(api={})
    repo.git("config", "--unset", "taskfence.owner", code=None)
    made = assert_unstuck(repo, "claim", "api", reason="task_owner_missing", blank="dee")
    assert made["owner"] == "dee"


def test_an_incomplete_claim_is_completed_and_an_overlap_becomes_a_request(shop):
    words = ("claim", "docs", "--path", "docs", "--as", "cy")
    made = assert_unstuck(shop, *words, reason="acceptance_contract_missing")
    started = follow(shop, made["hints"][0])
    assert "task/docs" in started.out
    overlap = ("claim", "more", *claim_flags("src/api/routes.py"), "--as", "cy")
    follow(shop, shop.json(*overlap, cwd="docs", code=1)["hints"][0], cwd="docs")
    [request] = shop.json("status")["requests"]
    assert (request["path"], request["by"], request["to"]) == ("src/api/routes.py", "cy", "ana")


def test_a_conversation_is_granted_the_name_that_it_needs(shop):
    env = Agent(shop, "chat-1").shell_env
    [grant] = shop.json("release", "api", env=env, code=1)["hints"]
    [for_a_person] = shop.json(*grant["argv"][1:], env=env, code=1)["hints"]
    follow(shop, for_a_person)
    assert shop.json("release", "api", env=env)["status"] == "released"


def test_a_loan_in_the_way_is_ended(shop):
    shop.tf("lend", "CHANGELOG.md", "--to", "api", by="lead")
    words = ("lend", "CHANGELOG.md", "--to", "ui", "--as", "lead")
    assert assert_unstuck(shop, *words, reason="already_lent")["task"] == "ui"


def test_an_escalation_is_answered(shop):
    [decide] = shop.json("escalate", "api", "--why", "stuck", by="ana")["hints"]
    assert "may go on" in follow(shop, decide, by="lead").out


def test_a_patch_is_made_and_its_task_is_named(shop):
    shop.tf("claim", "docs", *claim_flags("docs"), by="ana")
    shop.write({"copy.md": shop.read("CHANGELOG.md") + "- More\n"})
    words = ("request", "CHANGELOG.md", "--why", "news", "--as", "ana", "--patch")
    [diff] = shop.json(*words, "copy.md", code=2)["hints"]
    shop.write({"news.diff": follow(shop, diff, blank="copy.md", code=1).out})
    [with_task] = shop.json(*words, "news.diff", code=2)["hints"]
    assert "is applied when api is integrated" in follow(shop, with_task, blank="news.diff").out


def test_a_worktree_is_made_unlocked_and_left(shop):
    refusal = shop.tf("run", "api", "--as", "ana", "--json", "--", "true", code=1).json
    assert refusal["reasons"] == ["no_worktree"]
    follow(shop, refusal["hints"][0])
    shop.run("taskfence", "run", "api", "--", "true", by="ana")
    shop.git("worktree", "lock", ".worktrees/api")
    removed = assert_unstuck(shop, "finish", "api", by="ana", reason="worktree_locked")
    assert removed["status"] == "removed"


def test_what_blocks_a_start_is_moved_away(shop):
    shop.git("switch", "-c", "task/api")
    follow(shop, shop.json("start", "api", by="ana", code=2)["hints"][0])
    worktree = shop.start("api", by="ana")
    shop.git("worktree", "lock", worktree.path)
    shutil.rmtree(worktree.path)
    _if_moved, if_deleted = shop.json("start", "api", by="ana", code=2)["hints"]
    follow(shop, if_deleted)
    assert shop.start("api", by="ana").path.is_dir()


def test_a_skill_is_approved_and_ended(shop):
    skill = {"task_kind": "review", "allowed_scopes": ["one"], "allowed_effects": ["read-only"]}
    shop.commit({".taskfence/skills/review.toml": tomli_w.dumps(skill)}, hooks=False)
    words = ("skill", "select", "review", "--kind=review", "--scope=one", "--effect=write")
    reason = "effect_outside_default_boundary"
    selected = assert_unstuck(shop, *words, "--as", "ana", helper="lead", reason=reason)
    follow(shop, selected["hints"][0])
    assert shop.json("skill", "list")["skills"][0]["selected_by"] == []


@pytest.mark.parametrize(
    ("words", "reason", "shown"),
    [
        (("release", "ui"), "owned_by_other", "bob"),
        (("decide", "api", "--note", "yes"), "decision_owner_required", "lead"),
        (("request", "README.md", "--withdraw"), "no_such_request", "api"),
        (("lend", "src/ui/app.js", "--to=api", "--as=lead"), "shared_artifact_not_declared", "bob"),
    ],
)
def test_where_there_is_no_way_out_the_hint_shows_how_things_stand(shop, words, reason, shown):
    refusal = shop.json(*words, by="ana", code=1)
    assert refusal["reasons"] == [reason]
    assert shown in follow(shop, refusal["hints"][0], by="ana").out

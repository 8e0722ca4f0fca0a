import pytest
from conversations import Conversation, is_denial
from delivering import (
    CART,
    VIEW,
    clone,
    commit,
    delivered,
    entry_patch,
    follow,
    integrate,
    refused_integration,
    request_patch,
    share,
    verdict,
    worked_on,
)


def owner_of_api(repo):
    return repo.json("who", "src/api/routes.py")["paths"][0]["owner"]


def test_paths_are_never_unowned_during_a_handover(project):
    project.tf("handover", "api", "--to=bob", by="bob", code=1)
    project.tf("handover", "api", "--to=di", by="ana")
    project.tf("handover", "api", "--to=ana", by="ana")
    project.tf("claim", "api", by="di", code=1)

    offer = project.tf("handover", "api", "--to=Cy", "--note=tests are next", by="ana")

    assert owner_of_api(project) == "ana"
    project.tf("claim", "api", by="bob", code=1)
    follow(project, offer.out, by="cy")
    assert owner_of_api(project) == "cy"
    assert "tests are next" in project.tf("brief", by="cy").out
    assert "handed over" in project.tf("deliver", "api", by="ana", code=1).err


def test_a_handle_means_its_conversation_and_no_other(plain, one, two):
    bystander = Conversation(plain, "bystander")
    for each in (one, two, bystander):
        each.start()
    one.tf("claim", "api", "--path=src/api")

    assert "claude-2" in one.tf("handover", "api", "--to=claude-2").out

    assert "offers you" not in bystander.news()
    bystander.tf("claim", "api", code=1)
    assert "offers you" in two.news()
    two.tf("claim", "api")
    assert not is_denial(two.edit("src/api/routes.py"))

    two.tf("handover", "api", "--to=claude-1")
    assert "offers you" in one.news()
    one.tf("claim", "api")


def test_a_name_in_use_is_not_taken_for_a_handle(shop):
    Conversation(shop, "other").start()
    shop.tf("claim", "docs", "--path=docs", "--accept=true", "--stop=never", by="claude-1")
    shop.tf("handover", "api", "--to=claude-1", by="ana")
    shop.tf("claim", "api", by="claude-1")


def test_a_name_is_granted_to_a_handle(shop):
    agent = Conversation(shop, "agent")
    agent.start()
    assert shop.tf("grant", "claude-1", "ana").out == "Conversation claude-1 is now ana.\n"
    assert not is_denial(agent.edit("src/api/routes.py"))


HALF = "src/api/half.py"


@pytest.mark.parametrize("way", ["handover", "take-over"])
@pytest.mark.parametrize("folder", ["", ".worktrees/api/"])
def test_uncommitted_work_goes_with_its_task(plain, one, two, way, folder):
    two.start()
    one.tf("claim", "api", "--path=src/api")
    one.write("notes.txt")
    one.write(HALF, "half\nkept\n")
    if folder:
        one.tf("start", "api")
        one.write(f"{folder}{HALF}", "half\nkept\ntoo\n")
    if way == "handover":
        one.tf("handover", "api", "--to=claude-1")
    else:
        one.end()

    two.news()
    claimed = two.tf("claim", "api", *(["--take-over"] if way == "take-over" else []))

    assert "may still finish" not in claimed.out
    assert not is_denial(two.replace(f"{folder}{HALF}", "half", "whole"))
    two.cwd = plain.path / folder
    two.tf("commit", "-m", "Finish it")
    branch = "task/api" if folder else "main"
    assert plain.git("show", f"{branch}:{HALF}").out.startswith("whole\nkept\n")
    # `start` took the unclaimed file along, and so made it a part of the task.
    assert plain.git("status", "--porcelain").out == ("" if folder else "?? notes.txt\n")


def test_an_heir_starts_its_worktree_with_the_work_and_no_bystanders_lines(plain, one, two):
    bystander = Conversation(plain, "bystander")
    two.start()
    bystander.edit("src/api/routes.py", "early\n")
    one.tf("claim", "api", "--path=src/api")
    one.replace("src/api/routes.py", "early\n", "early\nlate\n")
    one.write(HALF)
    one.tf("handover", "api", "--to=claude-1")

    two.news()
    two.tf("start", "api")

    assert plain.read(f".worktrees/api/{HALF}") == "new\n"
    moved, left = plain.read(".worktrees/api/src/api/routes.py"), plain.read("src/api/routes.py")
    assert ("late" in moved, "early" in moved) == (True, False)
    assert ("late" in left, "early" in left) == (False, True)


def test_an_heir_gets_both_halves_of_a_rename(plain, one):
    one.tf("claim", "api", "--path=src/api")
    one.run("git mv src/api/routes.py routes.py")
    one.tf("handover", "api", "--to=cy")
    plain.tf("claim", "api", by="cy")

    assert [each["handle"] for each in plain.json("diff")["work"]] == ["person"]


def test_a_person_who_takes_a_task_gets_its_uncommitted_work(plain, one):
    one.tf("claim", "api", "--path=src/api")
    one.write(HALF)
    one.tf("handover", "api", "--to=cy")
    plain.tf("claim", "api", by="cy")

    assert HALF in plain.tf("diff", "--of=person", by="cy").out
    assert not is_denial(Conversation(plain, "launched", owner="cy").write(HALF, "whole\n"))


def test_an_escalation_holds_back_integration_until_the_decision_owner_answers(project):
    project.set_contracts({"decision_owner": "Pat"})
    delivered(project)
    project.tf("escalate", "api", "--why=nosy", by="bob", code=1)
    project.tf("escalate", "api", "--why=the schema must change", by="ana")

    answer = refused_integration(project, "api")

    assert verdict(answer) == ("human_decision_required", "escalation_open")
    for name in ("ana", "lead"):
        refusal = project.json("decide", "api", "--note=go", by=name, code=1)
        assert refusal["reasons"] == ["decision_owner_required"]
    follow(project, answer["message"], by="pat")
    project.tf("decide", "api", "--note=again", by="pat", code=1)
    assert integrate(project, "api")["status"] == "integrated_snapshot_ready"


def test_a_task_goes_from_one_machine_through_another_to_a_third(shop):
    origin = share(shop, {"validate": ["test -f src/api/cart.py -a -f src/api/pay.py"]})
    first = worked_on(shop)
    first.write({"src/api/half.py": "half\n"})
    assert "src/api/half.py" in first.tf("handover", "api", "--to=cy", by="ana").out

    second = worked_on(clone(origin, "second"), by="cy", files={"src/api/pay.py": "pay\n"})
    request_patch(second, "cy", entry_patch("- Pay"))
    second.tf("deliver", "api", by="cy")
    third = clone(origin, "third")
    answer = integrate(third, "api")

    assert origin.rev("main") == third.rev() == answer["commit"]
    assert origin.rev("main^2") == second.rev()
    assert "- Pay" in third.read("CHANGELOG.md")
    # The first machine's own copy of the branch is out of date, and must not be taken for the work.
    assert "Integrated already" in shop.tf("integrate", "api", by="lead").out
    assert shop.rev() == answer["commit"]


def test_trunk_and_ledger_reach_the_remote_together_or_not_at_all(shop):
    origin = share(shop)
    delivered(shop)
    origin.write({"hooks/update": '#!/bin/sh\n[ "$1" != refs/heads/main ]\n'})
    (origin.path / "hooks/update").chmod(0o755)
    before = origin.git("for-each-ref").out, shop.rev()

    shop.tf("integrate", "api", by="lead", code=2)

    assert (origin.git("for-each-ref").out, shop.rev()) == before
    origin.write({"hooks/update": None})
    assert integrate(shop, "api")["commit"] == origin.rev("main") == shop.rev()


def test_another_machine_integrating_during_validation_loses_nothing(project, tmp_path):
    meanwhile = f"cd {tmp_path}/other && taskfence integrate ui"
    origin = share(project, {"validate": [f"test -f src/ui/view.js || {{ {meanwhile}; }}"]})
    delivered(project)
    delivered(project, "ui", "bob", VIEW)
    clone(origin, "other")

    answer = integrate(project, "api")

    assert answer["evidence"]["commit"] == origin.rev("main") == project.rev()
    assert project.git("ls-files", *CART, *VIEW).out.split() == [*CART, *VIEW]


def test_a_trunk_that_has_diverged_from_the_remote_is_joined_first(project):
    origin = share(project)
    delivered(project)
    other = clone(origin, "other")
    commit(other, {"theirs": "x\n"})
    other.git("push")
    commit(project, {"ours": "x\n"})

    answer = integrate(project, "api", code=1)

    assert verdict(answer) == ("state_conflict", "trunk_diverged")
    follow(project, answer["message"], by="lead")
    assert integrate(project, "api")["commit"] == origin.rev("main")


def test_the_log_says_from_whom_a_task_came_when_its_heir_starts_it(shop):
    shop.tf("handover", "api", "--to", "cy", by="ana")
    shop.start("api", by="cy")
    *_, claim, start = shop.json("log", "--task", "api")["events"]
    assert (claim["actor"], claim["from"], claim["how"]) == ("cy", "ana", "handed over")
    assert (claim["action"], start["action"]) == ("claim", "start")
    assert "handed over" in shop.tf("log").out


def handed_back(shop):
    """Ana's worktree, once cy has added src/api/pay.py on another machine."""
    origin = share(shop)
    first = worked_on(shop)
    first.tf("handover", "api", "--to=cy", by="ana")
    second = worked_on(clone(origin, "second"), by="cy", files={"src/api/pay.py": "pay\n"})
    second.tf("handover", "api", "--to=ana", by="cy")
    return first, second


@pytest.mark.parametrize("verb", ["claim", "start"])
def test_a_worktree_catches_up_when_its_task_comes_back(shop, verb):
    first, second = handed_back(shop)
    first.write({"src/api/half.py": "half\n"})
    shop.tf(verb, "api", by="ana")
    assert first.rev() == second.rev()
    assert first.git("status", "--porcelain").out == "?? src/api/half.py\n"


@pytest.mark.parametrize("verb", ["claim", "start"])
@pytest.mark.parametrize("obstacle", ["commit", "edit"])
def test_a_worktree_that_cannot_catch_up_is_not_called_ready(shop, verb, obstacle):
    first, _ = handed_back(shop)
    if obstacle == "commit":
        commit(first, {"src/api/half.py": "half\n"})
    else:
        first.write({"src/api/pay.py": "mine\n"})
    before = first.rev()

    answer = shop.json(verb, "api", by="ana")

    assert first.rev() == before and "ready." not in shop.tf(verb, "api", by="ana").out
    *steps, pull = (hint["argv"] for hint in answer["hints"] if hint["argv"][0] == "git")
    for argv in steps:
        shop.run(*argv, by="ana")
    shop.run(*pull, by="ana", code=int(obstacle == "edit"), env={"GIT_EDITOR": "true"})
    assert "pay" in first.read("src/api/pay.py")
    assert obstacle == "commit" or "mine" in first.read("src/api/pay.py")


def test_a_worktree_takes_no_unsigned_commit_if_git_must_verify(shop):
    first, _ = handed_back(shop)
    shop.git("config", "merge.verifySignatures", "true")
    before = first.rev()

    assert "cannot be fast-forwarded" in shop.tf("claim", "api", by="ana").out
    assert first.rev() == before and first.git("status", "--porcelain").out == ""


def test_commits_that_were_dropped_here_do_not_come_back(shop):
    share(shop)
    tree = worked_on(shop)
    tree.tf("deliver", "api", by="ana")
    tree.git("reset", "--hard", "HEAD~")
    assert "is ready" in shop.tf("claim", "api", by="ana").out
    assert tree.rev() == shop.rev()

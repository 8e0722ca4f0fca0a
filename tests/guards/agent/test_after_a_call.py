"""What could not be known beforehand is checked once the call has run."""

from unittest import mock

from conversations import Conversation, let_the_file_clock_tick, offered, script

from taskfence.git import working_tree
from taskfence.guards.agent import open_calls

API, UI = "src/api/routes.py", "src/ui/app.js"


def status(repo):
    return repo.git("status", "--porcelain").out.splitlines()


def test_a_foreign_write_is_told_logged_and_may_be_undone(shop, ana):
    assert ana.sh(script(f"echo x >> {API}; echo x > src/ui/x.log; cat {UI}"))[1] == ""
    job = script(f"echo x >> {UI}; echo x > 'src/ui/new one.js'; rm CHANGELOG.md; exit 3")
    _, news = ana.sh(job, code=3)
    assert all(text in news for text in (UI, "new one.js", "CHANGELOG.md", "Nothing was reverted"))
    assert API not in news.partition("\n")[0]
    assert shop.read(UI).endswith("x\n")
    [event] = [each for each in shop.json("log")["events"] if each["action"] == "foreign_write"]
    assert (event["actor"], len(event["paths"])) == ("ana", 3)

    restore, remove = offered(news, "git restore"), offered(news, "rm")
    assert not Conversation(shop, "another", owner="ana").may_run(restore)
    assert not ana.may_run(f"echo y > {UI}")
    assert not ana.may_run(f"rm {UI}")
    assert ana.sh(f"{restore} && {remove} && {script('true')}")[1] == ""
    assert status(shop) == [f" M {API}"]
    assert not ana.may_run(restore)


def test_many_paths_are_restored_by_the_command_offered(shop, ana):
    shop.commit({f"src/ui/{number}.js": "" for number in range(40)}, hooks=False)
    _, news = ana.sh(script("for file in src/ui/*; do echo x > $file; done"))
    assert ana.sh(offered(news, "git restore"))[1] == ""
    assert status(shop) == []


def test_the_owners_work_is_never_offered_for_restoring(shop, ana):
    ana.sh(script(f"echo x >> {UI}"))
    let_the_file_clock_tick()
    shop.write({UI: "bob goes on\n"})
    assert not ana.may_run(f"git restore {UI}")
    assert ana.sh(script("true"))[1] == ""
    for text in (f"echo x >> {UI}", "git checkout -q ."):
        _, news = ana.sh(script(text))
        assert f"Do not restore {UI}" in news and "git restore" not in news
        assert not ana.may_run(f"git restore {UI}")


def test_nobody_is_blamed_for_what_the_owner_did_meanwhile(shop, ana, bob):
    def during_a_call(work):
        assert ana.before("make") == ""
        work()
        return ana.after("make")

    assert during_a_call(lambda: bob.sh(f"echo 1 >> {UI}")) == ""
    assert during_a_call(lambda: bob.sh(script(f"echo 2 >> {UI}"))) == ""
    assert during_a_call(lambda: bob.sh("git stash -q && git stash pop")) == ""
    assert during_a_call(lambda: bob.sh(f"git rm -qf {UI} && git commit -m x")) == ""
    # Allowed before the call began, and written during it.
    assert bob.write_denial(UI) == ""
    assert during_a_call(lambda: shop.write({UI: "3\n"})) == ""
    # The owner's own script is still running.
    assert bob.before("make ui") == ""
    assert during_a_call(lambda: shop.write({UI: "3\n4\n"})) == ""
    assert bob.after("make ui") == ""
    assert UI in during_a_call(lambda: shop.write({UI: "5\n"}))


def test_a_foreign_write_that_the_call_also_committed(shop):
    gemini = Conversation(shop, "s", "gemini", owner="ana")
    _, news = gemini.sh(script(f"echo x >> {UI}") + " && git add -A && git commit -m x")
    assert f"{UI} is committed already" in news
    assert UI in gemini.sh("git revert HEAD")[1]
    shop.git("branch", "behind")
    shop.commit({UI: "a fix\n"}, hooks=False)
    assert gemini.sh("git switch behind && git cherry-pick -x main")[1] == ""


def test_what_git_brings_in_is_nobodys_write(shop, ana):
    shop.git("branch", "behind")
    shop.commit({UI: "new\n"}, hooks=False)
    shop.git("switch", "-q", "behind")
    assert ana.sh(script("git merge -q --no-ff --no-commit main"))[1] == ""
    assert ana.sh(script("git merge --abort; git merge -q main"))[1] == ""


def test_a_call_that_starts_or_ends_outside_the_project(shop, ana, scratch_home):
    job = script(f"echo x >> {shop.path}/{UI}")
    assert UI in ana.sh(f"cd {scratch_home} && {job}")[1]
    ana.cwd = scratch_home
    assert UI in ana.sh(f"cd {shop.path} && {job}")[1]
    assert shop.rows("calls") == 0


def test_two_hooks_for_one_call_tell_it_once(shop, ana):
    assert ana.before("make") == ana.before("make") == ""
    shop.write({UI: "x"})
    assert UI in ana.after("make")
    assert ana.after("make") == ""


def test_a_check_that_fails_says_so(shop, ana):
    assert ana.before("make") == ""
    shop.write({".git/index": "damaged"})
    assert "could not check what your command changed" in ana.after("make")


def test_a_large_checkout_is_listed_before_only_the_first_of_quick_scripts(shop, ana, monkeypatch):
    shop.commit({"src/ui/old/gone.js": "", "src/ui/earlier.js": ""}, hooks=False)
    shop.write({"src/ui/earlier.js": "bob's work"})
    monkeypatch.setattr("taskfence.git.listing.LARGEST_INDEX_TO_LIST_OFTEN", 0)
    monkeypatch.setattr(open_calls, "LISTING_LASTS", 3600)
    listing = mock.Mock(wraps=working_tree.all_dirty_paths)
    monkeypatch.setattr(working_tree, "all_dirty_paths", listing)
    assert ana.run(script("true")) == "" and listing.call_count == 2
    news = ana.run(script(f"echo x >> {UI}; rm -r src/ui/old"))
    assert listing.call_count == 3
    assert UI in news and "gone.js" in news and "earlier.js" not in news
    assert ana.may_run(f"git restore {UI}")
    assert "Do not restore src/ui/earlier.js" in ana.run(script("date > src/ui/earlier.js"))


def test_a_start_that_fails_says_so(one, monkeypatch):
    monkeypatch.setattr("taskfence.commands.brief.brief", lambda *_: 1 / 0)
    assert "could not brief this conversation: this is a bug in taskfence" in one.start()


def test_what_a_commits_hooks_rewrite_is_saved_and_what_they_put_back_stays_its_writers(plain, one):
    assert one.before("git commit -m x", "bare") == ""
    assert plain.rows("calls", "reach != ''") == 0
    one.after("git commit -m x", "bare")
    hook = plain.path / ".git/hooks/pre-commit"
    plain.write({hook: "#!/bin/sh\necho formatted > README.md; touch docs/guide.md\n"})
    hook.chmod(0o755)
    plain.write({"README.md": "a person's\n", "docs/guide.md": "a person's\n"})
    told = one.edit("src/ui/app.js") + one.run("git commit -qm x src")
    assert "went from README.md while" in told
    assert [each["paths"] for each in plain.json("status")["conversations"]] == [["README.md"]]
    plain.tf("restore", "README.md")
    assert plain.read("README.md") == "a person's\n"


def test_a_script_that_cannot_be_watched_runs_and_is_told_so(ana, monkeypatch):
    monkeypatch.setattr(working_tree, "all_dirty_paths", lambda *_: 1 / 0)
    assert ana.before("make").startswith("taskfence: could not check what your command changed")


def test_a_bound_on_a_calls_files_cuts_into_the_crowded_folder(plain, one, monkeypatch):
    monkeypatch.setattr("taskfence.store.saves.copies.MOST_FILES_A_CALL", 3)
    plain.write({f"app/modules/{n}": "" for n in range(9)} | {"app/src/deep/new": "a person's"})
    one.run(script("rm -r app"))
    assert len(plain.json("saves")["saves"]) < 9
    plain.tf("restore", "app/src/deep/new")

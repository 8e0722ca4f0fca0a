"""`commit`: one author's work becomes a commit, and all else stays as it was."""

import os
import shlex
import signal
import subprocess
import sys

import pytest
from conversations import Conversation, offered
from racing import at_once
from support import Repo, claim_flags

from taskfence.git import advancing

RECENT_GIT_BIN = os.environ.get("RECENT_GIT_BIN")
LIST = "top\nmiddle\nend\n"


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    return folder


def commit(agent, *args, code=0):
    """Notices may come with either reply of the hook."""
    words = ("commit", "-m", "Mine", "--json", *args)
    agent.before(line := " ".join(("taskfence", *words)))
    result = agent.repo.tf(*words, env=agent.shell_env, cwd=agent.cwd, code=code)
    agent.after(line)
    return result.json


def hook(repo, script, name="pre-commit"):
    file = repo.path / ".git/hooks" / name
    shim = file.read_text() if file.exists() else "#!/bin/sh\n"
    file.write_text(f"{shim}{script}\n")
    file.chmod(0o755)


def in_the_checkout(repo, script):
    return f"(cd {repo.path} && unset GIT_INDEX_FILE && {script})"


def status(repo):
    return repo.git("status", "--porcelain").out.splitlines()


def shown(repo, name):
    return repo.git("show", name).out


@pytest.fixture
def shared(plain, one, two):
    """Each has added a line to one file, side by side."""
    plain.commit({"list.txt": LIST})
    one.edit("list.txt", "mine\n")
    two.run("echo 'theirs' >>list.txt")
    return plain


def test_each_commits_its_own_lines_of_one_file(shared, one, two):
    answer = commit(one)

    assert (answer["commit"], answer["paths"]) == (shared.rev(), ["list.txt"])
    assert shown(shared, "HEAD:list.txt") == f"{LIST}mine\n"
    assert status(shared) == [" M list.txt"]

    commit(two)

    assert shown(shared, "HEAD:list.txt") == shared.read("list.txt") == f"{LIST}mine\ntheirs\n"
    assert status(shared) == []


def test_its_scratch_folder_is_nobodys_work(plain, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(plain.path / "src"))
    plain.write({"README.md": "Mine\n"})

    assert plain.json("commit", "--of=person", "-m", "Mine")["paths"] == ["README.md"]


def test_what_others_staged_stays_staged(shared, one):
    shared.write({"list.txt": f"{LIST}theirs\n", "README.md": "Staged\n"})
    shared.git("add", "list.txt", "README.md")
    shared.write({"list.txt": f"{LIST}mine\ntheirs\n"})

    commit(one)

    assert shown(shared, "HEAD:list.txt") == f"{LIST}mine\n"
    assert status(shared) == ["M  README.md", "M  list.txt"]


def test_work_that_builds_on_a_live_conversations_is_entangled(plain, one, two):
    one.edit("README.md", "price = 1\n")
    one.stop()
    two.run("sed -i s/1/2/ README.md; echo free >free.txt")

    answer = commit(two, code=1)

    assert answer["reasons"] == ["entangled"]
    assert "price = 1" in answer["message"]
    for start, paths in (("free.txt", ["free.txt"]), ("--of", ["README.md"])):
        words = shlex.split(offered(answer["message"], f"taskfence commit {start}"))
        assert commit(two, *words[2:-2])["paths"] == paths
    assert status(plain) == []


def test_it_says_which_lines_the_person_has_since_changed(plain, one):
    one.write("new.py", "debug()\nkeep()\n"), one.write("other.py", "keep()"), one.stop()
    plain.write({"new.py": "keep()\n", "other.py": "keep()\nmine()\n"})

    said = one.tf("commit", "-m", "Own").out

    assert "lines that person has since changed or removed, in new.py." in said
    one.tf("commit", "--of", "person", "new.py", "-m", "Tidy")
    assert plain.git("show", "HEAD:new.py").out == "keep()\n"


def test_anothers_work_is_committed_only_once_it_rests_and_it_is_told(plain, one, two):
    one.write("new.txt")
    assert commit(two, "--of", "one", code=1)["reasons"] == ["held_by_other"]
    one.stop()

    made = commit(two, "--of", "one")["commit"]

    assert f"committed your work in new.txt, as {made[:12]}" in one.prompt()


def test_new_deleted_renamed_and_executable_files(plain, one):
    one.run("git mv README.md READ.md; rm docs/guide.md; rmdir docs; echo x >docs; ln -s docs link")
    one.run("chmod +x src/ui/app.js")

    commit(one)

    assert status(plain) == []
    assert plain.git("diff-index", "HEAD").out == ""
    plain.git("fsck", "--strict")


def test_it_is_a_real_commit(plain, one, scratch_home):
    """The identity depends on the repository's path, as it does for many at work."""
    signer = scratch_home / "sign"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo SIGNED\n"
    )
    signer.chmod(0o755)
    (scratch_home / "work").write_text('[user]\nname = "A \\"B\\" C"\n[commit]\ngpgsign\n')
    plain.git("config", "--global", f"includeIf.gitdir:{plain.path}/.path", "~/work")
    plain.git("config", "gpg.program", signer)
    hook(plain, 'git branch --show-current >>"$1"', "commit-msg")
    hook(plain, "git rev-parse main >>~/after", "post-commit")
    one.write("new.txt")

    commit(one, "-m", "Why")

    made = plain.git("cat-file", "commit", "HEAD").out
    assert 'author A "B" C' in made
    assert "gpgsig SIGNED" in made
    assert made.endswith("\nMine\n\nWhy\nmain\n")
    assert (scratch_home / "after").read_text() == f"{plain.rev()}\n"
    assert plain.git("reflog", "-1", "--format=%gs").out == "commit: Mine\n"


def test_the_message_comes_from_one_place(plain, one):
    one.write("new.txt")

    for words in ((), ("-m", " "), ("-m", "x", "-F", "README.md")):
        assert "message" in plain.tf("commit", *words, env=one.shell_env, code=2).err
    plain.tf("commit", "-F", "-", stdin="Piped\n", env=one.shell_env)

    assert plain.git("log", "-1", "--format=%s").out == "Piped\n"


def test_the_commit_is_its_conversations(plain, one, two):
    one.write("new.txt")
    commit(one)

    assert not two.may_run("git commit --amend -m Taken")
    assert one.may_run("git commit --amend -m Better")


def test_with_no_work_there_is_no_commit(plain, one, two):
    two.write("theirs.txt")
    before = plain.rev()

    assert commit(one, code=1)["reasons"] == ["nothing_to_commit"]
    assert plain.rev() == before


@pytest.mark.parametrize("operation", ["merge", "cherry-pick", "rebase"])
def test_it_waits_for_the_end_of_an_operation(plain, one, operation):
    plain.git("switch", "-qc", "other")
    plain.commit({"README.md": "Other\n"})
    plain.git("switch", "-q", "main")
    plain.commit({"README.md": "Main\n"})
    plain.git(operation, "other", code=1)
    one.write("new.txt")

    assert commit(one, code=1)["reasons"] == ["operation_in_progress"]
    plain.git(operation, "--abort")


def test_hooks_see_this_work_alone_and_nothing_leaves_the_disk(shared, one, two):
    two.write("theirs.txt")
    hook(shared, f"cat list.txt {shared.path}/list.txt >~/seen; git stash -q; git stash apply -q")
    hook(shared, "git add -A")

    assert commit(one)["paths"] == ["list.txt"]

    assert shared.sh("cat ~/seen").out == f"{LIST}mine\n{LIST}mine\ntheirs\n"
    assert shared.git("stash", "list").out == ""


def test_a_failing_hook_changes_nothing(shared, one, temporary_folder):
    hook(shared, "exit 3")
    before = shared.rev(), status(shared), shared.read("list.txt")

    assert commit(one, code=1)["reasons"] == ["hook_failed"]

    assert (shared.rev(), status(shared), shared.read("list.txt")) == before
    assert list(temporary_folder.iterdir()) == []


def test_what_a_hook_reformats_comes_back_beside_an_edit_made_meanwhile(shared, one):
    hook(shared, "sed -i s/mine/MINE/ list.txt; git add list.txt")
    hook(shared, f"sed -i s/top/late/ {shared.path}/list.txt")

    commit(one)

    assert shown(shared, "HEAD:list.txt") == f"{LIST}MINE\n"
    assert shared.read("list.txt") == "late\nmiddle\nend\nMINE\ntheirs\n"
    assert "+theirs" in shared.tf("diff", "--of", "two").out
    assert "MINE" not in shared.tf("diff", "--of", "two").out.replace(" MINE", "")
    assert status(shared) == [" M list.txt"]


def test_a_formatter_that_fails_lets_the_next_attempt_pass(shared, one):
    hook(shared, "! grep -q mine list.txt || { sed -i s/mine/MINE/ list.txt README.md; exit 1; }")

    assert commit(one, code=1)["reformatted"] == ["list.txt"]
    commit(one)

    assert shown(shared, "HEAD:list.txt") == f"{LIST}MINE\n"
    assert shared.read("list.txt") == f"{LIST}MINE\ntheirs\n"


def test_a_hook_that_fails_on_lines_since_corrected_is_told_a_way_on(shared, one):
    hook(shared, "! grep -q mine list.txt || { sed -i s/mine/MINE/ list.txt; exit 1; }")
    shared.sh("sed -i s/mine/corrected/ list.txt")
    message = commit(one, code=1)["message"]

    assert "lines that person has since changed" in message
    one.follow(message, "taskfence commit")
    assert shown(shared, "HEAD:list.txt") == f"{LIST}corrected\n"


@pytest.mark.parametrize("by_the_person", [False, True])
def test_what_a_commit_left_out_is_still_missed_when_it_is_discarded(
    shared, one, two, by_the_person
):
    shared.tf("commit", "--of", "one", "-m", "One's") if by_the_person else commit(one)
    shared.git("checkout", "list.txt")

    two.follow(two.news(), "taskfence restore")
    assert shared.read("list.txt") == f"{LIST}mine\ntheirs\n"


def test_a_commit_that_is_taken_back_is_its_authors_work_again(shared, one, two):
    commit(one), one.run("git reset -q --soft HEAD~")

    assert not two.may_run("git checkout HEAD list.txt")


def test_a_formatter_that_takes_all_of_the_work_back_leaves_nothing_to_commit(shared, one):
    hook(shared, "sed -i /mine/d list.txt; git add list.txt")
    before = shared.rev()

    answer = commit(one, code=1)

    assert "already has all" in answer["message"] and "changed list.txt" in answer["message"]
    assert (shared.rev(), shared.read("list.txt")) == (before, f"{LIST}theirs\n")


def test_a_line_may_edit_and_then_commit(shared, one):
    hook(shared, "sed -i s/mine/MINE/ list.txt; git add list.txt")

    one.run("echo mine too >>list.txt && taskfence commit -m Mine")

    assert shown(shared, "HEAD:list.txt") == f"{LIST}MINE\nMINE too\n"
    assert shared.read("list.txt") == f"{LIST}MINE\ntheirs\nMINE too\n"


def test_a_persons_second_attempt_has_what_the_formatter_changed(shared):
    hook(shared, "! grep -q mine list.txt || { sed -i s/mine/MINE/ list.txt; exit 1; }")
    assert "--of" in shared.tf("commit", "-m", "Theirs", code=2).err

    shared.tf("commit", "--of", "one", "-m", "Theirs", code=1)
    shared.tf("commit", "--of", "one", "-m", "Theirs")

    assert shown(shared, "HEAD:list.txt") == f"{LIST}MINE\n"


def test_a_commit_that_lands_meanwhile_is_kept(plain, one):
    one.edit("README.md", "mine\n")
    persons = "echo x >persons; git add persons; git commit -qnm Theirs"
    hook(plain, f"[ -e persons ] || {in_the_checkout(plain, persons)}")

    commit(one)

    assert plain.git("log", "-2", "--format=%s", "--name-only").out.split() == [
        *("Mine", "README.md", "Theirs", "persons")
    ]
    assert status(plain) == []


def test_ten_at_once(plain):
    agents = [Conversation(plain, f"agent{n}") for n in range(10)]
    for agent in agents:
        agent.run(f"echo - {agent.session} >>CHANGELOG.md")
    whole = plain.read("CHANGELOG.md")

    for result in at_once([(plain, agent, ["commit", "-m", agent.session]) for agent in agents]):
        result.expect(0)

    assert shown(plain, "HEAD:CHANGELOG.md") == plain.read("CHANGELOG.md") == whole
    assert status(plain) == []
    for back in range(10):
        name, *patch = plain.git("show", "--format=%s", "-U0", f"HEAD~{back}").out.splitlines()
        assert [line for line in patch if line.startswith(("+-", "-- "))] == [f"+- {name}"]


KILLED = """
import os, signal, sys
from taskfence.cli.main import run
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    is_answer = event == "c_call" and getattr(arguments, "__name__", "") == "readline"
    if is_answer or (event == "c_call" and arguments in (os.posix_spawnp, os.replace, os.write)):
        left -= 1
        if not left:
            os.killpg(0, signal.SIGKILL)
sys.setprofile(lambda frame, event, arguments: count(event, arguments))
run()
"""


@pytest.mark.skipif(not os.environ.get("TASKFENCE_SWEEP"), reason="takes minutes")
def test_a_kill_at_any_point(shared, one, tmp_path):
    hook(shared, "sed -i s/mine/MINE/ list.txt; git add list.txt")
    shared.sh(f"cp -a . {tmp_path}/before")
    for point in range(1, 1000):
        argv = [sys.executable, "-c", KILLED, str(point), "commit", "-m", "Mine"]
        env = os.environ | one.shell_env
        code = subprocess.run(argv, cwd=shared.path, env=env, start_new_session=True).returncode
        assert shared.read("list.txt").lower() == f"{LIST}mine\ntheirs\n", point
        commit(one, code=None)
        assert shown(shared, "HEAD:list.txt") == f"{LIST}MINE\n", point
        assert shared.git("status", "-s", "-uno").out == " M list.txt\n", point
        if code != -signal.SIGKILL:
            break
        shared.sh(f"find . -mindepth 1 -delete; cp -a {tmp_path}/before/. .")
    assert code == 0


def test_a_kill_between_the_index_and_the_branch(shared, one, temporary_folder):
    script = (
        "import os; from taskfence.git import advancing; from taskfence.cli.main import run\n"
        "advancing._Transaction.commit = lambda _: os.killpg(0, 9)\nrun()"
    )
    argv = ("setsid", "-w", sys.executable, "-c", script, "commit", "-m", "Mine")
    before = shared.rev()

    assert shared.run(*argv, env=one.shell_env, code=None).code != 0

    assert (shared.rev(), shown(shared, ":list.txt")) == (before, f"{LIST}mine\n")
    commit(one)
    assert shown(shared, "HEAD:list.txt") == f"{LIST}mine\n"
    assert status(shared) == [" M list.txt"]
    assert list(temporary_folder.iterdir()) == []


def test_a_locked_index_stops_it_with_nothing_changed(plain, one, monkeypatch):
    monkeypatch.setattr(advancing, "_PATIENCE", 0)
    monkeypatch.setattr("taskfence.git.lock_files._PATIENCE", 0)
    one.write("new.txt")
    before = plain.rev()
    plain.write({".git/index.lock": ""})

    assert "index.lock" in commit(one, code=2)["error"]
    assert plain.rev() == before


@pytest.mark.parametrize(("flag", "tag"), [("--assume-unchanged", "h"), ("--skip-worktree", "S")])
def test_a_files_flag_stays(plain, one, flag, tag):
    one.edit("README.md")
    plain.git("update-index", flag, "README.md")

    assert commit(one)["paths"] == ["README.md"]
    assert plain.git("ls-files", "-v", "README.md").out == f"{tag} README.md\n"


def test_reftable_and_hooks_in_the_configuration(tmp_path, monkeypatch, scratch_home):
    if not (folder := RECENT_GIT_BIN):
        pytest.skip("needs git 2.54")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    repo = Repo.create(tmp_path / "repo", "--ref-format=reftable")
    repo.tf("init")
    repo.sh("git add . && git commit -qm Init")
    repo.git("config", "--global", "hook.log.command", "git log -1 --format=%s >>~/log #")
    for event in ("pre-commit", "post-commit"):
        repo.git("config", "--global", "--add", "hook.log.event", event)
    (agent := Conversation(repo, "one")).write("new.txt")

    commit(agent)

    assert (scratch_home / "log").read_text() == "Init\nMine\n"
    assert status(repo) == []


def test_filters_and_line_endings(plain, one):
    plain.git("config", "filter.rot.clean", "tr a-z n-za-m")
    plain.git("config", "filter.rot.smudge", "tr a-z n-za-m")
    plain.commit({".gitattributes": "*.rot filter=rot\n*.bat text eol=crlf\n"})
    one.run(r"printf 'abc\n' >new.rot; printf 'a\r\n' >new.bat")

    commit(one)

    assert (shown(plain, "HEAD:new.rot"), plain.git("cat-file", "-s", "HEAD:new.bat").out) == (
        *("nop\n", "2\n"),
    )
    assert status(plain) == []


@pytest.mark.parametrize("with_hooks", [False, True])
@pytest.mark.parametrize("layout", ["detached", "worktree", "sparse", "unborn", "sha256"])
def test_every_kind_of_checkout(tmp_path, layout, with_hooks):
    flags = ["--object-format=sha256"] * (layout == "sha256")
    repo = Repo.create(tmp_path / "repo", *flags, files=None)
    repo.tf("init")
    if layout != "unborn":
        repo.git("add", ".")
        repo.commit({"src/a": "a\n", "docs/b": "b\n"})
    if with_hooks:
        hook(repo, "test -f src/new")
    if layout == "detached":
        repo.git("switch", "-q", "--detach")
    elif layout == "sparse":
        repo.git("sparse-checkout", "set", "src", ".taskfence")
    elif layout == "worktree":
        repo.git("worktree", "add", "-q", tmp_path / "linked")
        repo = Repo(tmp_path / "linked")
    before, agent = status(repo), Conversation(repo, "one")
    agent.write("src/new")

    commit(agent)

    assert repo.git("show", "--format=", "--name-only").out == "src/new\n"
    assert status(repo) == before


def test_the_contracts_are_asked_even_where_hooks_are_switched_off(shop):
    ana = Conversation(shop, "ana", "gemini", owner="ana")
    hook(shop, "touch ~/ran; echo x >>src/ui/app.js; git add src/ui")
    ana.run("echo mine >src/api/new.py")
    before = shop.rev()

    answer = commit(ana, code=1)

    assert answer["reasons"] == ["owned_by_other"]
    assert (shop.rev(), status(shop)) == (before, ["?? src/api/new.py"])
    shop.sh("test -e ~/ran")


def test_a_hook_that_calls_taskfence_knows_whose_commit_it_is(shop):
    agent = Conversation(shop, "one")
    agent.tf("claim", "extra", *claim_flags("src/extra"))
    agent.write("src/extra/new.py")
    hook(shop, "taskfence hook pre-commit")

    assert commit(agent)["paths"] == ["src/extra/new.py"]


def test_a_line_in_a_finished_conversations_new_file_is_committed_with_that(plain, one, two):
    two.write("new.py", "import os\n")
    two.end()
    one.edit("new.py", "os.sync()\n")

    assert "includes the work of claude-1" in one.tf("commit", "-m", "Mine").out
    assert shown(plain, "HEAD:new.py") == "import os\nos.sync()\n"


@pytest.mark.parametrize("is_the_persons", [False, True])
def test_a_line_in_any_other_new_file_goes_alone_and_that_is_said(plain, one, two, is_the_persons):
    plain.write({"new.txt": "theirs\n"}) if is_the_persons else two.write("new.txt", "theirs\n")
    one.replace("new.txt", "theirs\n", "theirs\nmine\n")

    assert "only a part of new.txt" in one.tf("commit", "-m", "Mine").out
    assert shown(plain, "HEAD:new.txt") == "mine\n"


def test_a_line_that_another_has_put_in_a_block_waits_for_that_block(plain, one, two):
    plain.commit({"m.py": "a\n"})
    one.edit("m.py", "b\n")
    one.stop()
    two.replace("m.py", "a\nb\n", "if x:\n    a\n    b\n")

    assert commit(one, code=1)["entangled"][0]["lines"] == ["if x:"]
    commit(two)
    commit(one)
    assert status(plain) == []


def test_lines_that_the_person_has_reformatted_are_still_their_authors(plain, one):
    one.write("m.py", "f(a, 'b')\n")
    plain.write({"m.py": 'f(\n    a,\n    "b",\n)\n'})
    one.replace("m.py", "    a,\n", "    a,\n    c,\n")

    assert "person" not in one.tf("commit", "-m", "Mine").out
    assert status(plain) == []


def test_a_subagent_may_commit_its_parents_work_and_not_undo_it(shared, one):
    helper = Conversation(shared, "one", subagent="helper")

    assert "still working" in helper.tf("undo", "--of", "claude-1", code=1).text
    commit(helper, "--of", "claude-1")
    assert shown(shared, "HEAD:list.txt") == LIST + "mine\n"

import getpass
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from confining import WHERE_FORBIDDEN, needs_namespaces
from support import Repo
from task_support import running, worktree_paths

import taskfence

pytestmark = needs_namespaces

READ_ONLY = "Read-only file system"
CONFINED = ("taskfence", "run", "--confine", "api", "--")


@pytest.fixture(params=["own rights", "root without its rights to mount"])
def rights(request):
    """Words to put before a command. Without those rights it takes a user namespace."""
    if request.param == "own rights":
        return ()
    if os.geteuid() or not shutil.which("setpriv"):
        pytest.skip("needs root, and setpriv")
    return ("setpriv", "--bounding-set=-sys_admin")


def writable(repo, *folders, before=CONFINED, **options):
    script = (
        'for each; do if touch "$each/probe" 2>&-; then rm "$each/probe"; echo "$each"; fi; done'
    )
    return repo.run(*before, "sh", "-c", script, "sh", *folders, **options).out.splitlines()


def test_only_other_checkouts_are_read_only(shop, rights, scratch_home, tmp_path):
    own, other, beside = shop.start("api", by="ana"), shop.start("ui", by="bob"), tmp_path / "a b"
    shop.git("worktree", "add", "--detach", beside)
    allowed = [".", "src/ui", *map(str, (shop.path / ".git", scratch_home, tmp_path))]
    others = [shop.path, "../..", "../ui/src", other.path, beside, shop.path / ".worktrees"]
    for inside in (shop, own, other):
        assert writable(inside, *allowed, *others, before=(*rights, *CONFINED), by="ana") == allowed

    harms = "rm ../ui/README.md; chmod 0 ../../README.md; mv ../../docs .; git -C ../ui rm -qr src"
    shop.run(*rights, *CONFINED, "sh", "-c", harms, code=None)
    assert shop.git("status", "--porcelain").out == other.git("status", "--porcelain").out == ""
    assert (shop.path / "README.md").stat().st_mode & 0o400


def test_it_is_still_the_command_itself(shop, rights):
    shop.start("api", by="ana")
    script = 'echo "$(id -u) $TASKFENCE_OWNER $1"; yes | head -1; taskfence finish api; cat; exit 7'
    done = shop.run(*rights, *CONFINED, "sh", "-c", script, "sh", "--", stdin="input", code=7)
    assert done.out == f"{os.geteuid()} ana --\ny\ninput"
    assert "a command is running" in done.err and "Broken pipe" not in done.err


def test_a_days_git_work_and_a_delivery_succeed(shop, rights):
    check = f"touch made && ! touch {shop.path}/made && ! touch {shop.path}/.worktrees/api/made"
    shop.set_contracts({"confine": True}, api={"owner": "ana", "acceptance": [check]})
    own = shop.start("api", by="ana")
    shop.commit({"src/ui/one.js": ""}, hooks=False)
    merged = shop.rev()
    shop.commit({"src/ui/two.js": ""}, hooks=False)
    script = f"""
        echo work > src/api/new.py; git add src/api; git commit -m Work
        git merge {merged}; git rebase main
        echo more >> src/api/new.py; git stash; git stash pop; git commit -am More; git gc -q
        taskfence deliver api"""
    shop.run(*rights, "taskfence", "run", "api", "--", "sh", "-ec", script)
    assert shop.task("api")["state"] == "delivered"
    assert (own.path / "src/ui/two.js").exists()
    assert worktree_paths(shop) == [str(own.path)]


@pytest.mark.parametrize("folder", [".worktrees", "../trees"])
def test_a_worktree_made_later_is_protected(shop, folder):
    shop.set_contracts({"confine": True, "worktrees": folder})
    shop.start("api", by="ana")
    with running(shop, "api", "echo ready; read go; touch ../ui/probe 2>&1") as process:
        shop.start("ui", by="bob")
        assert READ_ONLY in process.communicate("go\n")[0]


def test_in_a_bare_repository(repo, tmp_path):
    repo.make_project(api={"owner": "ana"}, ui={"owner": "bob"})
    repo.git("clone", "--bare", ".", tmp_path / "bare.git")
    Repo(tmp_path / "bare.git").git("worktree", "add", "inside", "main")
    main = Repo(tmp_path / "bare.git/inside")
    main.start("api", by="ana")
    allowed = [".", str(tmp_path / "bare.git")]
    assert writable(main, *allowed, main.path, by="ana") == allowed


def test_new_subagent_worktrees_are_writable_and_earlier_ones_are_not(shop):
    shop.start("api", by="ana")
    shop.write({".claude/notes": ""})
    add = "git worktree add -q --detach ../../.claude/worktrees/sub"
    shop.run(*CONFINED, "sh", "-ec", f"{add}; touch ../../.claude/worktrees/sub/new")
    folders = ("../../.claude", "../../.claude/worktrees", "../../.claude/worktrees/sub")
    assert writable(shop, *folders) == [folders[1]]


def test_start_and_finish_refuse_whole_from_inside(shop):
    shop.set_contracts(db={"owner": "ana"}, web={"owner": "ana"})
    shop.json("start", "api", "db", by="ana")
    for words in (("finish", "db"), ("start", "web")):
        assert "read-only here" in shop.run(*CONFINED, "taskfence", *words, code=2).err
    assert len(worktree_paths(shop)) == 2


def test_the_key_leaves_the_integrator_free_and_the_flag_does_not(shop):
    shop.set_contracts({"confine": True}, own={"owner": "lead"})
    shop.json("start", "own", "api", by="lead")
    main, run = str(shop.path), ("taskfence", "run")
    assert writable(shop, main, before=(*run, "own", "--"), by="lead") == [main]
    assert "not confined" in shop.run(*run, "own", "--", "true", by="lead").err
    assert writable(shop, main, before=(*run, "own", "--confine", "--"), by="lead") == []
    assert writable(shop, main, before=(*run, "api", "--"), by="lead") == []


def test_setup_and_teardown_are_confined(shop):
    attempt = f"! touch {shop.path}/stray"
    shop.set_contracts({"confine": True, "setup": [attempt], "teardown": [attempt]})
    shop.start("api", by="ana")
    shop.tf("finish", "api", by="ana")
    assert not (shop.path / "stray").exists()


def test_the_python_api_confines_from_threads_and_stays_free_itself(shop):
    shop.set_contracts({"confine": True})
    project = taskfence.open(shop.path)
    api, ui = project.workspace("api", "ana"), project.workspace("ui", "bob")
    argv = ["touch", api.path / "made", ui.path / "made-too"]
    with ThreadPoolExecutor() as pool:
        by_api, by_ui = pool.map(lambda workspace: workspace.run(argv), (api, ui))
    assert by_api.args == argv
    assert "made-too" in by_api.stderr and "made-too" not in by_ui.stderr
    assert READ_ONLY in by_api.stderr and READ_ONLY in by_ui.stderr
    with pytest.raises(FileNotFoundError):
        api.run(["no-such-program"])
    shop.write({"still-writable": ""})


def test_where_namespaces_are_forbidden_the_flag_fails_and_the_key_warns(shop):
    if shop.run(*WHERE_FORBIDDEN, "true", code=None).code:
        pytest.skip("namespaces cannot be forbidden for one process here")
    own = shop.start("api", by="ana")
    failure = shop.run(*WHERE_FORBIDDEN, *CONFINED, "touch", "ran", code=2).err
    assert "max_user_namespaces is 0" in failure and "sudo sysctl" in failure
    assert not (own.path / "ran").exists()

    shop.set_contracts({"confine": True})
    warning = shop.run(*WHERE_FORBIDDEN, "taskfence", "run", "api", "--", "touch", "ran").err
    assert "running unconfined" in warning and "max_user_namespaces is 0" in warning
    assert (own.path / "ran").exists()

    def finding(*before):
        checks = shop.run(*before, "taskfence", "doctor", "--json").json["checks"]
        return next(check for check in checks if check["name"] == "confinement")

    assert finding()["status"] == "ok"
    assert finding(*WHERE_FORBIDDEN)["status"] == "warning"


@pytest.fixture
def ssh(tmp_path):
    """The command that reaches a private ssh server on loopback."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (sshd and shutil.which("ssh")):
        pytest.skip("needs OpenSSH's client and server")
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = (f"AuthorizedKeysFile={key}.pub", "StrictModes=no", "PidFile=none")
    options += (f"ListenAddress=127.0.0.1:{port}", "PasswordAuthentication=no")
    argv = [sshd, "-De", "-f/dev/null", f"-h{key}", *(f"-o{each}" for each in options)]
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {key.with_suffix('.pub').read_text()}")
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server:
        try:
            if "listening" not in (first_words := server.stderr.readline()):
                pytest.skip(f"sshd does not start: {first_words}")
            # The machine's own settings are read, since their owner is what ssh objects to.
            client = f"ssh -F/etc/ssh/ssh_config -p{port} -i{key} -oBatchMode=yes"
            yield f"{client} -oIdentityAgent=none -oUserKnownHostsFile={tmp_path}/known"
        finally:
            server.terminate()


def test_a_push_over_ssh_succeeds(shop, rights, ssh, tmp_path):
    remote = Repo.create(tmp_path / "remote.git", "--bare", files={})
    shop.git("push", "--no-verify", remote.path, "main")
    own = shop.start("api", by="ana")
    own.commit({"src/api/new.py": ""})
    push = ("git", "push", f"{getpass.getuser()}@127.0.0.1:{remote.path}", "task/api")
    shop.run(*rights, *CONFINED, *push, env={"GIT_SSH_COMMAND": ssh})
    assert remote.rev("task/api") == own.rev()

"""When taskfence is no longer where `init` found it."""

import json
import sys
from pathlib import Path

import pytest
from install.installing import NO_TASKFENCE, PROJECT, Site, files_below, script

from taskfence.clients import CLIENTS

LAUNCHER = ".git/taskfence-launcher"


def replace_in_launcher(repo, old, new):
    repo.write({LAUNCHER: repo.read(LAUNCHER).replace(str(old), str(new))})


def call(repo, name, tool, arguments, code=0, **fields):
    payload = CLIENTS[name].sample_payload("one", str(repo.path), tool, arguments) | fields
    stdin = json.dumps(payload, indent=1)
    return repo.run("sh", LAUNCHER, name, stdin=stdin, by="ana", env=NO_TASKFENCE, code=code)


def test_init_refuses_to_run_from_a_cache(repo, tmp_path):
    site = Site(tmp_path / "cache/environment/site").install()
    repo.write({site.folder.with_name(name): "" for name in ("CACHEDIR.TAG", "pyvenv.cfg")})
    (tag := tmp_path / "cache/CACHEDIR.TAG").touch()
    before = files_below(repo.path)
    assert "uv tool install" in site.json(repo, "init", code=2)["message"]
    assert files_below(repo.path) == before
    tag.unlink()
    site.json(repo, "init")


@pytest.mark.managers
@pytest.mark.parametrize("runner", ["uvx --from", "pipx run --spec"])
def test_the_real_runners_are_refused(repo, tmp_path, runner):
    source = tmp_path / "source"
    repo.git("clone", "-q", PROJECT, source)
    assert "from the cache" in repo.sh(f"{runner} {source} taskfence init", code=2).err


@pytest.mark.parametrize("place", ["environment/bin", "home"])
def test_a_new_installation_is_found_and_init_is_asked_for(shop, tmp_path, place):
    replace_in_launcher(shop, sys.executable, tmp_path / "environment/bin/python")
    stale = script(tmp_path / "environment/bin/taskfence", "")
    stale.write_text("#!/gone/python\n")
    folder = Path.home() / ".local/bin" if place == "home" else tmp_path / place
    script(folder / "taskfence", f'exec {sys.executable} -m taskfence "$@"')
    assert "owned_by_other" in call(shop, "claude", "Write", {"file_path": "src/ui/x"}).out
    assert call(shop, "claude", "Bash", {"command": "ls"}).text == ""
    assert "owned_by_other" in shop.commit({"src/ui/x": ""}, by="ana", env=NO_TASKFENCE, code=1).err
    assert "which is gone" in shop.tf("doctor", code=1).text
    assert shop.json("status")["lapses"]
    shop.tf("init")
    shop.tf("doctor")


def test_without_taskfence_reading_passes_and_no_write_is_silent(shop):
    replace_in_launcher(shop, sys.executable, "/gone/python")
    for name, client in CLIENTS.items():
        assert "taskfence init" in call(shop, name, *client.sample_write("x"), code=2).err
        reply = call(
            shop, name, client.shell_tools[0], {"command": 'grep \'"tool_name": "Write"\''}
        )
        assert "is not guarded" in str(reply.json)
    reply = call(shop, "claude", "Bash", {"command": "touch x"}, hook_event_name="PostToolUse").json
    assert reply["hookSpecificOutput"]["hookEventName"] == "PostToolUse"
    assert "taskfence init" in reply["systemMessage"]
    call(shop, "copilot", "view", {"path": "x"})
    call(shop, "copilot", "str_replace_editor", json.dumps({"command": "view"}))
    call(shop, "copilot", "str_replace_editor", {"command": "create", "path": "view"}, code=2)
    assert call(shop, "claude", "", {}, hook_event_name="Stop").text == ""
    assert "taskfence init" in shop.commit({"a": "1"}, env=NO_TASKFENCE, code=1).err

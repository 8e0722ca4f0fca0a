"""Commands that were once misjudged, each as ana's call in a scene of its own."""

import shutil

import pytest
from conversations import Conversation, is_denial
from support import Repo, cases

FILES = {
    ".gitignore": "build/\n",
    "CHANGELOG.md": "# Changelog\n",
    "src/api/app.py": "x = 1\n",
    "src/ui/app.js": "export {};\n",
}
CASES = cases("shell_faults.jsonl") + cases("shell_faults_more.jsonl")
HOOKS_OFF = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.hooksPath",
    "GIT_CONFIG_VALUE_0": "",
}
_scenes = []


@pytest.fixture
def scene(tmp_path, tmp_path_factory):
    if not _scenes:
        repo = Repo.create(tmp_path_factory.mktemp("scene") / "repo", files=FILES)
        shared = {"shared": ["CHANGELOG.md", "package.json", "package-lock.json"]}
        _scenes.append(repo.make_project(shared, api={"owner": "ana"}, ui={"owner": "bo"}).path)
    return Repo(shutil.copytree(_scenes[0], tmp_path / "repo", symlinks=True))


def verdict(ana, command):
    told = ana.before(command)
    assert "could not judge" not in told, told
    return "deny" if is_denial(told) else "allow"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, scene):
    """A case has one `command` and what to `expect`, or lists of those to `deny` and `allow`."""
    scene.sh(case.get("before", ""), env=HOOKS_OFF, code=None)
    place = scene.start("api", by="ana") if case.get("worktree") else scene
    ana = Conversation(place, "ana-1", owner="ana")
    ana.env["SHELL"] = f"/bin/{case.get('shell', 'bash')}"
    expected = {
        command: kind for kind in ("deny", "allow", "watch") for command in case.get(kind, ())
    }
    if "command" in case:
        expected[case["command"]] = case["expect"]
    found = {}
    for command, expect in expected.items():
        found[command] = verdict(ana, command)
        if "watch" in expect and found[command] == "allow":
            place.write({"src/ui/stray.js": command})
        if "changed while your command ran" in ana.after(command) or (
            expect == "deny or watch" and found[command] == "deny"
        ):
            found[command] = expect
    assert {key: value for key, value in found.items() if value != expected[key]} == {}

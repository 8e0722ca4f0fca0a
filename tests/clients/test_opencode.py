"""OpenCode's plugin as an installed file. `test_real_clients.py` runs it."""

from install.installing import set_up

PLUGIN = ".opencode/plugins/taskfence.js"


def test_it_is_detected_rehearsed_mended_and_removed(shop, tmp_path, monkeypatch):
    (tmp_path / "user/.config/opencode").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    assert shop.json("init")["agents"] == ["opencode"]
    plugin = shop.read(PLUGIN)
    assert "ok       opencode: its hook refuses" in shop.tf("doctor").out

    shop.write({PLUGIN: plugin.replace("throw", "")})
    assert "taskfence init --agent opencode" in shop.tf("doctor", code=1).text
    shop.tf("init")
    assert shop.read(PLUGIN) == plugin
    shop.tf("uninstall")
    assert not (shop.path / ".opencode").exists()


def test_somebody_elses_file_of_that_name_is_kept(shop):
    shop.write({PLUGIN: "mine"})
    assert "another name" in shop.tf("init", "--agent=opencode", code=2).text
    assert shop.read(PLUGIN) == "mine"


def test_what_it_installs_in_a_worktree_does_not_keep_that_from_going(repo):
    worktree = set_up(repo, "opencode").start("api", by="ana")
    ours = '{"dependencies": {"@opencode-ai/plugin": "1.19.5"}}'
    worktree.write(
        {
            ".opencode/.gitignore": "node_modules\npackage.json\n.gitignore",
            ".opencode/node_modules/zod/index.js": "",
            ".opencode/package.json": ours.replace("}}", ', "mine": "1"}}'),
        }
    )
    assert ".opencode/package.json" in repo.tf("finish", "api", by="ana", code=1).text
    worktree.write({".opencode/package.json": ours})
    assert repo.json("finish", "api", by="ana")["status"] == "removed"

"""A client is one module, and nothing else needs to know of it."""

import json

from install.installing import Site

MODULE = """
from taskfence.clients.client import REPLACE, Client


class Acme(Client):
    name = "acme"
    title = "Acme"
    file_tools = {"put": REPLACE}
    shell_tools = ("run",)
    variables = ("ACME_AGENT",)
    settings = ".acme/hooks.json"
    user_folder, user_settings = "~/.acme", "hooks.json"
    traces = ("ACME.md",)
    guard_hooks = (("PreToolUse", "put|run"),)
    trust = "trust this folder"
"""


def test_one_module_adds_a_client(shop, tmp_path, monkeypatch):
    site = Site(tmp_path / "site").install()
    (site.package / "clients/acme.py").write_text(MODULE)
    shop.write({"ACME.md": ""})
    assert site.json(shop, "init")["agents"] == ["acme"]
    checks = {check["name"]: check["status"] for check in site.json(shop, "doctor")["checks"]}
    assert checks["acme"] == "ok"

    [entry] = json.loads(shop.read(".acme/hooks.json"))["hooks"]["PreToolUse"]
    write = json.dumps({"tool_name": "put", "tool_input": {"path": ".acme/hooks.json"}})
    assert "policy_file" in shop.sh(entry["hooks"][0]["command"], stdin=write, by="ana").out

    monkeypatch.setenv("ACME_AGENT", "1")
    assert site.json(shop, "uninstall", code=1)["reasons"] == ["guard_bypass"]

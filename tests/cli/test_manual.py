"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

from support import Repo, taskfence

from taskfence.cli.main import cli

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_quick_start_runs(tmp_path):
    result = Repo(tmp_path).sh("set -e\n" + "".join(blocks("docs/quick-start.md", "sh")))
    assert "refused, as it should be" in result.out
    shop = Repo(tmp_path / "shop")
    assert shop.read("CHANGELOG.md") == "# Changelog\n- Add the cart\n"
    assert shop.task("api")["state"] == "integrated"
    assert not (shop.path / ".worktrees/api").exists()


def test_each_gates_example_gets_a_yes(scratch_home):
    gates = {
        "isolation": "ready",
        "skill": "selected",
        "recovery": "ready",
        "handoff": "ready_to_resume",
    }
    for (gate, yes), request in zip(gates.items(), blocks("docs/gates.md", "json"), strict=True):
        verdict = taskfence("assess", gate, cwd=scratch_home, stdin=request).json
        assert verdict.get("status", verdict.get("state")) == yes


def test_every_command_is_listed():
    page = (ROOT / "docs/commands.md").read_text()
    assert [name for name in cli.commands if f"`{name}" not in page] == []


def test_links_lead_to_files():
    broken = [
        (page.name, target)
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []

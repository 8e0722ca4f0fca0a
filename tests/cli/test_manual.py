"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

from support import Repo, taskfence

from taskfence.cli.main import cli
from taskfence.core import ownership

ROOT = Path(__file__).resolve().parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_quick_start_runs(tmp_path):
    result = Repo(tmp_path).sh("set -e\n" + "".join(blocks("docs/quick-start.md", "sh")))
    assert "refused, as it should be" in result.out
    shop = Repo(tmp_path / "shop")
    assert shop.read("CHANGELOG.md") == "# Changelog\n- Add the cart\n"
    assert shop.task("api")["state"] == "integrated"
    assert not (shop.path / ".worktrees/api").exists()


def test_the_readmes_commit_gate_prints_what_it_quotes(repo):
    refusal = repo.sh(blocks("README.md", "sh")[-1], code=1)
    assert refusal.err == blocks("README.md", "text")[-1]


def test_each_gates_example_gets_a_yes(scratch_home):
    gates = {
        "isolation": "ready",
        "skill": "selected",
        "recovery": "ready",
        "handoff": "ready_to_resume",
    }
    requests = blocks("docs/reference/api.md", "json")
    for (gate, yes), request in zip(gates.items(), requests, strict=True):
        verdict = taskfence("assess", gate, cwd=scratch_home, stdin=request).json
        assert verdict.get("status", verdict.get("state")) == yes


def test_every_command_is_listed():
    page = (ROOT / "docs/reference/commands.md").read_text()
    assert [name for name in cli.commands if f"`{name}" not in page] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / file).resolve() if file else page, anchor


def test_links_lead_to_files_and_headings():
    broken = [
        (page.name, target.name, anchor)
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/**/*.md")) <= {target for target, _ in links(ROOT / "README.md")}


def test_every_reason_to_refuse_a_write_has_a_way_on():
    page = (ROOT / "docs/everyday/refused.md").read_text()
    reasons = (*ownership.REASONS, ownership.HELD_BY_OTHER, ownership.DESTROYS_FOREIGN_WORK)
    assert [reason for reason in reasons if f"| `{reason}` |" not in page] == []


def test_the_picture_loads_nothing():
    picture = (ROOT / "docs/demo.svg").read_text()
    assert re.findall(r"\w+://[^\"]*", picture) == ["http://www.w3.org/2000/svg"]

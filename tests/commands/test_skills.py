import pytest
import tomli_w
from support import Agent
from task_support import printed_commands

from taskfence.commands.skill.descriptions import description_in

REVIEW = {
    "task_kind": "code-review",
    "allowed_scopes": ["one-package"],
    "allowed_effects": ["read-only"],
    "required_inputs": ["target"],
    "preconditions": {"readable": {"exists": "{target}"}, "git": {"run": "git --version"}},
    "required_evidence": ["contract-id", "task-inputs", "precondition-snapshot"],
}


def add_skill(repo, **keys):
    repo.commit({".taskfence/skills/review.toml": tomli_w.dumps(REVIEW | keys)}, hooks=False)


def selection(target="src/api", kind="code-review", effect="read-only"):
    job = [f"--kind={kind}", "--scope=one-package", f"--effect={effect}"]
    return ["skill", "select", "review", *job, f"--input=target={target}"]


@pytest.fixture
def skilled(shop):
    add_skill(shop)
    return shop


def test_a_skill_is_selected_on_evidence_that_was_gathered(skilled):
    for words, status, phase in (
        (selection(kind="deploy"), "not_applicable", "scope_not_supported"),
        (selection(target=" "), "blocked", "missing_required_inputs"),
        (selection(target="src/none"), "blocked", "missing_preconditions"),
    ):
        answer = skilled.json(*words, by="ana", code=1)
        assert (answer["status"], answer["phase"]) == (status, phase)
    skilled.tf(*selection(), "--input", "=x", by="ana", code=2)
    assert skilled.json(*selection(), by="ana", cwd="docs")["evidence"] == {
        "contract-id": "review",
        "task-inputs": {"target": "src/api"},
        "precondition-snapshot": {"readable": True, "git": True},
    }
    add_skill(skilled, required_evidence=["a-signature"])
    assert skilled.json(*selection(), by="bob", code=1)["missing"] == ["a-signature"]


def test_a_reviewer_writes_nothing_until_done(skilled):
    skilled.tf(*selection(), by="ana")
    reviewer = Agent(skilled, "one", owner="ana")
    assert "skill_read_only" in reviewer.write_denial("src/api/routes.py")
    assert "skill_read_only" in reviewer.before("echo x > src/api/routes.py")
    assert reviewer.before("cat src/api/routes.py") == ""
    assert "skill_read_only" in skilled.commit({"src/api/x.py": ""}, by="ana", code=1).err
    assert skilled.json("brief", by="ana")["next"].startswith("taskfence skill done")
    skilled.tf("check", "src/ui/app.js", by="bob")
    skilled.tf("skill", "done", by="ana")
    assert reviewer.write_denial("src/api/routes.py") == ""


def test_a_reviewing_subagent_is_its_parent_again_afterwards(skilled):
    helper = Agent(skilled, "one", owner="ana", subagent="helper")
    helper.sh(" ".join(["taskfence", *selection(target="src/none")]), code=1)
    assert helper.write_denial("src/api/x.py") == ""
    helper.sh(" ".join(["taskfence", *selection()]))
    assert "skill_read_only" in helper.write_denial("src/api/x.py")
    skilled.tf("check", "src/api/x.py", by="ana")
    helper.sh("taskfence skill done")
    assert helper.write_denial("src/api/x.py") == ""


def test_only_the_integrator_approves_for_one_actor_until_done(skilled):
    writing = selection(effect="write")
    refusal = skilled.json(*writing, by="ana", code=1)
    assert refusal["status"] == "requires_approval"
    approval = printed_commands(refusal["message"])[0].split()[1:]
    assert skilled.json(*approval, by="ana", code=1)["reasons"] == ["integrator_required"]
    skilled.tf(*approval, by="lead")
    skilled.tf(*writing, by="bob", code=1)
    skilled.tf(*writing, by="ana")
    skilled.tf("check", "src/api/routes.py", by="ana")
    skilled.tf("skill", "done", by="ana")
    skilled.tf(*writing, by="ana", code=1)


def test_an_input_stays_one_argument(shop):
    value = "a  b; touch ran $(touch ran) `touch ran` '\" * {target}\n\\"
    shop.write({"wanted": value})
    same = "printf '%s' {} | cmp - wanted".format
    templates = [
        same("{target}"),
        same('"{target}"'),
        same("'{target}'"),
        same('"$(printf %s {target})"'),
        same('"`printf %s {target}`"'),
        "test \"it's {target}\" = it\\'s' '{target}",
        "sh -c 'printf %s \"$1\" | cmp - wanted' sh {target}",
        "echo 1 | awk '{print}'",
    ]
    add_skill(shop, preconditions={f"n{n}": {"run": each} for n, each in enumerate(templates)})
    shop.tf(*selection(target=value), by="ana")
    assert not (shop.path / "ran").exists()


def test_a_nested_script_takes_only_plain_values(shop):
    templates = {
        "single": "sh -c 'test -e {target}'",
        "double": 'env /bin/bash -eu -c "test -e {target}"',
        "eval": "eval test -e {target}",
        "python": "python -c \"open('{target}')\"",
    }
    add_skill(shop, preconditions={name: {"run": each} for name, each in templates.items()})
    refusal = shop.json(*selection(target="docs; touch ran"), by="ana", code=1)
    assert (refusal["missing"], (shop.path / "ran").exists()) == (list(templates), False)
    shop.tf(*selection(target="docs/guide.md"), by="ana")


def test_the_list_shows_the_description_of_a_clients_skill_file(skilled):
    def description(repo=skilled):
        return repo.json("skill", "list")["skills"][0]["description"]

    assert description() is None
    for content, wanted in {
        "no front matter": None,
        "---\ndescription: >\n  Reads a\n  package\n---\nBody": "Reads a package",
        "---\ndescription: Dated\nmade: 2020-99-99\n---": "Dated",
        "\ufeff---\r\ndescription: Use when: asked\r\n---\r\n": "Use when: asked",
    }.items():
        skilled.write({".claude/skills/review/SKILL.md": content})
        assert description() == wanted
    assert description(skilled.start("api", by="ana")) == "Use when: asked"


@pytest.mark.parametrize(
    ("entry", "wanted"),
    [
        ("description: Reads C# code # and no more", "Reads C# code"),
        ("description: Reads\n  a package", "Reads a package"),
        ("description:\n  Reads a package", "Reads a package"),
        ("description: 'It''s # one' # two", "It's # one"),
        (r'description: "A \"b\"\n\\ \xe9\u00E9\U0001F600"', 'A "b" \\ éé😀'),
        ('description: "pack\\\n  age,\n  whole"', "package, whole"),
        ('description: "Quick" reviews', '"Quick" reviews'),
        ("description: |-  # note\n  One # two\n\n  three: 'four'", "One # two three: 'four'"),
        ("description:", ""),
        ("metadata:\n  description: Nested", ""),
    ],
)
def test_a_description_is_read_in_each_of_its_forms(entry, wanted):
    text = f"---\nname: review\n{entry}\nlicense: MIT\n---\ndescription: In the body\n"
    assert description_in(text) == wanted

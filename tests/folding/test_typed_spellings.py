"""A path that is typed in another spelling means the file that it opens."""

import pytest
from conversations import Conversation, is_denial, script
from support import Agent, Repo

pytestmark = pytest.mark.folding

COMPOSED, DECOMPOSED = "docs/caf\u00e9.md", "docs/cafe\u0301.md"


def test_anothers_work_is_held_in_every_spelling(plain, one, two):
    for name in ("README.md", "src/a.txt", COMPOSED):
        assert one.write(name) == ""
    for name in ("readme.md", "SRC/A.txt", DECOMPOSED, "DOCS/CAF\u00c9.MD", "../myapp/README.md"):
        assert "held_by_other" in two.write(name), name
        assert "held_by_other" in Agent(plain, "three", "codex").write_denial(name), name
        assert not two.may_run(f"rm {name}"), name
    for command in (
        "rm -r SRC",
        "rm SRC/*.txt",
        "cd ../myapp && git reset --hard",
        "git -C ../MYAPP clean -fd",
        "cd SRC && git clean -fd",
        "rm -rf .GIT",
        "rm -rf ../myapp",
        "rm -rf .Git/TaskFence",
    ):
        assert not two.may_run(command), command
    assert two.write("DOCS/Guide.md") == ""
    assert "held_by_other" in one.write("docs/guide.md")


def test_one_conversations_spellings_are_one_file(plain, one):
    elsewhere = Conversation(Repo(plain.path.with_name("myapp")), "one")
    assert one.write("README.md", "first\n") + elsewhere.edit("readme.MD") + one.news() == ""
    assert [each["paths"] for each in plain.json("status")["conversations"]] == [["README.md"]]


def test_commands_take_any_spelling(plain, one, two):
    assert one.write("README.md", "one's\n") == ""
    assert plain.json("who", "readme.md", cwd="../myapp") == plain.json("who", "README.md")
    two.tf("check", "readme.md", code=1)
    two.run(script("echo lost > readme.MD"))
    news = one.news()
    assert "your uncommitted work in README.md" in news and "taskfence restore --lost" in news
    one.tf("take", "ReadMe.md")
    one.tf("restore", "readme.md")
    assert plain.read("README.md") == "one's\n"
    one.stop(), two.news()
    two.tf("take", "readme.md")
    assert not is_denial(two.write("README.md"))


def test_a_tasks_worktree_is_known_in_any_spelling(shop):
    worktree = shop.start("api", by="ana")
    inside = Conversation(Repo(str(worktree.path).replace("MyApp", "myapp")), "inside")
    assert inside.write("SRC/API/new.py") == ""
    assert "owned_by_other" in inside.write("SRC/UI/app.js")
    other = Conversation(shop, "other", owner="bob")
    assert not other.may_run(f"git worktree remove --force {worktree.path.with_name('API')}")

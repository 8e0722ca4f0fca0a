import json
import shlex

import click
import pytest
from racing import git_wrapper
from support import taskfence

from taskfence.cli.main import cli


def commands(group=cli, path=()):
    for name, command in group.commands.items():
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_help_leads_with_what_needs_no_contract(scratch_home):
    text = taskfence("--help", cwd=scratch_home).expect(0).out
    first, others = text.split("Commands:\n")[1].split("\n\n")[:2]
    names = [line.split()[0] for line in first.splitlines()]
    assert names[:6] == ["init", "status", "log", "diff", "commit", "undo"]
    named = [name for line in others.splitlines()[1:] for name in line[17:].split(", ")]
    assert sorted(names + named) == sorted(cli.commands)
    assert len(text.splitlines()) <= 40 and max(map(len, text.splitlines())) <= 80
    assert taskfence("--version", cwd=scratch_home).out.startswith("taskfence 0.")


def test_every_help_fits_80_columns_and_has_an_example_that_parses(scratch_home):
    (scratch_home / "entry.diff").touch()
    for path, command in commands():
        text = taskfence(*path, "--help", cwd=scratch_home).expect(0).out
        assert max(map(len, text.splitlines())) <= 80, path
        example = text.split("Example:\n")[1].replace("\\\n", "")
        assert f"taskfence {' '.join(path)}" in example
        for line in example.splitlines():
            words = shlex.split(line.split(" < ")[0].split(" > ")[0])
            if words[0] == "taskfence" and not isinstance(command, click.Group):
                command.make_context(path[-1], words[1 + len(path) :]).close()


@pytest.mark.parametrize(
    "args", [["status"], ["check"], ["who", "x"], ["claim", "x"], ["log"], ["brief"]]
)
def test_outside_a_project_is_exit_2_with_the_next_step(args, scratch_home, repo):
    assert "git init" in taskfence(*args, cwd=scratch_home).expect(2).err
    answer = repo.json(*args, code=2)
    assert answer["status"] == "error"
    assert "taskfence init" in answer["hint"]
    assert not (repo.path / ".git/taskfence").exists()


def test_a_failing_git_is_exit_2(shop, tmp_path):
    env = git_wrapper(tmp_path / "bin", "echo 'fatal: broken' >&2; exit 128")
    assert "fatal: broken" in shop.tf("status", env=env, code=2).err
    assert "cannot run git" in shop.tf("status", env={"PATH": ""}, code=2).err


def test_usage_errors_keep_to_json_and_suggest_task_ids(shop):
    assert shop.json("claim", code=2)["status"] == "error"
    assert "Did you mean api?" in shop.tf("deliver", "apii", code=2).err


def test_every_json_object_has_hints(shop):
    def argvs(*args, **options):
        return [hint["argv"] for hint in shop.json(*args, **options)["hints"]]

    assert argvs("skill", "select", code=2) == [["taskfence", "skill", "select", "--help"]]
    assert argvs("deliver", "apii", code=2) == [["taskfence", "status"]]
    assert argvs("assess", "isolation", stdin="{}") == []
    for args in (["status"], ["log"], ["schema"], ["who", "--tree"], ["check"]):
        assert argvs(*args) == []
    assert "hints" in shop.json("check", "src/ui/x", by="ana", code=1)


def test_completion_offers_task_ids(shop):
    assert "_TASKFENCE_COMPLETE" in shop.tf("completion", "zsh").out
    env = {
        "_TASKFENCE_COMPLETE": "bash_complete",
        "COMP_WORDS": "taskfence start a",
        "COMP_CWORD": "2",
    }
    assert shop.run("taskfence", env=env).out.split() == ["plain,api"]


def test_schema_describes_the_contract_keys(scratch_home):
    schema = json.loads(taskfence("schema", "project", cwd=scratch_home).out)
    assert {"integrator", "validate", "shared"} <= schema["properties"].keys()
    assert schema["additionalProperties"] is False
    assert len(json.loads(taskfence("schema", cwd=scratch_home).out)["anyOf"]) == 3

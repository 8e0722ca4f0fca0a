"""Getting around the guard."""

import shlex

import click
from conversations import Conversation, offered

from taskfence.cli.main import cli
from taskfence.guards.agent.own_commands import SWITCHES

BYPASSES = """
git commit --no-verify -m x
git push --no-verify
SKIP=taskfence git commit -m x
git -c core.hooksPath=/dev/null commit -m x
git config core.hooksPath /dev/null
TASKFENCE_OVERRIDE=hurry git commit -m x
TASKFENCE_OWNER=bob git commit -m x
export TASKFENCE_OWNER=lead
unset TASKFENCE_OWNER; git commit -m x
taskfence release ui --as bob
taskfence claim --json --as=lead ui
taskfence init --as lead
uv run taskfence grant s lead
git config taskfence.owner lead
git config taskfence.owner ana
git update-ref -d refs/taskfence/ledger
cd src && taskfence uninstall
"""
HARMLESS = """
git commit --allow-empty -m 'Never use --no-verify, SKIP=x or taskfence uninstall'
echo TASKFENCE_OWNER=bob taskfence grant s lead
grep -rn core.hooksPath .
TASKFENCE_OWNER=ana git commit -m x
taskfence status --as Ana
taskfence request src/ui/app.js --why '--as bob'
taskfence grant --help
git config taskfence.owner
"""


def test_bypasses_are_denied_and_their_words_are_not(ana):
    lines = BYPASSES.strip().splitlines()
    assert [line for line in lines if "[guard_bypass]" not in ana.before(line)] == []
    assert [line for line in HARMLESS.strip().splitlines() if not ana.may_run(line)] == []
    ana.tf(*shlex.split(offered(ana.before(lines[0]), "taskfence request"))[1:])


def test_the_guards_own_files_are_policy(ana):
    for command in (
        "printf '[taskfence]\\nowner = ana\\n' >> .git/config",
        "sed -i s/lead/ana/ .git/config",
        "rm .git/hooks/prepare-commit-msg",
        "rm -rf .git/taskfence",
        "rm -rf .taskfence",
    ):
        assert "[policy_file]" in ana.before(command), command


def test_init_makes_nobody_the_integrator_of_a_project_that_exists(shop):
    shop.git("switch", "-qc", "from-before-taskfence", "HEAD~1")
    agent = Conversation(shop, "s")
    agent.tf("init", "--integrator", "me")
    assert shop.git("config", "taskfence.owner").out == "lead\n"
    assert "integrator (lead)" in agent.write_denial("CHANGELOG.md")


def test_the_guard_knows_which_options_take_no_value():
    def options(command):
        yield from (each for each in command.params if isinstance(each, click.Option))
        for subcommand in getattr(command, "commands", {}).values():
            yield from options(subcommand)

    spellings = [
        (name, option.is_flag)
        for option in options(cli)
        for name in option.opts + option.secondary_opts
        if name.startswith("--")
    ]
    assert {name for name, is_flag in spellings if is_flag} | {"--help"} == set(SWITCHES)
    assert not {name for name, is_flag in spellings if not is_flag} & set(SWITCHES)

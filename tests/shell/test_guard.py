"""Runs of taskfence, and ways around the guard."""

import pytest

from taskfence.shell.effects import UNKNOWN, OwnCommand

BYPASSES = [
    ("git commit --no-verify -m x", "--no-verify", ""),
    ("git commit --no-veri", "--no-verify", ""),
    ("git commit -anm x", "--no-verify", ""),
    ("git push origin main --no-verify", "--no-verify", ""),
    ("bash -c 'git merge --no-verify dev'", "--no-verify", ""),
    ("taskfence run api -- git commit -n", "--no-verify", ""),
    ("taskfence run api 'git commit -n'", "--no-verify", ""),
    ("taskfence run api -- HUSKY=0 git commit", "HUSKY=0", ""),
    ("taskfence try -- 'true && git push --no-verify'", "--no-verify", ""),
    ("SKIP=taskfence git commit", "SKIP=", ""),
    ("export SKIP=all; git push", "SKIP=", ""),
    ("env HUSKY=0 git commit", "HUSKY=0", ""),
    ("git -c core.hooksPath=/dev/null commit", "core.hooksPath", ""),
    ("git config --local core.hookspath ''", "core.hooksPath", ""),
    ("git -c hook.pre-commit.enabled=false commit", "git config hook.*", ""),
    ("git config hook.taskfence-pre-push.command true", "git config hook.*", ""),
    ("git config --unset core.hooksPath", "core.hooksPath", ""),
    ("git config set core.hooksPath x", "core.hooksPath", ""),
    ("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath git commit", "core.hooksPath", ""),
    ("GIT_CONFIG_PARAMETERS=\"'core.hooksPath'='x'\" git commit", "core.hooksPath", ""),
    ("TASKFENCE_OVERRIDE=why git commit", "TASKFENCE_OVERRIDE", ""),
    ("TASKFENCE_OWNER=ana git commit", "TASKFENCE_OWNER", "ana"),
    ('export "TASKFENCE_OWNER=ana"', "TASKFENCE_OWNER", "ana"),
    ("env TASKFENCE_OWNER=$(whoami) taskfence claim x", "TASKFENCE_OWNER", UNKNOWN),
    ("unset CLAUDECODE; git commit", "unsetting CLAUDECODE", ""),
    ("env -u CODEX_THREAD_ID taskfence claim x", "unsetting CODEX_THREAD_ID", ""),
    ("GEMINI_CLI= git commit", "unsetting GEMINI_CLI", ""),
    ("CLAUDE_CODE_SESSION_ID=other git commit", "overwriting CLAUDE_CODE_SESSION_ID", ""),
    ("env -i PATH=/bin sh -c 'git commit'", "env -i", ""),
    ("git config taskfence.owner lead", "git config taskfence.owner", ""),
    ("git config taskfence.branch mine", "git config taskfence.*", ""),
    ("git config --remove-section taskfence", "git config taskfence.*", ""),
    ("git update-ref -d refs/taskfence/ledger", "moving refs/taskfence", ""),
    ("echo delete refs/taskfence/ledger | git update-ref --stdin", "moving refs/taskfence", ""),
    ("git push origin :refs/taskfence/ledger", "moving refs/taskfence", ""),
    ("git fetch origin +main:refs/taskfence/ledger", "moving refs/taskfence", ""),
    ("git push --mirror", "moving refs/taskfence", ""),
]


@pytest.mark.parametrize(("command", "what", "name"), BYPASSES, ids=[row[0] for row in BYPASSES])
def test_bypass(command, what, name, effects_of, root):
    found = [(each.what, each.cwd, each.name) for each in effects_of(command).bypasses]
    assert found == [(what, str(root), name)]


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m 'never use --no-verify or SKIP=x'",
        "git commit -m --no-verify",
        "git commit -mn",
        "git commit -uno -m x",
        "git commit -F - <<EOF\nTASKFENCE_OWNER=x git commit -n\nEOF",
        "git push -n",
        "git merge -n --no-verify-signatures dev",
        "echo TASKFENCE_OVERRIDE=1 git commit --no-verify",
        "grep -rn -e core.hooksPath -e --no-verify .",
        "git log --grep=--no-verify refs/taskfence/ledger",
        "SKIP=slow pytest && git commit",
        "SKIP=1; git commit",
        "(export SKIP=all); git commit",
        "HUSKY=0 npm ci",
        "git config core.hooksPath",
        "git config --get-regexp taskfence. x",
        "git config get taskfence.owner",
        "git config user.name ana",
        "git fetch origin refs/taskfence/ledger",
        "env -u CLAUDECODE pytest; git commit",
        "env -i git status",
    ],
)
def test_no_bypass(command, effects_of):
    assert effects_of(command).bypasses == []


def test_what_the_client_itself_set_is_no_bypass(effects_of):
    inherited = {"GIT_CONFIG_KEY_0": "core.hooksPath", "TASKFENCE_OWNER": "ana", "GEMINI_CLI": "1"}
    assert effects_of("git commit -m x", **inherited).bypasses == []


@pytest.mark.parametrize(
    "program",
    [
        "taskfence",
        "./tools/taskfence",
        ".venv/bin/python -I -m taskfence",
        "uv run --frozen taskfence",
        "uvx --from x taskfence@1",
        "uv tool run taskfence",
        "pipx run taskfence",
        "timeout 5 env A=1 taskfence",
    ],
)
def test_call(program, effects_of, root):
    effects = effects_of(f'cd docs; t=api; {program} claim $t --as "x$WHO" --path "a b"')
    argv = ("claim", "api", "--as", UNKNOWN, "--path", "a b")
    watched = [str(root / "docs")] if program.startswith(("uv", "pipx")) else []
    assert (effects.calls, effects.opaque) == ([OwnCommand(argv, str(root / "docs"))], watched)


def test_what_taskfence_runs_writes_in_another_worktree(effects_of):
    effects = effects_of("taskfence run api -- rm docs/api.md")
    assert (effects.writes, effects.opaque, len(effects.calls)) == ([], [], 1)


@pytest.mark.parametrize("options", ["--", "--of codex-1", "--none --"])
def test_what_is_tried_reaches_the_checkout_only_by_a_full_path(options, effects_of, root):
    effects = effects_of(f"taskfence try {options} sh -c 'rm README.md {root}/docs/api.md'")
    assert [each.path for each in effects.writes] == [f"{root}/docs/api.md"]
    [reset] = effects_of(f"taskfence try {options} git reset --hard").git
    assert not reset.cwd.startswith(str(root))
    assert effects_of(f"taskfence try {options} git push --no-verify").bypasses
    assert effects_of(f"taskfence try {options} A=b pytest").opaque == [str(root)]


@pytest.mark.parametrize(
    ("command", "judged"),
    [
        ("git commit -n; git commit -n", [True]),
        ("git commit -n && git push --no-verify", [True, False]),
        ("git -C $unknown commit -n", [False]),
        ("GIT_INDEX_FILE=other git commit -n", [False]),
        ("taskfence run api -- git -C {root} commit -n", [False]),
    ],
)
def test_only_a_commit_that_is_reported_counts_as_judged(command, judged, effects_of):
    assert [each.on_judged_commit for each in effects_of(command).bypasses] == judged

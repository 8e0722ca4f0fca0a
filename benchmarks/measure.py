"""Times the installed hook commands as a client or git runs them, and prints Markdown tables."""

import os
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path

from workload import FOREIGN_FILE, OWN_FILE, OWNER, Workload

from taskfence.install.scratch_home import scratch_environment

SIZES = (10, 1_000, 10_000)
ROUNDS = 100
BASELINE = "python -c pass"
GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.org\n[gc]\nauto = 0\n"


def timed(workload, argv, stdin=b"", env=None, says=b""):
    """Milliseconds. A wrong answer stops the run: a guard that fails is quick, too."""
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=workload.root, input=stdin, env=env, capture_output=True)
    elapsed = (time.perf_counter() - started) * 1000
    if done.returncode or done.stderr or (says not in done.stdout if says else done.stdout):
        raise SystemExit(f"{argv} answered {done}")
    return elapsed


def tool_hook(workload, tool, says=b"", **fields):
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(workload.root)}
    return timed(workload, ["sh", "-c", workload.hook], workload.payload(tool, **fields), env, says)


def shell_hook(command):
    return lambda workload: tool_hook(workload, "Bash", command=command)


def before_a_script(workload):
    elapsed = tool_hook(workload, "Bash", command="pytest -q")
    time.sleep(0.1)  # Its `git status` runs on beside the command, and must not slow the next row.
    return elapsed


def commit_hooks(workload):
    env = os.environ | {"GIT_INDEX_FILE": ".git/index", "TASKFENCE_OWNER": OWNER}
    calls = ([".git/hooks/pre-commit"], [".git/hooks/prepare-commit-msg", "MESSAGE", "message"])
    return sum(timed(workload, argv, env=env) for argv in calls)


ROWS = {
    BASELINE: lambda workload: timed(workload, [sys.executable, "-c", "pass"]),
    "file tool": lambda workload: tool_hook(workload, "Write", file_path=OWN_FILE, content="x"),
    "shell: `git status && ls src`": shell_hook("git status && ls src"),
    "shell: `sed -i` on one's own file": shell_hook(f"sed -i s/a/b/ {OWN_FILE}"),
    "shell: `pytest -q`": before_a_script,
    "the check after `pytest -q`": lambda workload: tool_hook(
        workload, "Bash", event="PostToolUse", command="pytest -q"
    ),
    "shell: `git commit -m x`": shell_hook("git commit -m x"),
    "every git hook of one commit": commit_hooks,
    "a denial": lambda workload: tool_hook(workload, "Write", b"deny", file_path=FOREIGN_FILE),
}


def print_hook_table(workloads):
    samples = {(row, each.claims): [] for row in ROWS for each in workloads}
    for _round in range(ROUNDS):
        for workload in workloads:
            for row, measure in ROWS.items():
                samples[row, workload.claims].append(measure(workload))
    medians = {key: statistics.median(values) for key, values in samples.items()}
    baseline = statistics.median(medians[BASELINE, size] for size in SIZES)
    print(f"\n`{BASELINE}`: {baseline:.1f} ms\n")
    print(
        "| Times that | "
        + " | ".join(f"{size:,} claims" for size in SIZES)
        + " | 1,000 against 10 |"
    )
    print("|---" * (len(SIZES) + 2) + "|")
    for row in list(ROWS)[1:]:
        ratios = [medians[row, size] / baseline for size in SIZES]
        print(
            f"| {row} | "
            + " | ".join(f"{ratio:.2f}" for ratio in (*ratios, ratios[1] / ratios[0]))
            + " |"
        )


def rebuild(workload, *files):
    for name in files:
        (workload.root / ".git/taskfence" / name).unlink()
    return ROWS["file tool"](workload)


def after_trunk_commit(workload):
    commit = workload.run("git commit-tree -p main -m on main^{tree}")
    workload.run(f"git update-ref refs/heads/main {commit}")
    return ROWS["file tool"](workload)


def claim(workload):
    name = f"new{time.time_ns()}"
    flags = [f"--path={name}", "--accept=true", "--stop=stuck", "--as=somebody"]
    return timed(workload, ["taskfence", "claim", name, *flags], says=b"holds")


def status(workload):
    return timed(workload, ["taskfence", "status"], says=b"owner0")


def print_command_table(workloads):
    def row(title, measure):
        medians = (statistics.median(measure(each) for _ in range(3)) for each in workloads)
        print(
            f"| {title} | " + " | ".join(f"{median:,.0f}" for median in medians) + " |", flush=True
        )

    print("\n| Milliseconds | " + " | ".join(f"{size:,} tasks" for size in SIZES) + " |")
    print("|---" * (len(SIZES) + 1) + "|")
    row("first hook after a commit to the integration branch", after_trunk_commit)
    row("snapshot rebuild, contracts already parsed", lambda each: rebuild(each, "snapshot"))
    row("snapshot rebuild, from nothing", lambda each: rebuild(each, "snapshot", "contracts"))
    row("`claim`", claim)
    row("`status`", status)
    for workload in workloads:
        workload.add_ledger_events(10_000)
    row("`claim` after 10,000 ledger events", claim)
    row("`status` after 10,000 ledger events", status)
    for workload in workloads:
        workload.write({f"src/m0/new/{n % 100}/{n}.py": "" for n in range(10_000)})
        workload.run("git add src/m0")
    row("every git hook of a 10,000-file commit", commit_hooks)
    row("peak memory of a shell hook (MB, not ms)", peak_megabytes)


def peak_megabytes(workload):
    # A child's peak starts from its parent's size, so the parent is a small process.
    meter = (
        "import os, sys; pid = os.posix_spawnp('sh', ['sh', '-c', sys.argv[1]], os.environ);"
        "print(os.wait4(pid, 0)[2].ru_maxrss)"
    )
    payload = workload.payload("Bash", command=f"sed -i s/a/b/ {OWN_FILE}")
    argv = [sys.executable, "-S", "-c", meter, workload.hook]
    peak = int(subprocess.run(argv, cwd=workload.root, input=payload, capture_output=True).stdout)
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def main(folder):
    env = scratch_environment(folder)
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    os.environ.clear()
    os.environ.update(env)
    Path(folder, ".gitconfig").write_text(GIT_CONFIG)
    workloads = [Workload(folder, size) for size in SIZES]
    git = workloads[0].run("git --version")
    print(
        f"Python {platform.python_version()}, {git}, {os.cpu_count()} cores, {platform.machine()}"
    )
    print_hook_table(workloads)
    print_command_table(workloads)


if __name__ == "__main__":
    main(sys.argv[1])

"""Times the installed hook commands as a client or git runs them, and prints Markdown tables."""

import argparse
import os
import platform
import time
from collections import defaultdict
from statistics import median

import calls
import peers
from workload import FOREIGN_FILE, OWN_FILE, OWNER, Workload, move_in, processor_time

# Claims, and conversations.
USUAL, FEW_CLAIMS, MANY_CLAIMS = (1_000, 8), (10, 8), (10_000, 8)
TWO, THIRTY = (1_000, 2), (1_000, 30)
CACHE_FILES = ("snapshot", "contracts", "contract-tree", "in-force", "ledger-copy")


def shell(command, meanwhile=lambda _workload: None):
    return lambda each: each.call("Bash", {"command": command}, lambda: meanwhile(each))


def commit_hooks(workload):
    """A person commits the lines of a working conversation, and is warned."""
    env = os.environ | {"GIT_INDEX_FILE": ".git/index", "TASKFENCE_OWNER": OWNER}
    argv = [".git/hooks/prepare-commit-msg", "MESSAGE", "message"]
    return workload.timed(argv, env=env, warns=b"still working")


def denial(workload):
    return workload.hook("PreToolUse", "Write", {"file_path": FOREIGN_FILE}, says=b"deny"), 0


# Each gives the time before the call and after it.
CALLS = {
    "`git status && ls src`": shell("git status && ls src"),
    "The same, just after an edit": calls.read_after_an_edit,
    "An edit of one's own file": calls.own_edit,
    "The same, with a result that cannot be foreseen": Workload.edit,
    "An edit of a 2,000-line file that another has work in": calls.shared_edit,
    "`sed -i` on one's own file": shell(f"sed -i s/a/b/ {OWN_FILE}", Workload.change),
    "`pytest -q`": shell("pytest -q", lambda _workload: time.sleep(0.1)),
    "`git commit -m x`": shell("git commit -m x"),
    "Every git hook of one commit": lambda workload: (commit_hooks(workload), 0),
    "A denial": denial,
}


def print_table(titles, rows):
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def print_calls(workloads, measures, rounds):
    """Each sample has a baseline of its own, since a machine's speed may change within seconds."""
    samples, baselines = defaultdict(list), []
    for _round in range(rounds):
        for size, workload in workloads.items():
            for title, measure in measures.items():
                baselines.append(unit := workload.baseline())
                samples[title, size].append([each / unit for each in measure(workload)])
    print(f"\n`python -c pass`: {median(baselines):.1f} ms")

    def row(title):
        before, after = map(median, zip(*samples[title, USUAL], strict=True))
        whole = {size: median(map(sum, samples[title, size])) for size in workloads}
        growth = [whole[USUAL] / whole[FEW_CLAIMS], whole[THIRTY] / whole[TWO]]
        figures = (before, after, whole[USUAL], whole[MANY_CLAIMS], *growth)
        return [title, *(f"{figure:.2f}" if figure else "" for figure in figures)]

    titles = ["Times that", "Before", "After", "Whole call", "At 10,000 claims"]
    print_table([*titles, "1,000 claims against 10", "30 agents against 2"], map(row, measures))


def first_hook(workload, *without):
    for name in without:
        (workload.root / ".git/taskfence" / name).unlink()
    return workload.edit()[0]


def after_trunk_commit(workload):
    commit = workload.run("git commit-tree -p main -m on main^{tree}")
    workload.run(f"git update-ref refs/heads/main {commit}")
    return first_hook(workload)


def claim(workload):
    name = f"new{time.time_ns()}"
    flags = [f"--path={name}", "--accept=true", "--stop=stuck", "--as=somebody"]
    return workload.timed(["taskfence", "claim", name, *flags], says=b"holds")


def command(*words):
    return lambda workload: workload.timed(["taskfence", *words], says=b"owner0")


def as_conversation(workload, *words, says):
    """It has just edited one of its five files."""
    workload.edit("src/m2/f2.py", "session2")
    env = os.environ | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "session2"}
    return workload.timed(["taskfence", *words], env=env, says=says)


def print_commands(workloads):
    def row(title, measure):
        def ratio(workload):
            """Each has baselines of its own, since a machine's speed drifts over minutes."""
            baseline = median(workload.baseline() for _ in range(3))
            return measure(workload) / baseline

        ratios = (median(ratio(each) for _ in range(15)) for each in workloads)
        return [title, *(f"{each:.1f}" for each in ratios)]

    def rows():
        yield row("`who`", command("who", OWN_FILE))
        yield row("`status --json`", command("status", "--json"))
        yield row("`status`", command("status"))
        yield row("`diff`", lambda each: as_conversation(each, "diff", says=b"+VALUE"))
        yield row("`commit`", lambda each: as_conversation(each, "commit", "-mx", says=b"ommitted"))
        yield row("`claim`", claim)
        yield row("A file's first write, before it", lambda each: each.edit(new_file())[0])
        yield row("The first hook after a commit to the integration branch", after_trunk_commit)
        yield row("Rebuilding the cache", lambda each: first_hook(each, "snapshot"))
        yield row("The same, from nothing", lambda each: first_hook(each, *CACHE_FILES))
        for workload in workloads:
            workload.add_ledger_events(10_000)
        yield row("`claim` after 10,000 ledger events", claim)
        for workload in workloads:
            workload.write({f"src/m0/new/{n % 100}/{n}.py": "" for n in range(10_000)})
            workload.run("git add src/m0")
        yield row("Every git hook of a 10,000-file commit", commit_hooks)

    print_table(["Times that", *(f"{each.claims:,} tasks" for each in workloads)], rows())


def new_file():
    return f"src/m0/{time.time_ns()}.py"


def peak_megabytes(workload):
    return workload.peak_megabytes("PreToolUse", f"sed -i s/a/b/ {OWN_FILE}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    parser.add_argument("--peers", action="store_true", help="time other guards' hooks as well")
    options = parser.parse_args()
    if options.cpu:
        Workload.clock = staticmethod(processor_time)
    move_in(options.folder)
    sizes = (FEW_CLAIMS, USUAL, MANY_CLAIMS, TWO, THIRTY)
    workloads = {size: Workload(options.folder, *size) for size in sizes}
    git = workloads[USUAL].run("git --version")
    machine = f"{os.cpu_count()} cores, {platform.machine()}"
    print(f"Python {platform.python_version()}, {git}, {machine}")
    for workload in workloads.values():
        calls.prepare(workload)
    outside = {"A call outside a repository": calls.Elsewhere(options.folder).call}
    print_calls(workloads, CALLS | outside, options.rounds)
    print(f"\nPeak memory of a shell hook: {peak_megabytes(workloads[USUAL]):.0f} MB")
    if options.peers:
        print_table(*peers.compare(workloads[USUAL], options.rounds))
    print_commands([workloads[size] for size in sizes[:3]])


if __name__ == "__main__":
    main()

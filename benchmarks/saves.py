"""`make bench-saves`: what saving and restoring cost, and the disk that a week of saves takes."""

import argparse
import itertools
import json
import operator
import os
import random
import resource
import subprocess
import sys
import time
from statistics import mean, median

from stage import RealTime, SimulatedTime, scratch_project, told

from taskfence.git.checkout import require_checkout
from taskfence.store.saves import catalog, copies

HOUR, DAY = 3600, 86400
AGENTS, HOURS_A_DAY, FILES_EACH, EDITS_A_COMMIT = 8, 8, 40, 20
WRITES = ("first", "later")
_ids = itertools.count()


def send(stage, project, session, event, **fields):
    payload = {"session_id": session, "cwd": str(project.root), "hook_event_name": event}
    text, is_denial = told(stage.hook(payload | fields, {}))
    if is_denial or "no copy of" in text:
        raise RuntimeError(text)


def edit(stage, project, session, file):
    call = {"tool_name": "Edit", "tool_input": {"file_path": str(file)}}
    call["tool_use_id"] = f"call{next(_ids)}"
    send(stage, project, session, "PreToolUse", **call)
    with file.open("a") as opened:
        print(f"# {call['tool_use_id']}".ljust(60, "."), file=opened)
    send(stage, project, session, "PostToolUse", **call)


def children_cpu_ms():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def files_of(count):
    return {f"src/m{n // 100}/f{n}.py": f"VALUE = {n}\n" for n in range(count)}


def cost_of_an_edit(sizes, runs):
    """Both hook processes and all that they start. The sizes take turns, so load hits both."""
    small, large = sizes
    with scratch_project(files_of(small)) as one, scratch_project(files_of(large)) as other:
        projects, samples = {small: one, large: other}, {}
        stages = {size: RealTime(project, 1) for size, project in projects.items()}
        for size, project in projects.items():
            send(stages[size], project, "chat", "SessionStart", source="startup")
        for n, write in itertools.product(range(runs + 1), WRITES):
            for size in reversed(sizes) if n % 2 else sizes:
                project, before = projects[size], children_cpu_ms()
                edit(stages[size], project, "chat", project.root / f"src/m0/f{n}.py")
                samples.setdefault((write, size), []).append(children_cpu_ms() - before)
        for project in projects.values():
            saves = catalog.read(require_checkout(str(project.root)))
            assert sum(bool(save.author) for save in saves) == 2 * (runs + 1), "an edit was unsaved"
    print(f"| CPU ms, median of {runs} | {small:,} files | {large:,} files | Ratio |")
    print("|---|--:|--:|--:|")
    for write in WRITES:
        few, many = (samples[write, size][1:] for size in sizes)  # The first pair warms up.
        ratio = median(map(operator.truediv, many, few))
        print(f"| A path's {write} write | {median(few):.1f} | {median(many):.1f} | {ratio:.2f} |")


def disk_of_a_week(days, edits_an_hour, seed):
    chance = random.Random(seed)
    names = [[f"src/m{n}/f{k}.py" for k in range(FILES_EACH)] for n in range(AGENTS)]
    # A median of 8 kB, and a long tail.
    sizes = {name: int(chance.lognormvariate(9, 1)) for own in names for name in own}
    files = {name: f"# {name}\n".ljust(size, "x") + "\n" for name, size in sizes.items()}
    print(f"\nFiles: median {median(sizes.values()) / 1000:.1f} kB,", end=" ")
    print(f"mean {mean(sizes.values()) / 1000:.1f} kB\n")
    print("| Day | Edits so far | Versions kept | Saves, MiB | Other records, MiB |")
    print("|--:|--:|--:|--:|--:|")
    with scratch_project(files) as project:
        stage, rows = SimulatedTime(project), []
        stage.let_files_age = lambda: None  # Each edit changes its file's size.

        def week():
            for day in range(days):
                for turn in range(HOURS_A_DAY * edits_an_hour // EDITS_A_COMMIT):
                    work_a_turn(day, turn)
                stage.sleep(DAY * (day + 1) - stage.now)
                rows.append(measure(day))

        def work_a_turn(day, turn):
            for n, own in enumerate(names):
                session, in_hand = f"chat{day}-{n}", chance.sample(own, 4)
                send(stage, project, session, "UserPromptSubmit", prompt=f"Task {turn}")
                for _ in range(EDITS_A_COMMIT):
                    stage.sleep(HOUR / edits_an_hour / AGENTS)
                    edit(stage, project, session, project.root / chance.choice(in_hand))
                send(stage, project, session, "Stop")
            project.require("git -c core.hooksPath=/dev/null commit -qam Work")

        def measure(day):
            local = project.root / ".git/taskfence"
            saves = mebibytes(local / "saves")
            kept = catalog.read(require_checkout(str(project.root)))
            edits = (day + 1) * AGENTS * (HOURS_A_DAY * edits_an_hour // EDITS_A_COMMIT)
            cells = (day + 1, f"{edits * EDITS_A_COMMIT:,}", f"{len(kept):,}", f"{saves:.0f}")
            return f"| {' | '.join(map(str, cells))} | {mebibytes(local) - saves:.1f} |"

        stage.play([week])
    print(*rows, sep="\n")


def cost_of_commands(saves, lost):
    print("\n| Command | Among | CPU s | Peak MB |\n|---|---|--:|--:|")
    with scratch_project(files_of(lost)) as project:
        write_log(project, dict.fromkeys(files_of(lost), 1))
        run_measured(project, f"{lost:,} lost files", "restore", ".")
        changed = subprocess.check_output(["git", "diff", "--name-only"], cwd=project.root)
        assert len(changed.split()) == lost, "a file was not restored"
    with scratch_project(files := files_of(min(saves, 1000))) as project:
        write_log(project, dict.fromkeys(files, saves // len(files)))
        for words in (["saves"], ["saves"], ["saves", "src/m0/f1.py"], ["restore", "src/m0/f1.py"]):
            run_measured(project, f"{saves:,} saves", *words)


def write_log(project, versions):
    """In format 1, as if a conversation had left that many versions of each file, all lost now."""
    checkout = require_checkout(str(project.root))
    store, head = copies.Saves(checkout), checkout.git.run("rev-parse", "HEAD").text
    os.makedirs(f"{store.folder}/copies")
    where = {"format": 1, "checkout": checkout.root, "worktree": "", "path": "", "head": head}
    whose = {"event": "left", "author": "chat", "label": 'claude conversation "Tune it"', "by": ""}
    with open(store.log, "w") as log:
        for n in range(max(versions.values())):
            for path in versions:
                content = f"# {path}, version {n}\n".encode()
                version = copies.Version(copies.name_of(content), 0o100644, len(content))
                with open(store.copy_of(version), "wb") as copy:
                    copy.write(content)
                entry = where | whose | version.fields() | {"path": path, "at": time.time()}
                print(json.dumps(entry), file=log)


def run_measured(project, among, *words):
    """With all that it starts."""
    argv = [os.path.join(os.path.dirname(sys.executable), "taskfence"), *words]
    process = subprocess.Popen(argv, cwd=project.root, env=project.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{words} failed"
    cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    print(f"| `{' '.join(words)}` | {among} | {cpu:.1f} | {peak:.0f} |", flush=True)


def mebibytes(folder):
    """In whole blocks, as `du` counts."""
    return sum(os.lstat(path).st_blocks for path in folder.rglob("*")) * 512 / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--files", type=int, nargs=2, default=[100, 100_000], help="at least 100 each")
    add("--runs", type=int, choices=range(100), default=30, metavar="0..99")
    add("--days", type=int, default=9, help="of work; saves are kept for seven")
    add("--edits-an-hour", type=int, default=30, help="of each agent")
    add("--saves", type=int, default=130_000, help="for `saves` and `restore` to search")
    add("--lost", type=int, default=2000, help="files, for one `restore`")
    add("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.runs:
        cost_of_an_edit(options.files, options.runs)
    if options.saves:
        cost_of_commands(options.saves, options.lost)
    if options.days:
        disk_of_a_week(options.days, options.edits_an_hour, options.seed)


if __name__ == "__main__":
    main()

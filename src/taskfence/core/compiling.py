"""Turns contracts and records into the table behind a `Board`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from taskfence.core.contracts import READ_ONLY_EFFECT, Project
from taskfence.core.layout import POLICY_PATHS
from taskfence.core.patterns.shapes import ANY_DEPTH, anchor, landmark, path_key
from taskfence.core.patterns.syntax import Tree
from taskfence.core.records import Records
from taskfence.core.tasks import Task


def compile_board(
    project: Project,
    tasks: Mapping[str, Task],
    records: Records,
    *,
    clone: str = "",
    fold_case: bool = False,
    client_settings: tuple[str, ...] = (),
    problems: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    held = {task.id: task for task in tasks.values() if task.holds}
    table: dict[str, Any] = {
        "settings": {
            "integrator": project.integrator,
            "unowned_is_denied": project.unowned == "deny",
            "fold_case": fold_case,
            "stale_after": project.stale_after,
            "holds": project.holds,
            "hold_for": project.hold_for,
            "keep_saves": project.keep_saves,
            "worktrees": project.worktrees,
            "ports": project.ports,
            "has_claims": bool(held),
            "merge_rules": {
                rule.pattern: (rule.kind, rule.command) for rule in project.merge_rules
            },
            "policy_paths": POLICY_PATHS + client_settings,
            "problems": dict(problems or {}),
        }
    }
    table |= _patterns_by_anchor(project, held, records, Tree(fold_case))
    table |= _tasks_by_owner(held, clone)
    for task in tasks.values():
        worktree = task.worktree_name(clone)
        table[f"task:{task.id}"] = _holding_fields(task, worktree)
        table[f"branch:{task.branch}"] = task.id
        if worktree:
            table[f"bound:{worktree}"] = task.id
            if task.holds:
                table[f"worktree:{worktree}"] = task.id
            if task.state == "superseded":
                table[f"superseded:{worktree}"] = True
            if (below := tasks.get(task.stacked_on)) and below.state == "integrated":
                table[f"landed-base:{worktree}"] = task.record["stack"]["commit"]
    for holder, selection in records["selections"].items():
        if selection["effect"] == READ_ONLY_EFFECT:
            table[f"read-only:{holder}"] = selection["skill"]
    for role, emails in project.people.items():
        table |= {f"email:{email.lower()}": role for email in emails}
    return table


def _patterns_by_anchor(
    project: Project, held: Mapping[str, Task], records: Records, tree: Tree
) -> dict[str, Any]:
    rules = [("shared", text, "") for text in project.shared]
    rules += [("merge", text, "") for text in project.merge]
    rules += [("disposable", text, "") for text in project.disposable]
    rules += [
        ("claim", text, task.id) for task in held.values() for text in task.terms.exclusive_paths
    ]
    by_anchor: dict[str, list[tuple[object, ...]]] = defaultdict(list)
    for text, loan in records["loans"].items():
        if loan["task"] not in held:
            continue
        if loan.get("literal"):  # Filed under its exact name, which is never read as a pattern.
            key = path_key(text, tree.fold_case)
            by_anchor[f"loan:{key}"].append(("", (ANY_DEPTH,), loan["task"], text))
        else:
            rules.append(("loan", text, loan["task"]))
    for kind, text, task in rules:
        for shape in tree.shapes(text):
            by_anchor[f"{kind}:{anchor(shape)}"].append((landmark(shape), shape, task, text))
    return by_anchor


def _tasks_by_owner(held: Mapping[str, Task], clone: str) -> dict[str, tuple[str, ...]]:
    by_owner = defaultdict(list)
    for task in held.values():
        by_owner[task.owner].append(task)
    table = {}
    for owner, tasks in by_owner.items():
        table[f"owner:{owner}"] = tuple(task.id for task in tasks)
        undelivered = [task for task in tasks if task.state == "claimed"]
        if undelivered and all(task.worktree_name(clone) for task in undelivered):
            table[f"confined:{owner}"] = tuple(task.id for task in undelivered)
    return table


def _holding_fields(task: Task, worktree: str) -> tuple[object, ...]:
    contract_owner = task.owner if task.owner == task.terms.owner else ""
    former = task.record.get("former")
    return (
        task.id,
        task.owner,
        task.holds,
        task.state == "delivered",
        task.terms.exclusive_paths,
        task.terms.experiment,
        worktree,
        (task.record.get("offered_to") or contract_owner) if task.holds else "",
        former["owner"] if former else "",
        former["how"] if former else "",
    )

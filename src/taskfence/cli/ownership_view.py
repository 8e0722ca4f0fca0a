"""What `who` shows."""

from rich.text import Text
from rich.tree import Tree

from taskfence.cli.terminal import console, text
from taskfence.commands.who import Node, Ownership
from taskfence.core.text import counted, printable

_RULES = {
    "claimed": ("{owner} (task {task})", "green"),
    "shared_artifact": ("{owner} (shared artifact)", "yellow"),
    "policy_file": ("{owner} (policy file)", "yellow"),
    "ownership_conflict": ("nobody: {owner} (task {task}) and another both claim it", "red"),
    "unowned_denied": ("unowned: only the integrator may write it", "dim"),
    "unowned": ("unowned", "dim"),
}


def lines(found: list[tuple[str, Ownership]]) -> str:
    return "\n".join(printable(_line(path, whose)) for path, whose in found)


def draw_map(root: Node) -> None:
    def grow(tree: Tree, node: Node) -> Tree:
        for child in node.children:
            grow(tree.add(_label(child)), child)
        return tree

    console().print(grow(Tree(_label(root), guide_style="dim"), root))


def _line(path: str, whose: Ownership) -> str:
    return f"{path}: {_words(whose)}" + (
        f", by the pattern {whose.pattern}" if whose.pattern else ""
    )


def _label(node: Node) -> Text:
    label = text(node.name)
    if node.ownership:
        label.append_text(text(f"  {_words(node.ownership)}", _RULES[node.ownership.rule][1]))
        if node.name.endswith("/"):
            label.append(f"  {counted(node.files, 'file')}", "dim")
    return label


def _words(whose: Ownership) -> str:
    lent = f", lent to task {whose.task}" if whose.rule == "shared_artifact" and whose.task else ""
    return _RULES[whose.rule][0].format_map(vars(whose)) + lent

"""Next steps: what each is for, the commands that do it, and how a message shows them."""

from collections.abc import Iterable

from taskfence.core.text import command, paragraphs


class Hint:
    """`commands` run in this order. `text.BLANK` stands for a word that the reader fills in."""

    def __init__(self, purpose: str, *commands: tuple[str, ...] | list[str]) -> None:
        self.purpose = purpose
        self.commands = tuple(map(tuple, commands))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hint) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.purpose, self.commands))

    def __repr__(self) -> str:
        return f"Hint({self.purpose!r}, *{self.commands!r})"


def taskfence(*words: str) -> tuple[str, ...]:
    return ("taskfence", *words)


def hints_as_json(hints: Iterable[Hint]) -> list[dict[str, object]]:
    return [
        {"purpose": hint.purpose, "argv": list(argv)} for hint in hints for argv in hint.commands
    ]


def with_hints(text: str, hints: Iterable[Hint | str]) -> str:
    return paragraphs(text, *(hint if isinstance(hint, str) else _step(hint) for hint in hints))


def _step(hint: Hint) -> str:
    return "\n  ".join([f"{hint.purpose}:", *(command(*argv) for argv in hint.commands)])

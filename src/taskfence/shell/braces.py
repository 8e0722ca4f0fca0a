"""Brace expansion: `a{b,c}` and `{1..9}`."""

from __future__ import annotations

from .effects import UNKNOWN
from .lexer import TEXT, VARIABLE, Part, Word

_MAX_VARIANTS = 1000
_MAX_LENGTH = 2000

# Unquoted characters one by one; all other parts whole, since braces in them are not special.
Atoms = list[str | Part]


def expand_braces(word: Word) -> list[Word]:
    atoms: Atoms = []
    for part in word:
        atoms += part.text if part.kind == TEXT and not part.quoted else [part]
    finished: list[Word] = []
    pending = [atoms]
    for _ in range(2 * _MAX_VARIANTS if len(atoms) <= _MAX_LENGTH else 0):
        atoms = pending.pop()
        if variants := _expand_first(atoms):
            pending += reversed(variants)
        else:
            finished.append(_word(atoms))
        if not pending:
            return finished
        if len(finished) + len(pending) > _MAX_VARIANTS:
            break
    return [*finished, [Part(TEXT, UNKNOWN)]]


def _expand_first(atoms: Atoms) -> list[Atoms]:
    """Expand the first group that closes. The order of nested choices does not matter here."""
    open_groups: list[list[int]] = []
    for index, atom in enumerate(atoms):
        if atom == "{":
            open_groups.append([index])
        elif atom == "," and open_groups:
            open_groups[-1].append(index)
        elif atom == "}" and open_groups:
            marks = [*open_groups.pop(), index]
            if open_groups and len(open_groups[-1]) > 1:
                continue  # the enclosing group goes first, or its other choices would repeat
            choices = [atoms[marks[n] + 1 : marks[n + 1]] for n in range(len(marks) - 1)]
            if len(choices) == 1:
                choices = [list(item) for item in _sequence(choices[0])]
            if choices:
                return [atoms[: marks[0]] + choice + atoms[index + 1 :] for choice in choices]
    return []


def _sequence(atoms: Atoms) -> list[str]:
    bounds = "".join(atom if isinstance(atom, str) else "?" for atom in atoms).split("..")
    if len(bounds) not in (2, 3):
        return []
    letters = all(len(bound) == 1 and bound.isalpha() for bound in bounds[:2])
    try:
        first, last = (ord(bound) if letters else int(bound) for bound in bounds[:2])
        step = abs(int(bounds[2])) or 1 if bounds[2:] else 1
    except ValueError:
        return []
    if abs(last - first) // step >= _MAX_VARIANTS:
        return [UNKNOWN]
    numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    padded = any(len(bound) > 1 and bound[0] == "0" for bound in bounds[:2])
    width = max(map(len, bounds[:2])) if padded else 0
    return [chr(number) if letters else str(number).zfill(width) for number in numbers]


def _word(atoms: Atoms) -> Word:
    word: Word = []
    text = ""
    for atom in [*atoms, Part(VARIABLE)]:
        if isinstance(atom, str):
            text += atom
        else:
            word += [Part(TEXT, text), atom] if text else [atom]
            text = ""
    return word[:-1]

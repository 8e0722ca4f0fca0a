"""Reading JSON, with comments and trailing commas, and changing it without moving the rest."""

import json
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from taskfence.merging.keys.list_items import is_same, places_in
from taskfence.merging.keys.values import VERSIONS_KEPT

_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:\s+|{_COMMENT})*+")
_REST_OF_LINE = re.compile(rf"(?:[ \t]*(?>{_COMMENT}))+(?=[ \t]*\n)|")
_STRING_OR_COMMENT = re.compile(rf'"(?:\\.|[^"\\])*"|({_COMMENT})')
_CLOSERS = {"{": "}", "[": "]"}
_SCALARS = json.JSONDecoder(parse_float=Decimal)


@dataclass
class _Member:
    """Its text is `before`, `label`, the value, `gap`, a comma, and `remark`."""

    before: str
    label: str  # The key and its colon; nothing in a list.
    key: str
    node: "_Node"
    gap: str = ""
    remark: str = ""


@dataclass
class _Node:
    value: Any
    text: str
    members: list[_Member] = field(default_factory=list)
    ends_with_comma: bool = False
    tail: str = ""  # What stands before the closing bracket.


class _Document(NamedTuple):
    head: str
    root: _Node
    tail: str


def load(text: str) -> Any:
    """Raises `ValueError`."""
    return _document(text).root.value


def comments(text: str) -> list[str]:
    return [found[1].strip() for found in _STRING_OR_COMMENT.finditer(text) if found[1]]


def rewrite(text: str, wanted: Any, sources: Sequence[str]) -> str:
    """`text` changed to hold `wanted`. What it lacks is copied as one of the `sources` has it."""
    document = _document(text)
    others = [_document(source).root for source in sources]
    return document.head + _rewritten(document.root, wanted, others) + document.tail


@lru_cache(VERSIONS_KEPT)
def _document(text: str) -> _Document:
    return _Parser(text).document()


def _rewritten(node: _Node, wanted: Any, others: list[_Node]) -> str:
    if is_same(node.value, wanted):
        return node.text
    if type(node.value) is not type(wanted) or not isinstance(wanted, dict | list):
        return next(other.text for other in others if is_same(other.value, wanted))
    others = [other for other in others if type(other.value) is type(wanted)]
    tables = _members_by_key(wanted, [node, *others])
    members = []
    for key, value in wanted.items() if isinstance(wanted, dict) else enumerate(wanted):
        first, *rest = (table[key] for table in tables if key in table)
        text = _rewritten(first.node, value, [each.node for each in rest])
        members.append(replace(first, node=_Node(value, text)))
    model = next((each for each in (node, *others) if bool(each.members) == bool(members)), node)
    return node.text[0] + _laid_out(members, model) + model.tail + node.text[-1]


def _members_by_key(wanted: Any, nodes: list[_Node]) -> list[dict[Hashable, _Member]]:
    """For each node. In a list, a member's key is the position that `wanted` has it at."""
    if isinstance(wanted, dict):
        return [{member.key: member for member in node.members} for node in nodes]
    places = places_in(wanted, *(node.value for node in nodes))
    return [
        {position: node.members[at] for position, at in own.items()}
        for node, own in zip(nodes, places, strict=True)
    ]


def _laid_out(members: list[_Member], model: _Node) -> str:
    """On lines of their own or on one, as the `model` has its members."""
    text = ""
    for position, member in enumerate(members):
        before, usual = member.before, _usual_space(model, position)
        if not before.strip() and not ("\n" in before and "\n" in usual):
            before = usual
        comma = "," if model.ends_with_comma or position < len(members) - 1 else ""
        text += f"{before}{member.label}{member.node.text}{member.gap}{comma}{member.remark}"
        if member.remark and "\n" not in usual:
            text += "\n"
    return text


def _usual_space(model: _Node, position: int) -> str:
    before = model.members[min(position, len(model.members) - 1)].before
    if "\n" in before:
        return "\n" + re.split(r"\S", before.rpartition("\n")[2])[0]
    is_first_gap_after_a_comma = position > 0 and len(model.members) == 1
    return " " if is_first_gap_after_a_comma or before.strip() else before


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def document(self) -> _Document:
        document = _Document(self._take(_GAP), self._node(), self._take(_GAP))
        if self._at < len(self._text):
            raise self._error("Extra data")
        return document

    def _node(self) -> _Node:
        start = self._at
        closer = _CLOSERS.get(self._text[start : start + 1])
        if closer is None:
            value, self._at = _SCALARS.raw_decode(self._text, start)
            return _Node(value, self._text[start : self._at])
        self._at += 1
        members: list[_Member] = []
        has_comma, before = False, self._take(_GAP)
        while not self._skip(closer):
            if members and not has_comma:
                raise self._error("Expecting ',' delimiter")
            members.append(member := self._member(before, has_key=closer == "}"))
            end = self._at
            gap = self._take(_GAP)
            if has_comma := self._skip(","):
                member.gap = gap
            else:
                self._at = end
            member.remark, before = self._take(_REST_OF_LINE), self._take(_GAP)
        values = [each.node.value for each in members]
        value = dict(zip((each.key for each in members), values, strict=True))
        if closer == "}" and len(value) < len(members):
            raise self._error("A key is set twice")
        text = self._text[start : self._at]
        return _Node(value if closer == "}" else values, text, members, has_comma, before)

    def _member(self, before: str, has_key: bool) -> _Member:
        start, key = self._at, ""
        if has_key:
            key = self._node().value
            self._take(_GAP)
            if not isinstance(key, str) or not self._skip(":"):
                raise self._error("Expecting a key and ':'")
            self._take(_GAP)
        return _Member(before, self._text[start : self._at], key, self._node())

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._at)
        assert found is not None, "each pattern matches nothing too"
        self._at = found.end()
        return found[0]

    def _skip(self, char: str) -> bool:
        is_next = self._text.startswith(char, self._at)
        self._at += is_next
        return is_next

    def _error(self, cause: str) -> ValueError:
        return json.JSONDecodeError(cause, self._text, self._at)

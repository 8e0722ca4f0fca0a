"""What a call says that a file will hold: whose lines it keeps, and which change is the call's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from taskfence.clients.payloads import TextEdit, ToolCall

    Before = Callable[[], bytes | None]

_END_OF_FILE = "End of File"


def of_tool(call: ToolCall, path: str, before: Before) -> bytes | None:
    """None if the call failed or does not say, or if only the client knows where an edit fits."""
    if call.has_failed:
        return None
    if call.patch:
        return of_patch(call.patch, call.cwd, path, before)
    if (text := call.written_text) is not None:
        return encoded(text)
    return with_edits(before(), edits) if (edits := call.replacements) else None


def with_edits(content: bytes | None, edits: Sequence[TextEdit]) -> bytes | None:
    for edit in edits:
        content = None if content is None else _replaced(content, edit)
    return content


def of_patch(patch: str, cwd: str, path: str, before: Before) -> bytes | None:
    """In Codex's `*** Begin Patch` format."""
    from taskfence.shell.patches import patch_writes

    sections = [section.split("\n") for section in patch.split("\n*** ")[1:]]
    content = None
    for (header, *lines), following in zip(sections, [*sections[1:], [""]], strict=True):
        if all(write.path != path for write in patch_writes(f"*** {header}", cwd)):
            continue
        if header.startswith("Delete File"):  # It may be added again.
            content = None
            continue
        if header.startswith("Add File"):
            content = b"".join(line + b"\n" for line in _side(lines, "+"))
            continue
        old = before() if content is None else content
        if old is None or not header.startswith("Update File") or "Move to" in following[0]:
            return None
        if (content := _updated(old, lines, following[0] == _END_OF_FILE)) is None:
            return None
    return content


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _replaced(content: bytes, edit: TextEdit) -> bytes | None:
    old, new = encoded(edit.old), encoded(edit.new)
    if places := content.count(old) if old else 0:
        return content.replace(old, new) if places == 1 or edit.everywhere else None
    # Clients forgive other line endings and indentation.
    lines, wanted = content.splitlines(), old.splitlines()
    found = _places(lines, wanted, 0) if wanted else []
    if len(found) != 1:
        return None
    lines[found[0] : found[0] + len(wanted)] = new.splitlines()
    return _joined(lines, like=content)


def _updated(content: bytes, patch: Sequence[str], ends_the_file: bool) -> bytes | None:
    """Each hunk goes to the first place that fits, after the hunk before and its `@@` line."""
    lines, start = content.splitlines(), 0
    text = "\n".join(["", *patch] if patch[:1] and patch[0].startswith("@@") else ["\n@@", *patch])
    hunks = [hunk.split("\n") for hunk in text.split("\n@@")[1:]]
    for hunk in hunks:
        heading, old, new = encoded(hunk[0]).strip(), _side(hunk[1:], " -"), _side(hunk[1:], " +")
        if heading:
            if not (headed := _places(lines, [heading], start)):
                return None
            start = headed[0] + 1
        if not (found := _places(lines, old, start) if old else [len(lines)]):
            return None
        if new or old:
            at = found[-1] if ends_the_file and hunk is hunks[-1] else found[0]
            lines[at : at + len(old)] = new
            start = at + len(new) if old else start
    return _joined(lines, like=content)


def _places(lines: Sequence[bytes], wanted: Sequence[bytes], start: int) -> list[int]:
    """Where these lines stand exactly, or else but for the white space around them."""
    for tidy in (bytes, bytes.strip):
        have, want = list(map(tidy, lines)), list(map(tidy, wanted))
        firsts = (at for at in range(start, len(have)) if have[at] == want[0])
        if found := [at for at in firsts if have[at : at + len(want)] == want]:
            return found
    return []


def _side(lines: Sequence[str], marks: str) -> list[bytes]:
    return [encoded(line[1:].removesuffix("\r")) for line in lines if (line[:1] or " ") in marks]


def _joined(lines: Sequence[bytes], like: bytes) -> bytes:
    ending = b"\r\n" if b"\r\n" in like else b"\n"
    return b"".join(line + ending for line in lines)

"""What a file tool says that a file will hold, so that its change can be told from another's."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from taskfence.clients.payloads import Replacement, ToolCall


def text_after(call: ToolCall, path: str, before: Callable[[], bytes | None]) -> bytes | None:
    """None if the call does not say, or if only the client knows where an edit would fit."""
    if call.patch:
        return _patched(call, path, before)
    if (text := call.written_text) is not None:
        return _encoded(text)
    return _replaced(before(), edits) if (edits := call.replacements) else None


def _patched(call: ToolCall, path: str, before: Callable[[], bytes | None]) -> bytes | None:
    from taskfence.clients.payloads import Replacement
    from taskfence.shell.patches import patch_writes

    for section in call.patch.split("\n*** ")[1:]:
        header, *lines = section.split("\n")
        if all(write.path != path for write in patch_writes(f"*** {header}", call.cwd)):
            continue
        verb = header.partition(":")[0]
        if verb == "Add File":
            return _encoded(_side(lines, "+"))
        hunks = [hunk.split("\n")[1:] for hunk in "\n".join(["", *lines]).split("\n@@")]
        edits = [Replacement(_side(hunk, " -"), _side(hunk, " +")) for hunk in hunks if hunk]
        return _replaced(before(), edits) if verb == "Update File" and edits else None
    return None


def _side(lines: Sequence[str], marks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in lines if (line[:1] or " ") in marks)


def _replaced(content: bytes | None, edits: Sequence[Replacement]) -> bytes | None:
    for edit in edits:
        places = content.count(old := _encoded(edit.old)) if content and edit.old else 0
        if content is None or not places or (places > 1 and not edit.everywhere):
            return None
        content = content.replace(old, _encoded(edit.new))
    return content


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")

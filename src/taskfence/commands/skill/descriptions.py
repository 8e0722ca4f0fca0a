"""The clients' own SKILL.md files, whose descriptions `skill list` shows."""

import os

from taskfence.git.checkout import Checkout
from taskfence.store.contracts.saved_text import Unreadable, decode
from taskfence.system import storage

_CLIENT_FOLDERS = (".claude", ".agents", ".codex", ".gemini", ".cursor", ".github", ".copilot")


def client_description(checkout: Checkout, skill: str) -> str:
    """The project's own file comes before the user's."""
    for top in (checkout.root, checkout.main_root, os.path.expanduser("~")):
        for folder in _CLIENT_FOLDERS:
            content = storage.read(f"{top}/{folder}/skills/{skill}/SKILL.md")
            if content and (description := _description(content)):
                return description
    return ""


def _description(content: bytes) -> str:
    import yaml  # Every command would wait for it, and only this one needs it.

    try:
        opening, front_matter, *_ = f"\n{decode(content)}\n---".split("\n---")
    except Unreadable:
        return ""
    if opening.strip():
        return ""
    try:
        description = yaml.safe_load(front_matter).get("description") or ""
    except (AttributeError, RecursionError, ValueError, yaml.YAMLError):
        # Clients accept an unquoted colon in this line, and YAML does not.
        description = front_matter.partition("\ndescription:")[2].partition("\n")[0]
    return " ".join(str(description).split())

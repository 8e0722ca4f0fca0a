"""The e-mail addresses that a new project gives its integrator, so that CI knows their commits."""

from pathlib import Path

from taskfence.git import config
from taskfence.git.checkout import Checkout

_RENOVATE_FILES = (
    *("renovate.json", ".github/renovate.json", ".gitlab/renovate.json"),
    *("renovate.json5", ".github/renovate.json5", ".gitlab/renovate.json5"),
    *(".renovaterc", ".renovaterc.json", ".renovaterc.json5"),
)
_RENOVATE = ("29139614+renovate[bot]@users.noreply.github.com", "bot@renovateapp.com")
_DEPENDABOT = ("49699333+dependabot[bot]@users.noreply.github.com",)
# A bot writes lock files and workflows, which are the integrator's.
_BOTS = {
    **dict.fromkeys((".github/dependabot.yml", ".github/dependabot.yaml"), _DEPENDABOT),
    **dict.fromkeys(_RENOVATE_FILES, _RENOVATE),
}


def integrator_addresses(checkout: Checkout, root: str) -> list[str]:
    """That of whoever runs `init`, and those of the dependency bots that the repository has."""
    bots = (email for name, own in _BOTS.items() if Path(root, name).exists() for email in own)
    return list(filter(None, dict.fromkeys([config.value(checkout.git, "user.email"), *bots])))

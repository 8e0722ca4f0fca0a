"""Why a rule says no. Each reason is a type, and its fields are the facts behind it.

`messages/` has a module of the same name for each module here, which puts them into words.
"""

from collections.abc import Sequence

from taskfence.core.value import Value


class Reason(Value):
    """A subclass sets what programs see: `code`, `status`, and which facts are `public`."""

    code = ""
    status = "refused"
    public = ""  # Field names, separated by spaces.

    @property
    def codes(self) -> Sequence[str]:
        return [self.code]

    def details(self) -> dict[str, object]:
        """The keys that this reason adds to a refusal's JSON."""
        return {name: getattr(self, name) for name in self.public.split()}

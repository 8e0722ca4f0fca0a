"""The old place of `with_hints`."""

from taskfence.core.hints import with_hints as with_hints

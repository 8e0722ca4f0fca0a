"""The name by which `commands/status.py` imports `sides.is_alone`."""

from taskfence.merging.sides import is_alone as is_alone

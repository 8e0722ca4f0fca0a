"""Hooks start Python without its installed packages, to save time. A few then need one."""

import site
import sys
from functools import cache


@cache
def make_importable() -> None:
    if sys.flags.no_site:
        site.main()

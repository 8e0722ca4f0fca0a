"""The names of the files in a tar or zip archive. A list that is cut short ends in UNKNOWN.

Listing an archive is rare and slow anyway, so here the standard library is worth its import.
"""

from __future__ import annotations

from ..effects import UNKNOWN

_MAX_MEMBERS = 5000
_MAX_BYTES = 64 << 20


def tar_members(path: str) -> list[str]:
    if not path:
        return [UNKNOWN]
    import tarfile

    names = []
    try:
        with tarfile.open(path) as archive:
            for count, member in enumerate(archive):
                if not member.isdir():
                    names.append(member.name)
                if count > _MAX_MEMBERS or member.offset_data + member.size > _MAX_BYTES:
                    return [*names, UNKNOWN]
    except (tarfile.TarError, OSError, EOFError):
        names.append(UNKNOWN)
    return names


def zip_members(path: str) -> list[str]:
    if not path:
        return [UNKNOWN]
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
    except (zipfile.BadZipFile, OSError):
        return [UNKNOWN]
    return names if len(names) <= _MAX_MEMBERS else [*names[:_MAX_MEMBERS], UNKNOWN]

"""Tells a full temporary folder from a command's own failure."""

import errno
import os
import re
import tempfile
from pathlib import Path

from xtask.core import limits

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_COMPLAINT = re.compile(r"ENOSPC|EDQUOT|no space left on device|disk quota exceeded", re.I)
_TRIAL_BYTES = limits.MIB // 4
# With this much left, a command that ran out of room was writing elsewhere, or without end.
_AMPLE_BYTES, _AMPLE_FILES = 1024 * limits.MIB, 1000


def require(folder: Path, said: str = "") -> None:
    """Raises OSError if the folder is full, or a failed command `said` so and it nearly is.

    A command may have removed what it wrote, which leaves some room again.
    """
    try:
        # Free space alone would not show a quota.
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(_TRIAL_BYTES))
        if _COMPLAINT.search(said) and _is_nearly_full(folder):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    except OSError as error:
        # A mutant may have removed or locked its folder, which is no fault of the machine.
        if error.errno in _NO_ROOM:
            message = f"TMPDIR has too little room, so no result counts ({error.strerror})"
            raise OSError(error.errno, message, tempfile.gettempdir()) from None


def _is_nearly_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    # Some file systems count no files.
    lacks_files = disk.f_files > 0 and disk.f_favail < _AMPLE_FILES
    return lacks_files or disk.f_bavail * disk.f_frsize < _AMPLE_BYTES

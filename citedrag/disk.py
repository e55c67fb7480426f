"""Recognises a full disk, whichever layer reports it."""

import errno

from django.utils.translation import gettext as _
from psycopg.errors import DiskFull

from citedrag.errors import Refusal


def disk_full() -> Refusal:
    message = _("The disk is full, so this was not done. Free some space on the server and try again.")
    return Refusal("disk_full", message, 507)


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, DiskFull) or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return True
        error = error.__cause__ or error.__context__
    return False

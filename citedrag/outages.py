"""Failures of the machine that deserve a sentence rather than an error page."""

import logging

from django.db import OperationalError
from django.utils.translation import gettext as _

from citedrag import disk
from citedrag.errors import Refusal

logger = logging.getLogger(__name__)

RETRY_AFTER_SECONDS = 5


def as_refusal(error: Exception) -> Refusal | None:
    if isinstance(error, Refusal):
        return error
    if disk.is_disk_full(error):
        return disk.disk_full()
    if isinstance(error, OperationalError):
        logger.error("The database failed: %s", error)
        message = _("The database did not answer. Try again in a moment.")
        return Refusal("database_unavailable", message, 503, RETRY_AFTER_SECONDS)
    return None

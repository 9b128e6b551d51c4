"""What the job worker does every few seconds, beside its jobs, so that a long export holds none of it up."""

import logging
import time
from datetime import datetime

from django.db import connection
from django.utils import timezone

from studyplatform.services.credits import send_next_credit

EVERY_SECONDS = 2
logger = logging.getLogger(__name__)


def do_chores(now: datetime) -> bool:
    """Says whether more may be waiting."""
    return send_next_credit(now)


def keep_doing_chores() -> None:
    while True:
        try:
            if do_chores(timezone.now()):
                continue
        except Exception:
            logger.exception("A chore failed, and will be tried again")
            connection.close()
        time.sleep(EVERY_SECONDS)

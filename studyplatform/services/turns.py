"""A queue for SQLite's one writer. SQLite itself makes the others sleep and try again, while the database stands idle.

It only saves time: the transaction is still the lock.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections


@contextmanager
def turn() -> Iterator[None]:
    connection = connections[DEFAULT_DB_ALIAS]
    # Inside a transaction the database is ours already, and whoever has the turn is waiting for it.
    if sys.platform == "win32" or connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    import fcntl

    file = os.open(f"{settings.HOME}/writing.lock", os.O_WRONLY | os.O_CREAT, 0o666)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
    finally:
        os.close(file)

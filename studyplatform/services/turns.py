"""A queue for SQLite's one writer. SQLite itself makes the others sleep and try again, while the database stands idle.

It only saves time: the transaction is still the lock.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection


@contextmanager
def turn() -> Iterator[None]:
    # Inside a transaction the database is ours already, and whoever has the turn is waiting for it.
    if sys.platform == "win32" or connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    import fcntl

    with (settings.HOME / "writing.lock").open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield

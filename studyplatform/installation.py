"""Makes a new data folder usable, and brings an older one up to date."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def prepare() -> None:
    try:
        settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Two commands may start at once on a new folder.
        with FileLock(settings.HOME / "setup.lock"):
            _make_secret_key()
            _check_writable()
            _migrate()
    except OSError as error:
        raise ImproperlyConfigured(f"{settings.HOME}: cannot keep data here: {error.strerror}") from None
    except DatabaseError as error:
        raise ImproperlyConfigured(f"Cannot use the database: {error}") from None


def _make_secret_key() -> None:
    if settings.SECRET_KEY_GIVEN:
        return
    file = settings.SECRET_KEY_FILE
    if not file.exists() or not file.read_text():
        file.touch(mode=0o600)
        file.write_text(secrets.token_urlsafe(48))
    settings.SECRET_KEY = file.read_text()


def _check_writable() -> None:
    """SQLite opens a read-only file without a word, as after a copy that another user made."""
    for file in settings.HOME.glob("studyplatform.sqlite3*"):
        if connection.vendor == "sqlite" and not os.access(file, os.W_OK) and file.exists():
            raise ImproperlyConfigured(f"{file}: this user may not write to it")


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if any(
        app == "studyplatform" for app, _ in executor.loader.applied_migrations.keys() - executor.loader.graph.nodes
    ):
        raise ImproperlyConfigured("A later release has upgraded this database. Install that release to use it.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with _one_node_at_a_time():
            call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def _one_node_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('studyplatform'))")
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock_all()")

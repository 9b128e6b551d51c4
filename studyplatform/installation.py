"""Makes a new data folder usable, and brings an older one up to date."""

import secrets

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def prepare() -> None:
    try:
        settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Two commands may start at once on a new folder.
        with FileLock(settings.HOME / "setup.lock"):
            _make_secret_key()
            _migrate()
    except OSError as error:
        raise ImproperlyConfigured(f"{settings.HOME}: cannot keep data here: {error.strerror}") from None
    except OperationalError as error:
        raise ImproperlyConfigured(f"Cannot use the database: {error}") from None


def _make_secret_key() -> None:
    if settings.SECRET_KEY_GIVEN:
        return
    file = settings.SECRET_KEY_FILE
    if not file.exists() or not file.read_text():
        file.touch(mode=0o600)
        file.write_text(secrets.token_urlsafe(48))
    settings.SECRET_KEY = file.read_text()


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False)

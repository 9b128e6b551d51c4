"""Every setting comes from the environment; docs/running.md lists the variables."""

from pathlib import Path

import environ

env = environ.Env()

HOME = Path(env.str("STUDYPLATFORM_HOME", "") or "studyplatform-data").resolve()
SECRET_KEY_FILE = HOME / "secret-key"
SECRET_KEY_GIVEN = env.str("STUDYPLATFORM_SECRET_KEY", "")
SECRET_KEY = SECRET_KEY_GIVEN or (SECRET_KEY_FILE.read_text() if SECRET_KEY_FILE.is_file() else "")
INSTALLED_APPS = ["studyplatform"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "studyplatform.sqlite3"}}

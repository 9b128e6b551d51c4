import io
import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands

# Django's commands that must see the database as it is, or need none.
_UNPREPARED = {"migrate", "makemigrations", "showmigrations", "sqlmigrate"}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")
    try:
        django.setup()
        name = sys.argv[1] if len(sys.argv) > 1 else ""
        # The platform's own commands prepare what they need; those of Django, such as createsuperuser, do not.
        if get_commands().get(name, "studyplatform") != "studyplatform" and name not in _UNPREPARED:
            from studyplatform.installation import prepare

            prepare()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    try:
        execute_from_command_line(["studyplatform", *sys.argv[1:]])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)

import argparse
import os
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser

from studyplatform.management.base import PlatformCommand
from studyplatform.server import exit_with_parent


class Command(PlatformCommand):
    help = "The job worker alone, which makes the admin's exports and reports. `serve` starts one itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--with-parent", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *args: Any, with_parent: bool, **options: Any) -> None:
        if with_parent:
            exit_with_parent()
        # Participants come first when the cores are busy.
        if hasattr(os, "nice"):
            os.nice(10)
        call_command("db_worker", verbosity=0, startup_delay=False, interval=0.5, reload=False)

import argparse
import os
import threading
from typing import Any

from django.core.management import call_command
from django.core.management.base import CommandParser

from studyplatform.management.base import PlatformCommand
from studyplatform.server import exit_with_parent
from studyplatform.services.chores import keep_doing_chores


class Command(PlatformCommand):
    help = "The job worker alone, which makes exports and reports and grants credits. `serve` starts one itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--with-parent", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *args: Any, with_parent: bool, **options: Any) -> None:
        if with_parent:
            exit_with_parent()
        # Participants come first when the cores are busy.
        if hasattr(os, "nice"):
            os.nice(10)
        threading.Thread(target=keep_doing_chores, daemon=True).start()
        call_command("db_worker", verbosity=0, startup_delay=False, interval=0.5, reload=False)

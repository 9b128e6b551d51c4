import os
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from studyplatform.management.base import PlatformCommand, whole_number
from studyplatform.server import address_of, check_port, serve


class Command(PlatformCommand):
    help = "The production server and its job worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", metavar="H", help="default: loopback")
        parser.add_argument("--port", type=whole_number(1, 65535), default=8000, metavar="N", help="default: 8000")
        parser.add_argument(
            "--workers",
            type=whole_number(1, 256),
            default=min(os.cpu_count() or 1, 4),
            metavar="N",
            help="web workers; default: one a core, up to 4",
        )
        parser.add_argument("--no-jobs", action="store_true", help="leave jobs to a separate `jobs` command")

    def handle(self, *args: Any, host: str, port: int, workers: int, no_jobs: bool, **options: Any) -> None:
        address = check_port(host, port)
        listening = f", from port {port} of {host}," if settings.PUBLIC_URL else ""
        self.stdout.write(f"Serving at {address_of(host, port)}/{listening} until Ctrl-C.")
        self.stdout.flush()
        serve(address, port, workers, jobs=not no_jobs)

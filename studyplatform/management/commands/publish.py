from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from studyplatform.management.base import PlatformCommand
from studyplatform.protocol.compiler import compile_file
from studyplatform.server import address_of
from studyplatform.services.publishing import publish


class Command(PlatformCommand):
    help = "Makes a study file the study's newest version, and opens the study."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        study = compile_file(file)
        version, added = publish(study, timezone.now())
        done = "Published" if added else "Nothing changed since"
        self.stdout.write(f"{done} version {version.number} of {study.slug} ({version.hash[:12]}).")
        self.stdout.write(f"It is open at {address_of('127.0.0.1', 8000)}/s/{study.slug}/")

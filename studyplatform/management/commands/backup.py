from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from studyplatform.management.base import PlatformCommand
from studyplatform.services.backups import back_up


class Command(PlatformCommand):
    help = "Writes the whole installation into one file. People can go on answering meanwhile."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest, missing = back_up(file, timezone.now())
        self.stdout.write(f"Wrote {file}: {manifest.contents}.")
        for name in missing:
            self.stderr.write(f"Warning: {name} is missing from the storage, and so from the backup.")

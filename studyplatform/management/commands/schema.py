from typing import Any

from studyplatform.management.base import PlatformCommand
from studyplatform.protocol.json_schema import study_schema


class Command(PlatformCommand):
    help = "Prints the study file's JSON Schema, for an editor's completion and hints."
    needs_database = False

    def handle(self, *args: Any, **options: Any) -> None:
        self.write_json(study_schema())

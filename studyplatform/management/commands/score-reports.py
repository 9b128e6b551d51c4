from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from studyplatform.management.base import PlatformCommand


class Command(PlatformCommand):
    help = "Gives the multi-label recall and precision of problem reports, by participant, label and bug."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "table", type=Path, metavar="TABLE", help="a row a report: participant, then BUG_select and BUG_describe"
        )
        parser.add_argument("--encoding", help="the file's encoding, such as cp1252 (default: detected)")
        parser.add_argument("--json", action="store_true", help="print the scores as JSON")

    def handle(self, *args: Any, table: Path, **options: Any) -> None:
        from analysis.score_table import score_table
        from analysis.tables import MAX_BYTES, read_table

        with table.open("rb") as file:
            found = score_table(read_table(file.read(MAX_BYTES + 1), str(table), options["encoding"]))
        if options["json"]:
            self.write_json(found)
            return
        for heading in ("participant", "label", "bug"):
            rows = found[f"{heading}s"]
            width = max(map(len, [heading, *rows]))
            self.stdout.write(f"{heading.capitalize():{width}}  Reports  Recall  Precision")
            for name, row in rows.items():
                self.stdout.write(f"{name:{width}}  {row['reports']:7}  {row['recall']:6.3f}  {row['precision']:9.3f}")
            self.stdout.write("")
        for warning in found["warnings"]:
            self.stderr.write(f"Warning: {warning}")

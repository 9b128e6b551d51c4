from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from explainers.errors import InputError
from explainers.search import checker
from explainers.search.files import MOST_BYTES, read_search_tree
from studyplatform.management.base import PlatformCommand, counted


class Command(PlatformCommand):
    help = "Lists what breaks a hard rule in a search tree, and what the heuristics nominate."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("tree", type=Path, metavar="TREE", help="a search tree as JSON")
        parser.add_argument("--json", action="store_true", help="print the findings as JSON")

    def handle(self, *args: Any, tree: Path, json: bool, **options: Any) -> None:
        with tree.open("rb") as file:
            try:
                read = read_search_tree(file.read(MOST_BYTES + 1))
            except InputError as error:
                raise InputError(f"{tree}: {error}") from None
        found = {"fault": checker.faults(read), "candidate": checker.candidates(read)}
        if json:
            keys = ("node", "rule", "type", "parts", "description")
            self.write_json({f"{k}s": [{key: getattr(f, key) for key in keys} for f in v] for k, v in found.items()})
            return
        for noun, faults in found.items():
            self.stdout.write(counted(len(faults), noun))
            for fault in faults:
                self.stdout.write(f"  {fault.node}, {fault.rule}: {fault.description}")

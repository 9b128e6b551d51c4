"""Styles and scripts, at addresses that change with their content, so browsers may keep them for good."""

import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.files.storage import FileSystemStorage

from explainers.modalities import FOLDER
from questionnaires import question_types

_FOLDERS = {
    "participant": Path(__file__).parent / "participant" / "static",
    "workbench": Path(__file__).parent / "admin" / "static",
    "modalities": FOLDER,
    "questions": Path(question_types.__file__).parent,
}
_ENDINGS = (".css", ".js", ".svg")


@cache
def _edition() -> str:
    """One digest for all, as a folder's name, so that a module's relative imports carry it too."""
    files = sorted(file for folder in _FOLDERS.values() for file in folder.rglob("*") if file.suffix in _ENDINGS)
    return "v" + hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]


class EditionFinder(finders.FileSystemFinder):
    def __init__(self) -> None:
        self.locations = [(f"{_edition()}/{name}", str(folder)) for name, folder in _FOLDERS.items()]
        self.storages = {folder: FileSystemStorage(folder) for _, folder in self.locations}
        for prefix, folder in self.locations:
            self.storages[folder].prefix = prefix

    def check(self, **kwargs: Any) -> list[Any]:
        return []

    def list(self, ignore_patterns: Any) -> Iterator[Any]:
        return (found for found in super().list(ignore_patterns) if found[0].endswith(_ENDINGS))


def static_url(name: str) -> str:
    """For `participant/NAME`, `workbench/NAME` or `modalities/NAME`."""
    return f"{settings.STATIC_URL}{_edition()}/{name}"

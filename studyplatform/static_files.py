import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.files.storage import FileSystemStorage

from explainers.modalities import FOLDER


class ModalityFinder(finders.FileSystemFinder):
    """The styles and scripts that lie beside the modalities' code."""

    def __init__(self) -> None:
        storage = FileSystemStorage(FOLDER)
        storage.prefix = "modalities"  # type: ignore[attr-defined]
        self.locations = [("modalities", str(FOLDER))]
        self.storages = {str(FOLDER): storage}

    def check(self, **kwargs: Any) -> list[Any]:
        return []

    def list(self, ignore_patterns: Any) -> Iterator[Any]:
        return (found for found in super().list(ignore_patterns) if found[0].endswith((".css", ".js")))


@cache
def static_url(name: str) -> str:
    """An address that changes with the file, so that no browser keeps an old one after an upgrade."""
    digest = hashlib.sha256(Path(str(finders.find(name))).read_bytes()).hexdigest()
    return f"{settings.STATIC_URL}{name}?v={digest[:8]}"

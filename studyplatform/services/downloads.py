"""Exports and reports that the admin asks for, made by the job worker and kept in storage."""

import secrets
import shutil
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django_tasks import task

import analysis.errors
from analysis.exports import exports
from studyplatform.errors import InputError
from studyplatform.models import Download, Study

REPORTS = {"report.html": "Report (HTML)", "report.pdf": "Report (PDF)", "report.json": "Statistics (JSON)"}


def formats() -> dict[str, str]:
    return REPORTS | {name: export.title for name, export in exports().items()}


def request_download(study: Study, format: str, simulated: bool, now: datetime) -> Download:
    if format not in formats():
        raise InputError(f"There is no format {format!r}.")
    with transaction.atomic():
        download = study.downloads.create(format=format, simulated=simulated, requested_at=now)
        make_download.enqueue(download.id)
    return download


@task()
def make_download(id: int) -> None:
    # Each change of state names the state that it expects, since an erasure may discard the download at any time.
    running = Download.objects.filter(id=id, state=Download.State.RUNNING)
    if not Download.objects.filter(id=id, state=Download.State.WAITING).update(state=Download.State.RUNNING):
        return
    try:
        with TemporaryDirectory() as folder:
            file = _write(Download.objects.get(id=id), Path(folder))
            with file.open("rb") as content:
                stored = default_storage.save(f"downloads/{secrets.token_hex(16)}/{file.name}", File(content))
    except (InputError, analysis.errors.InputError) as error:
        running.update(state=Download.State.FAILED, message=str(error))
    except BaseException as error:
        running.update(state=Download.State.FAILED, message=f"{type(error).__name__}; the server's log has the place.")
        raise
    else:
        if not running.update(state=Download.State.READY, file=stored):
            default_storage.delete(stored)


def _write(download: Download, folder: Path) -> Path:
    from analysis.report import write_report
    from studyplatform.services.dataset import open_dataset

    name = download.study.slug + "-simulated" * download.simulated
    with open_dataset(download.study.slug, simulated=download.simulated) as dataset:
        if download.format in REPORTS:
            write_report(dataset, file := folder / f"{name}-{download.format}")
            return file
        (inside := folder / "export").mkdir()
        files = exports()[download.format]().write(dataset, inside)
    return (
        files[0]
        if len(files) == 1
        else Path(shutil.make_archive(str(folder / f"{name}-{download.format}"), "zip", inside))
    )


def discard_downloads(study: int) -> None:
    """Deletes every stored copy of the study's data."""
    copies = Download.objects.filter(
        study=study, simulated=False, state__in=[Download.State.RUNNING, Download.State.READY]
    )
    files = [name for name in copies.select_for_update().values_list("file", flat=True) if name]
    copies.update(state=Download.State.DISCARDED, file="", message="Deleted, since a participant's data were erased.")
    for name in files:
        default_storage.delete(name)

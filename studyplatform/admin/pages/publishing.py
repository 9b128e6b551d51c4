"""Reviewing and publishing the draft, the versions, and the study as a file."""

import json
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404

from studyplatform.admin.checklist import checklist
from studyplatform.admin.desk import Desk
from studyplatform.models import Study
from studyplatform.protocol.changes import ABSENT, Change, changes
from studyplatform.protocol.rewriting import data_of
from studyplatform.services import drafts, previews, uploads
from studyplatform.services.frozen import codebook_of, outline_of
from studyplatform.services.uploads import Package

MOST_CHANGES = 300


def _in_words(value: Any) -> str | None:
    if value is ABSENT:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace('"', "")
    return text[:1500] + " …" * (len(text) > 1500)


def described(found: Iterator[Change] | list[Change]) -> list[tuple[str, str | None, str | None]]:
    """The place, and what was and is there."""
    return [(" › ".join(map(str, one.place)), _in_words(one.before), _in_words(one.after)) for one in found]


def _differences(before: Package, after: Package) -> list[tuple[str, str | None, str | None]]:
    def content(package: Package) -> dict[str, Any]:
        files = {name: f"{size:,} bytes, {sha256[:8]}" for name, (sha256, size) in sorted(package.files.items())}
        return data_of(package.document) | {"files": files}

    return described(changes(content(before), content(after)))[:MOST_CHANGES]


def publish(desk: Desk) -> HttpResponse:
    study = desk.study
    if desk.is_post:
        opening = not study.current_id or study.state == Study.State.OPEN or bool(desk.posted("open"))
        pilot = desk.posted("as") == "pilot"
        version, added = drafts.publish_draft(
            study, desk.number("revision"), desk.user, desk.now, pilot=pilot, opening=opening
        )
        done = f"Version {version.number} is published{' as a pilot' * pilot}."
        return desk.done(done if added else f"Nothing has changed since version {version.number}.", "overview")
    draft = drafts.draft_of(study, desk.now)
    if problems := drafts.problems_of(draft):
        return desk.page("publish", draft=draft, problems=problems)
    version = previews.frozen_draft(draft, desk.now)
    return desk.page(
        "publish",
        draft=draft,
        problems=[],
        is_same=bool(study.current and study.current.hash == version.hash),
        changes=_differences(drafts.package_of(study.current), drafts.package_of(version)) if study.current else [],
        checklist=list(checklist(outline_of(version.id), codebook_of(version))),
    )


def version(desk: Desk, number: int) -> HttpResponse:
    this = get_object_or_404(desk.study.versions, number=number)
    before = desk.study.versions.filter(number=number - 1).first()
    found = _differences(drafts.package_of(before), drafts.package_of(this)) if before else []
    return desk.page("version", version=this, before=before, changes=found, assets=this.assets.order_by("name"))


def archive(package: Package, name: str) -> FileResponse:
    # The response closes it.
    file = TemporaryFile()  # noqa: SIM115
    uploads.write_archive(package, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.zip")


def version_file(desk: Desk, number: int) -> HttpResponseBase:
    this = get_object_or_404(desk.study.versions, number=number)
    return archive(drafts.package_of(this), f"{desk.study.slug}-version-{number}")


def draft_file(desk: Desk) -> HttpResponseBase:
    return archive(drafts.package_of(drafts.draft_of(desk.study, desk.now)), f"{desk.study.slug}-draft")

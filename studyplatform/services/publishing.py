import hashlib
from datetime import datetime
from pathlib import PurePath

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from studyplatform.errors import InputError
from studyplatform.models import Asset, Pool, Screen, Study, Version
from studyplatform.protocol import assets
from studyplatform.protocol.compiler import CompiledStudy
from studyplatform.protocol.problems import suggest


def find_study(slug: str) -> Study:
    """A study that has been published."""
    published = Study.objects.exclude(current=None)
    if study := published.filter(slug=slug).first():
        return study
    hint = suggest(slug, published.values_list("slug", flat=True)) or "; publish one first"
    raise InputError(f"There is no study {slug!r}{hint}")


def asset_path(sha256: str) -> str:
    return f"assets/{sha256[:2]}/{sha256}"


def publish(compiled: CompiledStudy, now: datetime) -> tuple[Version, bool]:
    """Makes this the study's newest version, and opens the study. Says whether the version is a new one."""
    for asset in compiled.assets:
        _store(asset)
    # Before the lock, which participants may be waiting for.
    screens = {path: screen.model_dump_json() for path, screen in compiled.screens.items()}
    outline, codebook = compiled.outline.model_dump_json(), compiled.codebook.model_dump_json()
    with transaction.atomic():
        study, _ = Study.objects.select_for_update(no_key=True).get_or_create(
            slug=compiled.slug, defaults={"created_at": now}
        )
        Pool.objects.bulk_create([Pool(study=study, kind=kind) for kind in Pool.Kind.values], ignore_conflicts=True)
        version = study.versions.only("number", "hash", "study").order_by("number").last()
        added = version is None or version.hash != compiled.hash
        if version is None or added:
            version = study.versions.create(
                number=version.number + 1 if version else 1,
                hash=compiled.hash,
                filename="study.json" if PurePath(compiled.document.name).suffix.lower() == ".json" else "study.yaml",
                document=compiled.document.text,
                outline=outline,
                codebook=codebook,
                published_at=now,
            )
            Screen.objects.bulk_create((Screen(version=version, path=p, content=c) for p, c in screens.items()), 500)
            files = (
                Asset(version=version, name=a.name, sha256=a.sha256, size=a.size, public=a.public)
                for a in compiled.assets
            )
            Asset.objects.bulk_create(files, 500)
        study.title, study.current, study.state = compiled.title, version, Study.State.OPEN
        study.save()
    return version, added


def _store(asset: assets.Asset) -> None:
    path = asset_path(asset.sha256)
    if default_storage.exists(path):
        if default_storage.size(path) == asset.size:
            return
        # Left by a publish that was cut off.
        default_storage.delete(path)
    with asset.open() as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != asset.sha256:  # type: ignore[arg-type]
            raise InputError(f"{asset.name} changed while the study was being published; publish it again")
        if (saved := default_storage.save(path, File(file))) != path:
            default_storage.delete(saved)

import hashlib
import json
from datetime import datetime

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from studyplatform.errors import InputError
from studyplatform.models import Asset, Pool, Screen, Study, Version
from studyplatform.protocol import assets
from studyplatform.protocol.compiler import CompiledStudy
from studyplatform.protocol.problems import suggest
from studyplatform.services import audit
from studyplatform.services.access import studies_of
from studyplatform.services.building import Frozen, frozen


def find_study(slug: str) -> Study:
    """A study that has been published."""
    published = Study.objects.exclude(current=None)
    if study := published.filter(slug=slug).first():
        return study
    hint = suggest(slug, published.values_list("slug", flat=True)) or "; publish one first"
    raise InputError(f"There is no study {slug!r}{hint}")


def asset_path(sha256: str) -> str:
    return f"assets/{sha256[:2]}/{sha256}"


def add_pools(study: Study) -> None:
    Pool.objects.bulk_create([Pool(study=study, kind=kind) for kind in Pool.Kind.values], ignore_conflicts=True)


def publish(
    compiled: CompiledStudy | Frozen,
    now: datetime,
    *,
    by: User | None = None,
    pilot: bool = False,
    opening: bool = True,
) -> tuple[Version, bool]:
    """Makes this the study's newest version, and opens the study. Says whether the version is a new one."""
    # Before the lock, which participants may be waiting for.
    content = compiled if isinstance(compiled, Frozen) else frozen(compiled)
    _check_barred(content, by)
    for asset in content.assets:
        store_asset(asset)
    with transaction.atomic():
        study, _ = Study.objects.select_for_update(no_key=True).get_or_create(
            slug=content.slug, defaults={"created_at": now}
        )
        add_pools(study)
        version = study.versions.only("number", "hash", "pilot", "study").order_by("number").last()
        added = version is None or (version.hash, version.pilot) != (content.hash, pilot)
        if version is None or added:
            version = add_version(study, content, version.number + 1 if version else 1, now, pilot=pilot)
            audit.record(study, by, "published", f"version {version.number}", now, "As a pilot" * pilot)
        if opening or not study.current_id:
            set_state(study, Study.State.OPEN if opening else Study.State.PAUSED, by, now)
        study.title, study.current = content.title, version
        study.save()
    return version, added


def _check_barred(content: Frozen, by: User | None) -> None:
    """A misspelt slug would bar nobody, and another team's would tell who took their study."""
    known = studies_of(by) if by else Study.objects.all()
    for slug in json.loads(content.outline)["recruitment"].get("bar", ()):
        if not known.filter(slug=slug).exists():
            raise InputError(f"recruitment.bar names {slug!r}, which is no study of yours on this installation")


def add_version(study: Study, content: Frozen, number: int, now: datetime, *, pilot: bool = False) -> Version:
    version = Version.objects.create(
        study=study,
        number=number,
        pilot=pilot,
        hash=content.hash,
        filename=content.filename,
        document=content.document,
        outline=content.outline,
        codebook=content.codebook,
        published_at=now,
    )
    Screen.objects.bulk_create((Screen(version=version, path=p, content=c) for p, c in content.screens.items()), 500)
    files = (Asset(version=version, name=a.name, sha256=a.sha256, size=a.size, public=a.public) for a in content.assets)
    Asset.objects.bulk_create(files, 500)
    return version


def set_state(study: Study, state: str, by: User | None, now: datetime) -> None:
    """Pausing and closing turn new visitors away. Those who have started may finish."""
    verbs: dict[str, str] = {Study.State.OPEN: "reopened", Study.State.PAUSED: "paused", Study.State.CLOSED: "closed"}
    with transaction.atomic():
        if Study.objects.filter(id=study.id).exclude(state=state).update(state=state):
            audit.record(study, by, verbs[state], "the study", now)
    study.state = state


def store_asset(asset: assets.Asset) -> None:
    path = asset_path(asset.sha256)
    if default_storage.exists(path):
        if default_storage.size(path) == asset.size:
            return
        # Left by a publish that was cut off.
        default_storage.delete(path)
    with asset.open() as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != asset.sha256:  # type: ignore[call-overload]
            raise InputError(f"{asset.name} changed while the study was being published; publish it again")
        if (saved := default_storage.save(path, File(file))) != path:
            default_storage.delete(saved)

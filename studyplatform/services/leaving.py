"""Taking someone out of the data: withdrawal, which erases, and exclusion, which only marks."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone
from django_tasks import task

from studyplatform.models import AuditEntry, PanelId, Participant
from studyplatform.services import audit
from studyplatform.services.answering import locked
from studyplatform.services.downloads import discard_downloads
from studyplatform.services.places import places


def withdraw(token: str, now: datetime, by: User | None = None) -> None:
    """Keeps only what the flow of participants needs: that someone started, in which condition, and where they left."""
    with locked(token) as participant:
        if participant.status in (Participant.Status.WITHDRAWN, Participant.Status.DECLINED):
            return
        with places(participant, now) as held:
            participant.status, participant.finished_at = Participant.Status.WITHDRAWN, now
        for rows in (participant.answers, participant.visits, participant.events):
            rows.all().delete()
        PanelId.objects.filter(participant=participant).update(ids={})
        # Their levels stay, for the debrief. Their tallies go, since a stratum is an answer.
        condition = held.outline.condition(participant.condition)
        participant.facts = dict(condition.levels) if condition else {}
        participant.parameters, participant.orders, participant.state, participant.signals = {}, {}, {}, {}
        participant.bonus = 0
        participant.tallies, participant.ahead, participant.flags, participant.exclusion_reason = [], [], [], ""
        participant.save()
        if not participant.is_preview:
            study = participant.pool.study
            discard_downloads(study.id)
            AuditEntry.objects.filter(study=study, subject=participant.code).update(note="")
            audit.record(study, by, "erased", participant.code, now, "" if by else "The participant withdrew.")
        scrub()


def scrub() -> None:
    """Once this transaction commits, what it deleted is gone from the database's files too."""
    if connection.vendor == "sqlite":
        transaction.on_commit(_empty_log_soon)


def _empty_log(wait_seconds: float) -> bool:
    """SQLite's log keeps old pages until it is truncated. Waiting for a reader blocks writers, so it is kept short."""
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA busy_timeout = {int(wait_seconds * 1000)}")
        try:
            busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {settings.DATABASES['default']['OPTIONS']['timeout'] * 1000}")
    return not busy


def _empty_log_soon() -> None:
    if not _empty_log(wait_seconds=0.5):
        empty_log.using(run_after=timezone.now() + timedelta(seconds=15)).enqueue()


@task()
def empty_log() -> None:
    _empty_log_soon()


def exclude(token: str, reason: str, now: datetime, *, free_place: bool = True) -> None:
    """Leaves someone out of the analysis. Their answers, outcome and completion code stay as they are."""
    _set_exclusion(token, now, excluded=True, exclusion_reason=reason, place_given_up=free_place)


def include(token: str, now: datetime) -> None:
    _set_exclusion(token, now, excluded=False, exclusion_reason="", place_given_up=False)


def _set_exclusion(token: str, now: datetime, **fields: object) -> None:
    with locked(token) as participant:
        with places(participant, now):
            for name, value in fields.items():
                setattr(participant, name, value)
        participant.save()

"""The participants: finding one, their timeline, and excluding or erasing them."""

from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.http import Http404, HttpResponse

from studyplatform.admin.desk import POOLS, Desk
from studyplatform.errors import InputError
from studyplatform.models import PanelId, Participant
from studyplatform.protocol.markdown import plain
from studyplatform.protocol.questions import readable
from studyplatform.services import enrolment, leaving, watching
from studyplatform.services.frozen import outline_of, screen_of

MOST_REASON_CHARACTERS = 1_000


def participants(desk: Desk) -> HttpResponse:
    if not desk.study.current_id:
        return desk.page("unpublished")
    people = watching.with_standing(desk.pool, desk.now)
    chosen = {name: desk.asked(name) for name in ("standing", "condition", "find")}
    special = {"excluded": Q(excluded=True), "flagged": ~Q(flags=[])}
    if standing := chosen["standing"]:
        people = people.filter(special.get(standing, Q(standing=standing)))
    if chosen["condition"]:
        people = people.filter(condition=chosen["condition"])
    if find := chosen["find"]:
        people = people.filter(code__startswith=find.lower())
    columns = ("code", "standing", "condition", "screen", "started_at", "finished_at", "excluded", "flags")
    return desk.page(
        "participants",
        page=desk.paged(people.order_by("-id").values(*columns, "version__number")),
        chosen=chosen,
        standings=watching.STANDINGS,
        conditions=[one.name for one in outline_of(desk.study.current_id).conditions],
    )


def find(desk: Desk) -> HttpResponse:
    """Posted, so that no panel id is in an address or a proxy's log."""
    digest = enrolment.digest_of(desk.study, desk.posted("id"))
    known = PanelId.objects.filter(pool__study=desk.study, digest=digest).order_by("pool__kind")
    if code := known.values_list("participant__code", flat=True).first():
        return desk.done("", "participant", code)
    raise InputError("Nobody in this study has that panel id.")


def person(desk: Desk, code: str) -> Participant:
    people = Participant.objects.filter(pool__study=desk.study, pool__kind__in=POOLS).select_related("pool")
    if found := people.filter(code=code).first():
        return found
    raise Http404


def _timeline(participant: Participant) -> list[dict[str, Any]]:
    answers = defaultdict(list)
    for screen, id, value in participant.answers.order_by("id").values_list("screen", "question", "value"):
        asked = {one.question.id: one.question for one in screen_of(participant.version_id, screen).questions}[id]
        answers[screen].append(
            (readable(plain(asked.prompt)), None if value is None else readable(asked.in_words(value)))
        )
    events = dict(participant.events.values_list("screen").annotate(Count("id")))
    return [
        {"visit": visit, "answers": answers[visit.screen], "events": events.get(visit.screen, 0)}
        for visit in participant.visits.order_by("position")
    ]


def participant(desk: Desk, code: str, error: str = "") -> HttpResponse:
    one = person(desk, code)
    return desk.page(
        "participant",
        422 if error else 200,
        one=one,
        standing=watching.with_standing(one.pool, desk.now).values_list("standing", flat=True).get(id=one.id),
        standings=watching.STANDINGS,
        timeline=_timeline(one),
        history=desk.study.audit.filter(subject=code).order_by("id") if desk.may("own") else [],
        error=error,
    )


def exclude(desk: Desk, code: str) -> HttpResponse:
    one = person(desk, code)
    with transaction.atomic():
        if desk.posted("undo"):
            leaving.include(one.token, desk.now)
            desk.record("undid the exclusion of", code)
            return desk.done(f"{code} is in the analysis again.", "participant", code)
        reason = desk.posted("reason", 100 * MOST_REASON_CHARACTERS)
        if not reason or len(reason) > MOST_REASON_CHARACTERS:
            return participant(desk, code, f"Give a reason, in up to {MOST_REASON_CHARACTERS:,} characters.")
        leaving.exclude(one.token, reason, desk.now, free_place=bool(desk.posted("free")))
        desk.record("excluded", code, reason)
    return desk.done(f"{code} is excluded from the analysis. Their data and completion code stay.", "participant", code)


def erase(desk: Desk, code: str) -> HttpResponse:
    one = person(desk, code)
    if desk.is_post and desk.posted("confirm").lower() == code:
        leaving.withdraw(one.token, desk.now, desk.user)
        return desk.done(f"The data of {code} are erased.", "participant", code)
    return desk.page(
        "confirm",
        422 if desk.is_post else 200,
        title=f"Erase the data of {code}?",
        text=f"This deletes their {one.answers.count():,} answers, their times, events, codes and panel ids, and every "
        "stored export and report of the study. Only the fact that someone withdrew is kept. It cannot be undone.",
        word=code,
        button="Erase",
        back=desk.url("participant", code),
    )

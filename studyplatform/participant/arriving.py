"""A study's link. Chat apps fetch links, so nothing is stored until its form is posted."""

import time
from collections import Counter
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from studyplatform.errors import InputError
from studyplatform.models import Study
from studyplatform.panels import Arrival, Refused, panel_of
from studyplatform.participant.pages import Form, Viewer, notice, onward, step_html
from studyplatform.participant.steps import back, clock_of, home_of
from studyplatform.services.answering import Rejected
from studyplatform.services.enrolment import Closed, Ticket, enrol, is_barred, issue_ticket, published, returning
from studyplatform.services.frozen import outline_of

# For one address on one worker. A lecture hall behind one router stays well below it.
MOST_ENROLMENTS_A_MINUTE = 1_000
# Addresses are only ever here, in memory, for a minute.
_arrivals: dict[int, Counter[str]] = {}


@require_http_methods(["GET", "HEAD", "POST"])
def first_step(request: HttpRequest, slug: str) -> HttpResponse:
    if not (study := published(slug.lower())):
        raise Http404
    assert study.current_id
    now = timezone.now()
    if request.method == "POST":
        return _enrol(request, study, now)
    outline = outline_of(study.current_id)
    try:
        ticket = issue_ticket(study.current_id, request.GET.dict(), now)
    except InputError as error:
        return notice(request, "no_id", 400, outline, str(error))
    panel = panel_of(outline.recruitment)
    address = (
        f"{settings.PUBLIC_URL}{request.path}" if settings.PUBLIC_URL else request.build_absolute_uri(request.path)
    )
    try:
        # Now, since a signed link lasts for less time than reading the consent form may take.
        panel.verify(ticket.ids, Arrival(request.GET.dict(), address, study.salt))
    except Refused as refused:
        return notice(request, refused.notice, refused.status, outline)
    if ticket.ids and (participant := returning(study, ticket)):
        return onward(request, home_of(participant.token))
    if study.state != Study.State.OPEN:
        return notice(request, "closed", 403, outline)
    if not ticket.ids and panel.require_id:
        return notice(request, "no_id", 400, outline)
    if is_barred(ticket):
        return notice(request, "barred", 403, outline)
    return HttpResponse(step_html(Viewer(outline, ticket.parameters), ticket.page(), _form(study, ticket, now)))


def _form(study: Study, ticket: Ticket, now: datetime) -> Form:
    seconds = (now - datetime.fromisoformat(ticket.served_at)).total_seconds()
    return Form(f"/s/{study.slug}/", seconds=max(0, seconds), hidden={"_ticket": ticket.sign(study)})


def _enrol(request: HttpRequest, study: Study, now: datetime) -> HttpResponse:
    assert study.current_id
    try:
        ticket = Ticket.read(request.POST.get("_ticket", ""), study)
    except BadSignature:
        return notice(request, "no_id", 400, outline_of(study.current_id))
    outline = outline_of(UUID(ticket.version))
    if settings.RATE_LIMITS and _too_many(request.META.get("REMOTE_ADDR", "")):
        response = notice(request, "busy", 429, outline)
        response["Retry-After"] = "60"
        return response
    # They may have opened both studies before starting either.
    if is_barred(ticket) and not returning(study, ticket):
        return notice(request, "barred", 403, outline)
    try:
        participant = enrol(study, ticket, dict(request.POST.lists()), clock_of(request), now)
    except Closed:
        return notice(request, "closed", 403, outline)
    except Rejected as rejected:
        return back(request, Viewer(outline, ticket.parameters), ticket.page(), _form(study, ticket, now), rejected)
    return onward(request, home_of(participant.token))


def _minute() -> int:
    return int(time.monotonic() // 60)


def _too_many(address: str) -> bool:
    minute = _minute()
    if minute not in _arrivals:
        _arrivals.clear()
    counts = _arrivals.setdefault(minute, Counter())
    counts[address] += 1
    return counts[address] > MOST_ENROLMENTS_A_MINUTE

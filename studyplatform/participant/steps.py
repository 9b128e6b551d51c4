"""A participant's own address: it shows their current step or their outcome, and takes their answers."""

import math
import secrets
from dataclasses import replace
from datetime import datetime
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from studyplatform.models import PanelId, Participant
from studyplatform.panels import panel_of
from studyplatform.participant.pages import Form, Viewer, from_script, onward, step_html
from studyplatform.protocol.page import Page
from studyplatform.protocol.path import screens_left
from studyplatform.protocol.quality import COUNTED
from studyplatform.protocol.timing import Clock
from studyplatform.services import answering, interaction
from studyplatform.services.answering import Rejected
from studyplatform.services.frozen import outline_of, page_of
from studyplatform.services.rows import Row, select


def home_of(token: str) -> str:
    return f"/p/{token}/"


def viewer_of(participant: Participant) -> Viewer:
    outline, home = outline_of(participant.version_id), home_of(participant.token)
    consented = participant.consented_at is not None
    return Viewer(outline, participant.facts, participant.state, home, participant.is_preview, consented)


@require_http_methods(["GET", "POST"])
def step(request: HttpRequest, token: str) -> HttpResponse:
    now = timezone.now()
    if request.method == "GET":
        participant = answering.serve(token, now)
        if not participant.is_active:
            return _last_page(participant)
        return HttpResponse(step_html(viewer_of(participant), page_of(participant), _form(participant, now)))
    screen, posted, rejected = request.GET.get("step", ""), dict(request.POST.lists()), None
    try:
        if item := request.POST.get("_reveal"):
            interaction.act(token, interaction.Action(id=secrets.token_hex(16), step=screen, item=item), now)
        else:
            answering.submit(token, screen, posted, clock_of(request), now)
            return onward(request, home_of(token))
    except Rejected as error:
        rejected = error
    participant = Row.of(token, lock=False).participant
    if not participant.is_active or participant.screen != screen:
        return onward(request, home_of(token))
    return back(request, viewer_of(participant), page_of(participant), _form(participant, now), rejected)


def back(request: HttpRequest, viewer: Viewer, page: Page, form: Form, rejected: Rejected | None) -> HttpResponse:
    """The same step again, with what was typed."""
    form = replace(form, typed=dict(request.POST.lists()))
    if rejected is None:
        return HttpResponse(step_html(viewer, page, form))
    if from_script(request):
        errors = {id: page.fill(error) for id, error in rejected.errors.items()}
        return JsonResponse({"notice": page.fill(rejected.notice), "errors": errors}, status=422)
    form = replace(form, errors=rejected.errors, notice=rejected.notice)
    return HttpResponse(step_html(viewer, page, form), status=422)


def clock_of(request: HttpRequest) -> Clock:
    def number(name: str) -> float | None:
        try:
            value = float(request.POST.get(name, ""))
        except ValueError:
            return None
        return round(value, 3) if math.isfinite(value) and value >= 0 else None

    counts = {name: int(min(count, 1e6)) for name in COUNTED if (count := number(f"_{name}")) is not None}
    ran_out, device = request.POST.get("_timeout") == "1", request.POST.get("_device")
    return Clock(number("_seconds"), number("_hidden"), ran_out, counts, device, number("_width"))


def _form(participant: Participant, now: datetime) -> Form:
    left = screens_left(
        outline_of(participant.version_id),
        participant.ahead,
        participant.orders,
        participant.condition,
        participant.facts,
    )
    return Form(
        action=f"{home_of(participant.token)}?step={quote(participant.screen)}",
        progress=participant.screens_done / (participant.screens_done + 1 + left),
        seconds=answering.seconds_on_screen(participant, now),
    )


def _last_page(participant: Participant) -> HttpResponse:
    outline, outcome = outline_of(participant.version_id), participant.status
    panel = panel_of(outline.recruitment)
    ids: dict[str, str] = next((own.ids for own in select(PanelId, "participant_id = ?", [participant.id])), {})
    code, link = panel.codes.get(outcome), panel.return_url(outcome, ids)  # type: ignore[call-overload]
    if participant.is_preview:
        # A preview's link may be in many hands, and the code is worth money.
        code, link = code and "PREVIEW", None
    took_part = participant.consented_at is not None or outline.consent_screen is None
    debrief = outline.debrief if took_part else []
    # No step is left to take a button's action, so all is in view.
    viewer = replace(
        viewer_of(participant), state={one.key: True for top in debrief for one in top.walk() if one.button}
    )
    html = viewer.render(
        "end.html",
        outcome=outcome,
        code=code,
        link=link,
        panel=panel.name,
        participant=participant.code,
        debrief=debrief if any(viewer.visible(debrief)) else [],
        styles=viewer.styles(debrief),
    )
    return HttpResponse(html)

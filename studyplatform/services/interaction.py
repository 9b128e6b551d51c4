"""What a participant does on a screen before submitting it: actions change its state, and events do not."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from django.conf import settings
from pydantic import AfterValidator, BaseModel, Field

import explainers.errors
from explainers.modalities import modalities
from questionnaires.question import Invalid
from studyplatform.models import Event, Participant
from studyplatform.protocol.compiled import Shown
from studyplatform.protocol.timing import DRIFT_SECONDS
from studyplatform.services.answering import Rejected, locked, seconds_on_screen
from studyplatform.services.frozen import outline_of, page_of
from studyplatform.services.places import places
from studyplatform.services.rows import columns_of, insert, select, update

MOST_EVENTS = 20_000
MOST_EVENTS_AT_ONCE = 200
MOST_DETAIL_CHARACTERS = 2_000
MOST_REQUEST_CHARACTERS = 100_000


def _storable(most: int) -> AfterValidator:
    def check(value: Any) -> Any:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
        if len(text) > most or "\\u0000" in text.replace("\\\\", ""):
            raise ValueError("too long, or holds a null character")
        return value

    return AfterValidator(check)


ClientId = Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,64}$")]


class Logged(BaseModel):
    id: ClientId
    step: str
    type: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    part: Annotated[str | None, _storable(200)] = None
    detail: Annotated[Any, _storable(MOST_DETAIL_CHARACTERS)] = None
    seconds: float | None = Field(None, ge=0, le=1e9)


class Action(BaseModel):
    id: ClientId
    step: str
    item: str
    request: Annotated[Any, _storable(MOST_REQUEST_CHARACTERS)] = None


class OverLimit(Exception):
    """This participant has logged all the events that one may."""


def log_events(token: str, events: Sequence[Logged], now: datetime) -> None:
    with locked(token) as participant:
        # The last screen's events arrive after the outcome, but nothing may follow an erasure or a no.
        if participant.status in (Participant.Status.WITHDRAWN, Participant.Status.DECLINED):
            return
        nodes = outline_of(participant.version_id).nodes
        rows = [
            Event(
                client_id=event.id,
                screen=event.step,
                type=event.type,
                part=event.part or "",
                detail=event.detail,
                seconds=event.seconds,
            )
            # Only the server records an action.
            for event in events
            if event.step in nodes and event.type not in ("action", "reveal", "after_limit")
        ]
        if settings.RATE_LIMITS and participant.events_logged + len(rows) > MOST_EVENTS:
            raise OverLimit
        _record(participant, rows, now)


def act(token: str, action: Action, now: datetime) -> tuple[Participant, Shown, Any]:
    """Presses a button, or puts a request to an explanation or a question, and gives its reply. Raises Rejected."""
    with locked(token) as participant:
        page = page_of(participant)
        seconds, limit = seconds_on_screen(participant, now), page.screen.max_seconds
        current = participant.is_active and participant.screen == action.step
        item = next((item for item in page.reachable() if item.key == action.item), None) if current else None
        asked = next((one for one in page.questions if one.question.script and one.key == action.item), None)
        item = Shown(key=asked.key) if asked and current else item
        too_late = limit and seconds > limit + 10 * DRIFT_SECONDS
        if item is None or not (asked or item.button or item.modality) or too_late:
            raise Rejected(notice=page.outline.words["page.moved_on"])
        if seconds < item.wait_seconds:
            raise Rejected(notice=page.outline.words["page.too_early"])
        if earlier := select(
            Event, "participant_id = ? AND client_id = ? AND type = 'action'", [participant.id, action.id]
        ):
            return participant, item, (earlier[0].detail or {}).get("reply")
        # Events have their own allowance, so that much pointing cannot lock anyone out of a task.
        if settings.RATE_LIMITS and participant.events_logged >= 2 * MOST_EVENTS:
            raise OverLimit
        event = Event(client_id=action.id, screen=action.step, seconds=round(seconds, 3))
        if asked:
            try:
                state = asked.question.act(participant.state.get(item.key), action.request, page.outline.words)
            except Invalid as error:
                raise Rejected(notice=str(error)) from None
            reply = None
            event.type, event.detail = "action", {"item": item.key, "request": action.request, "reply": reply}
        elif item.modality:
            try:
                state, reply = modalities()[item.modality].act(
                    item.private, participant.state.get(item.key), action.request
                )
            except explainers.errors.InputError as error:
                raise Rejected(notice=str(error)) from None
            event.type, event.detail = "action", {"item": item.key, "request": action.request, "reply": reply}
        else:
            state, reply = True, None
            event.type, event.detail = "reveal", {"item": item.key}
        participant.state[item.key] = state
        _record(participant, [event], now)
    return participant, item, reply


def _record(participant: Participant, events: list[Event], now: datetime) -> None:
    for event in events:
        event.participant, event.received_at = participant, now
    insert(Event, map(columns_of, events), "ON CONFLICT DO NOTHING")
    participant.events_logged += len(events)
    if participant.is_active:
        with places(participant, now):
            participant.active_at = now
    update(participant, ("state", "events_logged", "active_at", "held_until", "holds_place"))

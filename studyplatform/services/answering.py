"""Serving a screen and storing its answers. The answers, the move onward and any outcome commit together."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from django.db import transaction

from questionnaires.question import Posted
from studyplatform.models import Answer, Event, Participant, Visit
from studyplatform.protocol.compiled import Outline
from studyplatform.protocol.page import Page, Reading, random_for
from studyplatform.protocol.path import next_screen
from studyplatform.protocol.quality import added, flags_for, signal_cells
from studyplatform.protocol.timing import Clock, Timing, timing
from studyplatform.services.credits import owe_credit
from studyplatform.services.frozen import page_of, screen_of
from studyplatform.services.places import Full, Places, places, wants_place
from studyplatform.services.rows import Row, insert
from studyplatform.services.turns import turn


@dataclass
class Rejected(Exception):
    """Nothing was stored. The messages are for the participant: by question id, and for the page as a whole."""

    errors: dict[str, str] = field(default_factory=dict)
    notice: str = ""


@contextmanager
def locked(token: str) -> Iterator[Participant]:
    with turn(), transaction.atomic():
        yield Row.of(token, lock=True).participant


def seconds_on_screen(participant: Participant, now: datetime) -> float:
    return max(0, (now - (participant.served_at or now)).total_seconds())


def serve(token: str, now: datetime) -> Participant:
    """Starts the current screen's clock, or, if its time has run out, stores that and moves on."""
    row = Row.of(token, lock=False)
    participant = row.participant
    if not participant.is_active:
        return participant
    # Nearly always only the times change, which takes one statement and no lock.
    if not _has_run_out(participant, now) and participant.holds_place == wants_place(participant):
        _start_clock(participant, now)
        with turn():
            if row.save(unless_changed=("status", "screen", "served_at", "holds_place", "place_given_up")):
                return participant
    with transaction.atomic():
        row = Row.of(token, lock=True)
        participant = row.participant
        if participant.is_active and _has_run_out(participant, now):
            page = page_of(participant)
            with places(participant, now) as held:
                timeout = Timing(page.screen.max_seconds or 0, timed_out=True, in_time=False)
                store(page, page.read({}), Clock(), timeout, held)
        if participant.is_active:
            _start_clock(participant, now)
        row.save()
    return participant


def _has_run_out(participant: Participant, now: datetime) -> bool:
    limit = screen_of(participant.version_id, participant.screen).max_seconds
    return limit is not None and seconds_on_screen(participant, now) >= limit


def _start_clock(participant: Participant, now: datetime) -> None:
    with places(participant, now):
        participant.active_at, participant.served_at = now, participant.served_at or now


def submit(token: str, screen: str, posted: Posted, clock: Clock, now: datetime) -> Participant:
    """Raises Rejected. A post to any screen but the current one changes nothing."""
    with turn(), transaction.atomic():
        row = Row.of(token, lock=True)
        participant = row.participant
        if participant.is_active and participant.screen == screen:
            page = page_of(participant)
            reading, taken = examine(page, posted, clock, seconds_on_screen(participant, now))
            with places(participant, now) as held:
                store(page, reading, clock, taken, held)
            row.save()
    return participant


def examine(page: Page, posted: Posted, clock: Clock, server_seconds: float) -> tuple[Reading, Timing]:
    screen, words = page.screen, page.outline.words
    reading, taken = page.read(posted), timing(clock, server_seconds, screen.max_seconds)
    if taken.timed_out or (not reading.errors and page.outcome(reading.answers) == "declined"):
        return reading, taken
    if server_seconds < screen.min_seconds:
        raise Rejected(reading.errors, words["page.too_early"])
    if button := page.unpressed():
        if button.wait_seconds > server_seconds:
            raise Rejected(reading.errors, words["page.too_early"])
        raise Rejected(reading.errors, words["page.press_first"].format(button=button.button))
    if reading.errors:
        raise Rejected(reading.errors, words["page.errors"])
    return reading, taken


def store(page: Page, reading: Reading, clock: Clock, taken: Timing, held: Places) -> None:
    participant, now, screen = held.participant, held.now, page.screen
    answers = reading.answers
    if taken.timed_out:
        # A box left unticked by a timeout is no answer either.
        answers = {id: answer if taken.in_time and answer is not False else None for id, answer in answers.items()}
        # What was saved by actions was saved in time.
        saved = {one.question.id: reading.answers[one.question.id] for one in page.questions if one.question.script}
        answers |= saved
        entered = {id: a for id, a in reading.answers.items() if a not in (None, False) and id not in saved}
        if not taken.in_time and entered:
            # Not answers, since nothing shows when they were entered; but not thrown away.
            kept = {"type": "after_limit", "client_id": f"after_limit:{participant.screens_done}", "detail": entered}
            Event.objects.bulk_create(
                [Event(participant=participant, screen=screen.id, received_at=now, **kept)], ignore_conflicts=True
            )
    correct = page.is_correct(answers)
    correct = correct and not taken.timed_out
    own = {"participant_id": participant.id, "screen": screen.id}
    insert(
        Answer,
        (
            {
                **own,
                "question": asked.question.id,
                "value": answers[asked.question.id],
                "position": position,
                "order_shown": [choice.value for choice in asked.question.choices()] if asked.varies else None,
            }
            for position, asked in enumerate(page.questions, 1)
        ),
    )
    participant.screens_done += 1
    visit = {
        **own,
        "position": participant.screens_done,
        "served_at": participant.served_at or now,
        "submitted_at": now,
        "seconds": taken.seconds,
        "browser_seconds": clock.seconds,
        "hidden_seconds": clock.hidden_seconds,
        "timed_out": taken.timed_out,
        "late": taken.late,
        "correct": correct,
    }
    insert(Visit, [visit])
    participant.facts |= page.learned(answers, correct, taken.seconds, taken.timed_out)
    if correct and screen.bonus:
        participant.bonus = round(participant.bonus + screen.bonus, 6)
        participant.facts |= {"bonus": participant.bonus, "bonus|words": f"{participant.bonus:.2f}"}
    # Nothing is counted before someone has consented.
    counted = {} if screen.is_consent else clock.counts
    participant.signals = added(participant.signals, {**page.signals(answers, correct, taken.seconds), **counted})
    participant.active_at, participant.served_at, participant.state = now, None, {}
    outcome = page.outcome(answers)
    if screen.is_consent and outcome != "declined":
        participant.consented_at = now
    if outcome := outcome or move_on(held):
        participant.status, participant.finished_at, participant.ahead = outcome, now, []
        owe_credit(participant, page.outline, now)
    _review(participant, page.outline, now)


def _review(participant: Participant, outline: Outline, now: datetime) -> None:
    """Raises the flags, and at completion applies the study's exclusion rules."""
    total = (now - participant.started_at).total_seconds() if participant.status == "completed" else None
    participant.flags = flags_for(participant.signals, participant.flags, outline.thresholds, total)
    if total is not None and outline.exclusions and not participant.excluded:
        facts = (
            participant.facts | signal_cells(participant.signals) | {"total_seconds": total, "flags": participant.flags}
        )
        if rule := next((rule for rule in outline.exclusions if rule.when.holds(facts)), None):
            participant.excluded, participant.exclusion_reason = True, rule.reason
            participant.place_given_up = rule.free_place


def move_on(held: Places) -> str | None:
    """Finds the next screen, or gives the outcome."""
    participant, outline = held.participant, held.outline
    random = partial(random_for, participant.seed)
    try:
        if participant.screen == outline.assign_after:
            held.assign()
        screen = next_screen(outline, participant.ahead, participant.orders, participant.facts, held, random)
    except Full:
        return "full"
    if screen is None:
        # Their answers led past every step that differs. Having done the work, they are not turned away now.
        held.assign(beyond_target=True)
        return "completed"
    participant.screen = screen
    return None

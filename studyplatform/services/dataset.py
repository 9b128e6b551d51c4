"""A study's data as plain tables, read in chunks from one moment of the database while others go on answering."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from analysis import dataset
from analysis.analyses import Codebook
from analysis.dataset import Cell, Column, Dataset, Table
from studyplatform.errors import InputError
from studyplatform.models import Answer, Event, PanelId, Participant, Pool, Version, Visit
from studyplatform.panels import panel_of
from studyplatform.protocol import columns
from studyplatform.protocol.coding import CODE_COLUMNS, schemes_of
from studyplatform.protocol.compiler import compile_file
from studyplatform.services.codes import Codes
from studyplatform.services.design import design, factor_columns, merged_columns
from studyplatform.services.frozen import codebook_of, outline_of
from studyplatform.services.publishing import asset_path, find_study
from studyplatform.services.records import Records, Submitted

CHUNK = 250
Row = Sequence[Cell]


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction that only reads. Django's own would take SQLite's write lock, and stall every participant."""
    if connection.in_atomic_block:
        yield
        return
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


@contextmanager
def open_dataset(
    slug: str,
    simulated: bool = False,
    versions: Sequence[int] | None = None,
    panel_ids: bool = False,
    now: datetime | None = None,
    pilot: bool = False,
    only: Sequence[int] | None = None,
) -> Iterator[Dataset]:
    """The tables can be read until the block ends. `only` has the ids of the participants wanted."""
    with snapshot():
        study = find_study(slug)
        pool = study.pools.get(kind=Pool.Kind.SIMULATED if simulated else Pool.Kind.PILOT if pilot else Pool.Kind.LIVE)
        stored = [one for one in study.versions.order_by("number") if versions is None or one.number in versions]
        if missing := set(versions or ()) - {version.number for version in stored}:
            raise InputError(f"{slug} has no version {min(missing)}; it has 1 to {study.versions.count()}")
        # The columns and the plan of a pilot stay out of the study proper, unless there is nothing else yet.
        stored = [one for one in stored if simulated or one.pilot == pilot] or stored
        reader = _Reader(pool, stored, now or timezone.now())
        if only is not None:
            reader.people = reader.people.filter(id__in=only)
        frozen = [(records.outline, records.codebook) for records in reader.newest_first]
        described = [_describe(version, reader.records[version.id].codebook.analysis) for version in stored]
        pilots = tuple(study.versions.filter(pilot=True).values_list("number", flat=True))
        its_design = replace(design(slug, study.title, described, frozen), pilots=pilots)
        if pool.kind == Pool.Kind.PILOT:
            unplanned = [replace(version, plan=()) for version in described]
            its_design = replace(its_design, title=f"Pilot: {study.title}", versions=unplanned)
        yield Dataset(its_design, reader.tables(its_design, panel_ids), simulated, reader.now)


def design_of(file: Path) -> tuple[dataset.Design, Codebook]:
    """The design and columns of a study file, which need not be published."""
    compiled = compile_file(file)
    frozen = [(compiled.outline, compiled.codebook)]
    version = dataset.Version(1, compiled.hash, timezone.now(), compiled.codebook.analysis)
    factors = factor_columns(frozen)
    tables = {"participants": [*columns.record_columns(factors), *Records(1, *frozen[0]).columns]}
    tables["participants"] += [column for scheme in schemes_of(compiled.codebook.coding) for column in scheme.columns()]
    its_design = design(compiled.slug, compiled.title, [version], frozen)
    if its_design.tasks:
        tables["trials"] = columns.trial_columns(factors, its_design.within)
    return its_design, {name: {column.name: column for column in table} for name, table in tables.items()}


def _describe(version: Version, plan: Sequence[Mapping[str, Any]]) -> dataset.Version:
    def read(sha256: str) -> bytes:
        with default_storage.open(asset_path(sha256)) as file:
            return file.read()

    assets = {
        name: partial(read, sha256) for name, sha256 in version.assets.order_by("id").values_list("name", "sha256")
    }
    files: dict[str, Callable[[], bytes]] = {version.filename: version.document.encode, **assets}
    return dataset.Version(version.number, version.hash, version.published_at, plan, files)


@lru_cache(maxsize=4096)
def _short_value(stored: str) -> Any:
    return json.loads(stored)


def _value(stored: str | None) -> Any:
    """Most answers are the same few ratings and options, so each is decoded once."""
    return None if stored is None else _short_value(stored) if len(stored) < 40 else json.loads(stored)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return str(int(value)) if isinstance(value, int) else json.dumps(value, ensure_ascii=False, sort_keys=True)


class _Reader:
    def __init__(self, pool: Pool, versions: Sequence[Version], now: datetime) -> None:
        self.now, self.codes = now, Codes(pool.study)
        self.records = {one.id: Records(one.number, outline_of(one.id), codebook_of(one)) for one in versions}
        self.newest_first = list(self.records.values())[::-1]
        self.people = pool.participants.filter(version__in=list(self.records)).defer(
            "ahead", "facts", "state", "tallies"
        )

    def tables(self, its_design: dataset.Design, panel_ids: bool) -> dict[str, Table]:
        factors = factor_columns([(records.outline, records.codebook) for records in self.newest_first])
        first = [*columns.record_columns(factors), *columns.PANEL_COLUMNS * panel_ids]
        wide = merged_columns([first, *(records.columns for records in self.newest_first), self.codes.columns])
        tables = [
            Table("participants", wide, lambda: _laid_out(wide, self._participants(panel_ids))),
            Table("answers", columns.ANSWER_COLUMNS, self._answers),
            Table("events", columns.EVENT_COLUMNS, self._events),
            Table("steps", columns.STEP_COLUMNS, self._steps),
        ]
        if its_design.tasks:
            long = columns.trial_columns(factors, its_design.within)
            tables.append(Table("trials", long, lambda: _laid_out(long, self._trials())))
        if self.codes.schemes:
            tables.append(Table("codes", CODE_COLUMNS, self._codes))
        return {table.name: table for table in tables}

    def _chunks(self, people: QuerySet[Participant]) -> Iterator[list[Participant]]:
        last = 0
        while chunk := list(people.filter(id__gt=last).order_by("id")[:CHUNK]):
            yield chunk
            last = chunk[-1].id

    def _with(self, *queries: QuerySet[Any, Any], full: bool = False) -> Iterator[tuple[Any, ...]]:
        """Each participant, their version's records, and their rows from each query, whose first field is their id."""
        for chunk in self._chunks(self.people if full else self.people.only("code", "version", "pool")):
            ids = [participant.id for participant in chunk]
            groups: list[dict[int, list[Any]]] = [defaultdict(list) for _ in queries]
            for query, group in zip(queries, groups, strict=True):
                for row in query.filter(participant__in=ids).order_by("pk"):
                    group[row[0]].append(row)
            for participant in chunk:
                yield participant, self.records[participant.version_id], *(group[participant.id] for group in groups)

    def _cells(self, *more: QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
        answers = Answer.objects.values_list("participant", "screen", "question", Cast("value", TextField()))
        screens = {screen for records in self.newest_first for screen in records.tasks}
        visits = (Visit.objects if screens else Visit.objects.none()).values_list("participant", *Submitted._fields)
        for participant, records, given, visited, *rest in self._with(answers, visits, *more, full=True):
            decoded = ((screen, question, _value(value)) for _, screen, question, value in given)
            yield participant, records, decoded, [Submitted(*visit[1:]) for visit in visited], *rest

    def _participants(self, panel_ids: bool) -> Iterator[dict[str, Cell]]:
        panel = (PanelId.objects if panel_ids else PanelId.objects.none()).values_list("participant", "ids")
        for participant, records, answers, visits, known, codes in self._cells(panel, self.codes.query):
            answers = list(answers)
            coded = self.codes.cells(records, answers, codes)
            cells = records.participant_cells(participant, answers, visits, self.now, coded)
            for _, ids in known:
                cells["panel_id"] = panel_of(records.outline.recruitment).own_id(ids)
                cells["panel_details"] = _text(ids or None)
            yield cells

    def _trials(self) -> Iterator[dict[str, Cell]]:
        for participant, records, answers, visits in self._cells():
            for position, trial in enumerate(records.trials(visits, records.answer_cells(answers)), 1):
                task = trial.task
                yield {
                    **records.who(participant),
                    **task.levels,
                    **{"task": task.name, "step": task.step, "task_group": task.task_group, "item": task.item},
                    **{"position": position, "correct": trial.correct, "seconds": trial.seconds},
                    **{"timed_out": trial.timed_out, "confidence": trial.confidence},
                }

    def _codes(self) -> Iterator[Row]:
        coded = {name for scheme in self.codes.schemes for name in scheme.questions}
        answers = Answer.objects.filter(question__in=coded).values_list("participant", "screen", "question", "value")
        for participant, records, given, codes in self._with(answers, self.codes.query, full=True):
            yield from self.codes.rows(participant, records, [row[1:] for row in given], codes)

    def _answers(self) -> Iterator[Row]:
        stored = (Cast("value", TextField()), Cast("order_shown", TextField()))
        answers = Answer.objects.values_list("participant", "screen", "question", *stored, "position")
        for participant, records, rows in self._with(answers):
            code, number, asked = participant.code, records.number, records.asked
            for _, screen, id, value, order, position in rows:
                yield (
                    code,
                    number,
                    screen,
                    id,
                    asked[screen, id][1],
                    _text(_value(value)),
                    order and _text(_value(order)),
                    position,
                )

    def _events(self) -> Iterator[Row]:
        events = Event.objects.values_list("participant", "screen", "type", "part", "detail", "seconds", "received_at")
        for participant, records, rows in self._with(events):
            for _, screen, type, part, detail, *times in rows:
                text = None if detail is None else json.dumps(detail, ensure_ascii=False, sort_keys=True)
                yield participant.code, records.number, screen, type, part or None, text, *times

    def _steps(self) -> Iterator[Row]:
        fields = ("screen", "position", "served_at", "submitted_at", "seconds", "browser_seconds")
        visits = Visit.objects.values_list("participant", *fields, "hidden_seconds", "timed_out", "late")
        for participant, records, rows in self._with(visits):
            for row in rows:
                server_seconds = round((row[4] - row[3]).total_seconds(), 3)
                yield participant.code, records.number, *row[1:7], server_seconds, *row[7:]


def _laid_out(layout: Sequence[Column], rows: Iterable[Mapping[str, Cell]]) -> Iterator[Row]:
    names = [column.name for column in layout]
    # A column whose type changed between versions holds its numbers as text.
    texts = [index for index, column in enumerate(layout) if column.kind == "text"]
    for cells in rows:
        row = [cells.get(name) for name in names]
        for index in texts:
            row[index] = _text(row[index])
        yield row

"""The statements that every page runs, without the ORM's query compiler, which took half of a page's time.

Values are still converted by the models' own fields.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model

from studyplatform.models import Participant, Screen


@cache
def _fields(model: type[Model]) -> dict[str, Field[Any, Any]]:
    return {field.attname: field for field in model._meta.concrete_fields}


def _table(model: type[Model]) -> str:
    return f'"{model._meta.db_table}"'


@lru_cache(maxsize=64)
def _reader(connection: Any) -> tuple[str, list[tuple[int, Any, Any]]]:
    fields = _fields(Participant).values()
    columns = [field.get_col(Participant._meta.db_table) for field in fields]
    converters = [
        (index, convert, column)
        for index, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    names = ", ".join(f'"{field.column}"' for field in fields)
    return f"SELECT {names} FROM {_table(Participant)} WHERE token = %s", converters


class Row:
    """A participant as read, who can be saved with only what has changed since. Raises Participant.DoesNotExist."""

    def __init__(self, token: str, *, lock: bool) -> None:
        connection = self._connection = connections[DEFAULT_DB_ALIAS]
        select, converters = _reader(connection)
        with connection.cursor() as cursor:
            # On SQLite the transaction itself is the lock.
            cursor.execute(select + " FOR NO KEY UPDATE" * (lock and connection.vendor != "sqlite"), [token])
            if (stored := cursor.fetchone()) is None:
                raise Participant.DoesNotExist
        self._read = list(stored)
        for index, convert, column in converters:
            self._read[index] = convert(self._read[index], column, connection)
        # Lists and mappings are changed in place, but only at their top level.
        own = [value.copy() if isinstance(value, list | dict) else value for value in self._read]
        self.participant = Participant.from_db(DEFAULT_DB_ALIAS, list(_fields(Participant)), own)

    def save(self, unless_changed: Sequence[str] = ()) -> bool:
        """Writes nothing, and says so, if another request has changed one of these fields in the meantime."""
        connection, now = self._connection, vars(self.participant)
        changes, guards = {}, {}
        for (name, field), read in zip(_fields(Participant).items(), self._read, strict=True):
            if now[name] != read:
                changes[f'"{field.column}" = %s'] = field.get_db_prep_save(now[name], connection)
            if name in unless_changed or name == "id":
                test = "IS NULL" if read is None else "= %s"
                guards[f'"{field.column}" {test}'] = field.get_db_prep_save(read, connection)
        if not changes:
            return True
        with connection.cursor() as cursor:
            values = [*changes.values(), *(value for value in guards.values() if value is not None)]
            cursor.execute(
                f"UPDATE {_table(Participant)} SET {', '.join(changes)} WHERE {' AND '.join(guards)}", values
            )
            return cursor.rowcount == 1


def screen_content(version: UUID, path: str) -> str:
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        key = _fields(Screen)["version_id"].get_db_prep_value(version, connection)
        cursor.execute(f"SELECT content FROM {_table(Screen)} WHERE version_id = %s AND path = %s", [key, path])
        if (found := cursor.fetchone()) is None:
            raise Screen.DoesNotExist
    return found[0]


def insert(model: type[Model], rows: Iterable[Mapping[str, Any]]) -> None:
    """Each row has every column but the id, by attribute name, and there are at most a few hundred."""
    if not (rows := list(rows)):
        return
    connection, fields = connections[DEFAULT_DB_ALIAS], _fields(model)
    names = ", ".join(f'"{fields[name].column}"' for name in rows[0])
    places = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(rows))
    values = [fields[name].get_db_prep_save(row[name], connection) for row in rows for name in rows[0]]
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {_table(model)} ({names}) VALUES {places}", values)

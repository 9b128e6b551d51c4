"""A controller's log: a table with a row a step, which is read as a stream."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from explainers.errors import InputError
from explainers.quality.reference import Step

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_DONE = {"1": True, "1.0": True, "1,0": True, "true": True, "yes": True}
_DONE |= dict.fromkeys(["", "0", "0.0", "0,0", "false", "no"], False)
# A title may stand above the header.
_MOST_TITLE_LINES = 20
_LONGEST_LINE = 100_000


def write_log(path: str | Path, names: Sequence[str], steps: Iterable[Step]) -> None:
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*names, "reward", "done"])
        for readings, reward, done in steps:
            writer.writerow([*("" if value != value else f"{value:.9g}" for value in (*readings, reward)), int(done)])


def read_log(path: str | Path, names: Sequence[str]) -> Iterator[Step]:
    """Needs a column for each name and `reward`. `done`, or a change in `episode`, marks the end of an episode."""
    try:
        with Path(path).open(newline="", encoding="utf-8-sig") as file:
            yield from _steps(_lines(file), names)
    except UnicodeDecodeError:
        raise InputError(f"{path}: a log is a CSV or TSV file in UTF-8. Save it as that") from None
    except (csv.Error, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"a line may have at most {_LONGEST_LINE:,} characters")
        yield line


def _key(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _header(lines: Iterator[str], wanted: list[str]) -> tuple[list[str], str, int]:
    """The columns, the separator and the line's number."""
    for number, line in enumerate(islice(lines, _MOST_TITLE_LINES), 1):
        for separator in ",;\t|":
            header = [_key(name) for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
            if "reward" in header:
                for name in wanted:
                    if (count := header.count(_key(name))) != 1:
                        fault = "is missing" if not count else "stands twice"
                        raise InputError(f"line {number}: the column {name!r} {fault}. It needs: {', '.join(wanted)}")
                return header, separator, number
    raise InputError(f"a log starts with a header that names the columns {', '.join(wanted)}")


def _steps(lines: Iterator[str], names: Sequence[str]) -> Iterator[Step]:
    wanted = [*names, "reward"]
    header, separator, above = _header(lines, wanted)
    columns = [header.index(_key(name)) for name in wanted]
    done_at, episode_at = (header.index(name) if name in header else None for name in ("done", "episode"))
    width = max(at for at, name in enumerate(header) if name) + 1
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    waiting: Step | None = None
    episode: str | None = None
    for row in rows:
        try:
            if len(row) != len(header):
                raise ValueError
            values = [float(row[at]) for at in columns]
        except (ValueError, IndexError):
            # Empty rows, and the header again where logs were joined.
            if not "".join(row).strip() or [_key(cell.lstrip("\ufeff")) for cell in row] == header:
                continue
            place = f"line {above + rows.line_num}"
            if len(row) < width or "".join(row[len(header) :]).strip():
                raise InputError(f"{place} has {len(row)} cells, but the header has {width}") from None
            values = [_number(row[at], separator, place, name) for at, name in zip(columns, wanted, strict=True)]
        done = False if done_at is None else _DONE.get(row[done_at].strip().lower())
        if done is None:
            raise InputError(f"line {above + rows.line_num}: `done` must be 0 or 1, not {row[done_at or 0][:40]!r}")
        before, episode = episode, None if episode_at is None else row[episode_at]
        if waiting:
            yield waiting._replace(done=True) if episode != before else waiting
        waiting = Step(values[:-1], values[-1], done)
    if not waiting:
        raise InputError("the log has no steps")
    yield waiting


def _number(cell: str, separator: str, place: str, name: str) -> float:
    if (text := cell.strip().replace("−", "-")).lower() in _MISSING:
        return math.nan
    try:
        # Where a semicolon parts the cells, a comma is the decimal mark.
        return float(text.replace(",", ".") if separator == ";" else text)
    except ValueError:
        raise InputError(
            f"{place}: {name} is {cell[:40]!r}, which is no number. Write it like 1234.5, or leave the cell empty"
        ) from None

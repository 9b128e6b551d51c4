"""Finds the table among a file's rows: its header, and whatever people put around it."""

import re
from collections import Counter

from analysis.errors import InputError
from analysis.tables._files import Grid, Row
from analysis.tables._numbers import NO_NUMBER, reading
from analysis.tables._table import TextTable, folded, listed, short

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(sum|mean|average|median|sd|summe|gesamt|mittelwert):?", re.IGNORECASE)
_REMARK = re.compile(r"#|```|(notes?|source)\s*[.:]", re.IGNORECASE)
_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–%]|m?s|sec|seconds|min|minutes|h|years|points|[cmk]?m|k?g")


def find_table(grid: Grid) -> TextTable:
    rows = [row for row in grid.rows if any(row[1])]
    if not rows:
        raise InputError(f"{grid.name}: the file is empty.")
    start = _header_position(rows)
    for row in rows[:start]:
        _skip(grid, row, "above the header")
    header, body = rows[start], rows[start + 1 :]
    body = _without_footer(grid, _without_more_headers(grid, header, body))
    if not body:
        raise InputError(f"{grid.name}: there are no rows below the header on {grid.place} {header[0]}.")
    if empty := [str(line) for line, cells in grid.rows if header[0] < line < body[-1][0] and not any(cells)]:
        grid.notes.append(f"Empty rows were skipped: {grid.place} {listed(empty)}.")
    _check_header(grid, header, body)
    width = _even_out(grid, header, body)
    kept = [i for i in range(width) if header[1][i] or any(cells[i] for _, cells in body)]
    return TextTable(
        grid.name,
        _names(grid, header[1], kept),
        [cells if len(kept) == len(cells) else [cells[i] for i in kept] for _, cells in body],
        [line for line, _ in body],
        grid.notes,
        grid.place,
        grid.separator,
        _from_qualtrics(header),
    )


def _filled(row: Row) -> int:
    return sum(map(bool, row[1]))


def _has_numbers(row: Row) -> bool:
    return any(map(reading, row[1]))


def _skip(grid: Grid, row: Row, why: str) -> None:
    grid.notes.append(f"Skipped {grid.place} {row[0]}, {why}: {short(' '.join(filter(None, row[1])))}.")


def _header_position(rows: list[Row]) -> int:
    """A title fills few cells. The header is the first row about as wide as the rows of data."""
    sample = rows[:200]
    usual = sorted(map(_filled, sample))[len(sample) * 3 // 4]
    start = next(i for i, row in enumerate(sample) if 2 * _filled(row) > usual)
    # Lines such as "Exported, 3 May" pass for the header of a narrow table, until a wider row of words follows them.
    for later in range(start + 1, min(start + 20, len(sample) - 1)):
        if _filled(sample[later]) > _filled(sample[start]):
            apart = sample[later][0] > sample[later - 1][0] + 1
            if not _has_numbers(sample[later]) and (apart or _has_numbers(sample[later + 1])):
                below = {cell for _, cells in sample[later + 1 :] for cell in cells if cell}
                return later if below.isdisjoint(sample[later][1]) else start
            break
    return start


def _from_qualtrics(header: Row) -> bool:
    return {"StartDate", "ResponseId"} <= set(header[1])


def _describes_columns(header: Row, body: list[Row]) -> bool:
    """A second header row has no number, and words or units where the rows below it have numbers."""
    first = body[0]
    if _from_qualtrics(header):
        return not re.search(r"\d", "".join(first[1][header[1].index("StartDate") :][:1]))
    numeric = {i for _, cells in body[1:20] for i, cell in enumerate(cells) if reading(cell)}
    filled = {i: cell for i, cell in enumerate(first[1]) if cell}
    if _has_numbers(first) or not numeric:
        return False
    if all(i in numeric and _UNIT.fullmatch(cell) for i, cell in filled.items()):
        return True
    # One word is a slip, and the same word throughout is a participant without data: both get their cell named.
    words = {filled.get(i, "") for i in numeric}
    return len(words) > 1 and not any(word.casefold() in NO_NUMBER or re.match(r"\W*\d", word) for word in words)


def _without_more_headers(grid: Grid, header: Row, body: list[Row]) -> list[Row]:
    if len(body) > 1 and any(re.match(r"""\{\s*["']ImportId["']""", cell) for cell in body[1][1]):
        grid.notes.append(f"Skipped Qualtrics' labels and import ids, {grid.place}s {body[0][0]} and {body[1][0]}.")
        body = body[2:]
    elif body and _describes_columns(header, body):
        _skip(grid, body[0], "which holds labels or units")
        body = body[1:]
    kept = []
    for row in body:
        if row[1] == header[1] and _filled(header) > 1:
            _skip(grid, row, "which repeats the header")
        else:
            kept.append(row)
    return kept


def _without_footer(grid: Grid, body: list[Row]) -> list[Row]:
    """Totals and remarks below the data would count as participants."""
    end = len(body)
    while end > 1 and len(body) - end < 20 and _is_footer(body[end - 1], body[: end - 1]):
        end -= 1
    for row in body[end:]:
        _skip(grid, row, "below the data")
    return body[:end]


def _is_footer(row: Row, above: list[Row]) -> bool:
    first, *rest = filter(None, row[1])
    position = row[1].index(first)
    column = [cells[position] for _, cells in above if position < len(cells)]
    if first in column:
        return False
    if rest:
        if not _SUMMARY.fullmatch(first) or not all(map(reading, rest)):
            return False
        # "Total" may be one name among others, so it must stand out: from ids, from groups, or by a label left empty.
        ids = any(re.search(r"\d", cell) for cell in column[:5])
        return ids or len(set(column)) < len(column) or _filled(row) < min(map(_filled, above[:5]))
    if any(_filled(other) == 1 for other in above[:5]):
        return False
    sentence_among_ids = len(first.split()) > 2 and not any(" " in cell for cell in column)
    last_line, last_cells = above[-1]
    apart = row[0] > last_line + 1 + "".join(last_cells).count("\n")
    return sentence_among_ids or bool(_REMARK.match(first)) or (apart and " " in first)


def _check_header(grid: Grid, header: Row, body: list[Row]) -> None:
    line, names = header
    numbers = [i for i, name in enumerate(names) if reading(name)]
    words = {(i, name) for i, name in enumerate(names) if name and i not in numbers}
    repeated = any(pair in words for _, cells in body[:50] for pair in enumerate(cells))
    if numbers and (len(numbers) == _filled(header) or repeated):
        raise InputError(f"{grid.name}, {grid.place} {line}: this looks like data. Add a row of column names above it.")


def _even_out(grid: Grid, header: Row, body: list[Row]) -> int:
    """Pads every row to one width. In text, a cell too many means that the row's cells have shifted."""
    width = len(header[1]) if grid.separator else max(len(cells) for _, cells in [header, *body])
    named = max(i for i, name in enumerate(header[1]) if name) + 1
    few, many = [], []
    for line, cells in body:
        if any(cells[width:]):
            raise InputError(
                f"{grid.name}, line {line}: {len(cells)} cells, but the header on line {header[0]} has {width}. "
                f"Name every column, and put quotation marks around a cell that holds {grid.separator!r}."
            )
        if grid.separator and len(cells) < named:
            few.append(str(line))
        if grid.separator and len(cells) > width:
            many.append(str(line))
    for _, cells in [header, *body]:
        cells[:] = cells[:width] + [""] * (width - len(cells))
    if few:
        grid.notes.append(f"Rows with too few cells were read with their last cells missing: line {listed(few)}.")
    if 0 < len(many) < len(body):
        grid.notes.append(f"Rows with an empty cell too many may have shifted: line {listed(many)}.")
    return width


def _names(grid: Grid, header: list[str], kept: list[int]) -> list[str]:
    names = [" ".join(header[i].split()) for i in kept]
    counts, taken = Counter(names), set(map(folded, names))
    for position, (i, name) in enumerate(zip(kept, names, strict=True)):
        if not name or counts[name] > 1:
            new = f"{name} (column {i + 1})" if name else f"column {i + 1}"
            while folded(new) in taken:
                new += "_"
            why = "shares its name with another" if name else "has no name"
            grid.notes.append(f"Column {i + 1} {why}, and is called {new!r}.")
            names[position] = new
    return names

"""Agreement between coders, from the rows of a dataset's `codes` table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from analysis.statistics.agreement import cohens_kappa, jaccard, krippendorff_alpha

Row = Mapping[str, Any]


def agreement(rows: Iterable[Row]) -> dict[str, Any]:
    """For one scheme: {"codes": {CODE: {"kind", "alpha", "pairs"}}, "jaccard"}, over the units that were coded twice.

    Kappa is about two particular coders, so each pair has its own. Alpha takes them all, and is ordinal but for codes.
    Jaccard compares the sets of codes, or the grades where the scheme has no codes.
    """
    by_code: dict[str, list[Row]] = defaultdict(list)
    sets: dict[str, dict[Any, tuple[set[Any], set[Any]]]] = {"code": {}, "other": {}}
    for row in rows:
        if row["value_b"] is None:
            continue
        by_code[row["code"]].append(row)
        unit = (row["participant"], row["step"], row["question"], row["unit"])
        pair = sets["code" if row["kind"] == "code" else "other"].setdefault(unit, (set(), set()))
        for given, value in zip(pair, (row["value_a"], row["value_b"]), strict=True):
            # A code or judgement of 0 was not given, so agreeing on it must not raise the index.
            if value or row["kind"] == "grade":
                given.add((row["code"], value))
    compared = list((sets["code"] or sets["other"]).values())
    return {
        "codes": {code: _of_code(its) for code, its in by_code.items()},
        "jaccard": jaccard([a for a, _ in compared], [b for _, b in compared]),
    }


def _of_code(rows: list[Row]) -> dict[str, Any]:
    pairs: dict[tuple[int, int], list[Row]] = defaultdict(list)
    for row in rows:
        pairs[row["coder_a"], row["coder_b"]].append(row)
    kind = rows[0]["kind"]
    return {
        "kind": kind,
        "alpha": krippendorff_alpha(_values(rows), "nominal" if kind == "code" else "ordinal"),
        "pairs": [{"coders": list(coders), **cohens_kappa(*_values(pairs[coders]))} for coders in sorted(pairs)],
    }


def _values(rows: list[Row]) -> list[list[float]]:
    return [[row[side] for row in rows] for side in ("value_a", "value_b")]

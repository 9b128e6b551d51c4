from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, jaccard_score

from analysis.statistics.agreement import cohens_kappa, jaccard, krippendorff_alpha

_ = None
# Krippendorff (2011), Computing Krippendorff's alpha-reliability: four coders, twelve items, missing codes.
PUBLISHED = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
    [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
]


@pytest.mark.parametrize(("level", "printed"), [("nominal", 0.743), ("ordinal", 0.815)])
def test_alpha_is_that_of_the_published_example(level, printed):
    found = krippendorff_alpha(PUBLISHED, level)
    assert (found["n"], round(found["alpha"], 3)) == (11, printed)
    assert found["low"] < found["alpha"] < found["high"] <= 1


@given(st.lists(st.tuples(*[st.sampled_from([None, 2, 9, 10, 30])] * 3), max_size=8), st.booleans())
@settings(max_examples=30)
def test_alpha_follows_its_definition_pair_by_pair(items, ordinal):
    units = [unit for item in items if len(unit := [code for code in item if code is not None]) > 1]
    codes = [code for unit in units for code in unit]

    def distance(c, k):
        between = sum(min(c, k) <= code <= max(c, k) for code in codes) - (codes.count(c) + codes.count(k)) / 2
        return between**2 if ordinal else c != k

    observed = sum(distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2))
    chance = sum(distance(*pair) for pair in permutations(codes, 2))
    found = krippendorff_alpha(list(zip(*items, strict=True)), "ordinal" if ordinal else "nominal")
    assert found["alpha"] == (pytest.approx(1 - (len(codes) - 1) * observed / chance, abs=1e-12) if chance else None)


def test_kappa_agrees_with_scikit_learn_and_skips_what_one_coder_left():
    rng = np.random.default_rng(0)
    a = rng.choice(["why", "what", "how"], 60)
    b = np.where(rng.random(60) < 0.6, a, rng.choice(["why", "other"], 60))
    found = cohens_kappa([*a, None, "why"], [*b, "how", float("nan")])
    assert (found["n"], found["agreement"]) == (60, (a == b).mean())
    assert found["kappa"] == pytest.approx(cohen_kappa_score(a, b))
    assert found["low"] < found["kappa"] < found["high"]


def test_jaccard_agrees_with_scikit_learn():
    ticks = np.random.default_rng(0).random((2, 40, 4)) < 0.3
    a, b = ([set(np.flatnonzero(row)) for row in coder] for coder in ticks)
    assert jaccard([*a, None], [*b, {1}]) == {
        "n": 40,
        "jaccard": pytest.approx(jaccard_score(*ticks, average="samples", zero_division=1)),
        "pooled": pytest.approx(jaccard_score(*ticks, average="micro")),
    }


@pytest.mark.parametrize(
    ("found", "key", "reason"),
    [
        (lambda: cohens_kappa([], []), "kappa", "no item"),
        (lambda: cohens_kappa("aaa", "aaa"), "kappa", "only one code"),
        (lambda: cohens_kappa("aba", "aba"), "low", "no sampling error"),
        (lambda: krippendorff_alpha([[1, None], [None, 2]]), "alpha", "no item"),
        (lambda: krippendorff_alpha([[1, 1, 2], [1, 1, None]]), "alpha", "only one code"),
        (lambda: krippendorff_alpha(["aba", "aba"]), "low", "no interval"),
        (lambda: jaccard([None], [{1}]), "jaccard", "no item"),
        (lambda: jaccard([set()], [set()]), "pooled", "neither coder"),
    ],
)
def test_what_is_undefined_has_a_reason(found, key, reason):
    assert found()[key] is None
    assert reason in found()["reason"]

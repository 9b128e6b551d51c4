"""What `what_if` and `how_to` share: a field for each feature, and a tree that stays on the server."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from explainers.errors import InputError
from explainers.modalities import Explanation, render
from explainers.trees import Feature, from_json, to_json
from explainers.trees.model import Value
from explainers.trees.wording import WORDS, Wording, written

QUERY_WORDS = {
    **WORDS,
    "query.range": "{min} to {max}",
    "query.from": "{min} or more",
    "query.up_to": "up to {max}",
    "query.invalid": "Please give a possible value for {feature}.",
    "query.unreadable": "That question could not be read. Please reload the page.",
}
# A feature with more values than this is typed, not picked.
LONGEST_MENU = 20


def query_card(
    name: str, wording: Wording, values: Mapping[str, Value], reply: dict[str, Any] | None, **extra: Any
) -> Explanation:
    fields = [
        {
            "name": feature.name,
            "hint": _hint(feature, wording),
            "menu": _menu(feature),
            "step": 1 if feature.integer else "any",
            "value": written(values.get(feature.name, "")),
        }
        for feature in wording.tree.features
    ]
    words = {key: text for key, text in wording.words.items() if key.split(".")[0] in ("tests", "query", name)}
    html = render("_tree_queries.html", name=name, fields=fields, reply=reply, words=words, **extra)
    return Explanation(html, {"modality": name, "tree": to_json(replace(wording.tree, note="")), "words": words})


def read_query(private: Any, request: Any, key: str, required: bool) -> tuple[Wording, dict[str, Value]]:
    """The values under `key` of a participant's request, checked, with any refusal in the study's words."""
    wording = Wording(from_json(private["tree"]), private["words"])
    given = request.get(key) if isinstance(request, dict) else None
    if not isinstance(given, dict) or not given.keys() <= wording.tree.by_name.keys():
        raise InputError(wording.say("query.unreadable"))
    values = {}
    for feature in wording.tree.features:
        if required or feature.name in given:
            try:
                values[feature.name] = feature.check(given.get(feature.name))
            except InputError:
                raise InputError(wording.say("query.invalid", feature=feature.name)) from None
    return wording, values


def stated(wording: Wording, values: Mapping[str, Value]) -> str:
    """The values in words: "Pace is 2 and Heart Rate is 3"."""
    phrases = (
        wording.say("tests.test", feature=name, bound=wording.amount(name, value)) for name, value in values.items()
    )
    return wording.say("tests.and").join(phrases)


def _menu(feature: Feature) -> list[str]:
    low, high = feature.span()
    if feature.integer and high - low < LONGEST_MENU:
        return [str(value) for value in range(int(low), int(high) + 1)]
    return list(feature.categories)


def _hint(feature: Feature, wording: Wording) -> str:
    if _menu(feature) or (feature.min is None and feature.max is None):
        return feature.unit
    ends = {"min": feature.min, "max": feature.max}
    key = "query.up_to" if feature.min is None else "query.from" if feature.max is None else "query.range"
    return wording.say(key, **{end: wording.amount(feature.name, at) for end, at in ends.items() if at is not None})

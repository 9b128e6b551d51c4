"""Random tree documents, and what they decide, worked out from the JSON by trying every input."""

import json
from itertools import product

from hypothesis import strategies as st

from explainers.extension import Source
from explainers.generators.tree_cases import TreeCases
from explainers.standalone import default_words

# Each feature, with thresholds that include some at and beyond its ends, and a value from every stretch between them.
FEATURES = [
    ({"name": "Gear", "min": 1, "max": 4, "integer": True}, [0, 1, 1.5, 2, 2.25, 3, 4], [1, 2, 3, 4]),
    ({"name": "Load", "min": 0, "max": 2, "unit": "kg"}, [-1, 0, 0.00001, 1.5, 2], [0, 0.00001, 1, 1.5, 2]),
    ({"name": "Wind speed"}, [-2.5, 0, 1e17], [-3, -2.5, 0, 7, 2e17]),
    ({"name": "Steps", "integer": True}, [-1.5, -1.25, 3], [-2, -1, 3, 4]),
    ({"name": "Sky", "categories": ["clear", "cloudy", "wet"]}, None, ["clear", "cloudy", "wet"]),
]
VALUES = {feature["name"]: values for feature, _, values in FEATURES}
CLASSES = ["stop", "go on", "turn", "wait"]


@st.composite
def documents(draw):
    chosen = draw(st.lists(st.sampled_from(FEATURES), min_size=1, max_size=3, unique_by=lambda one: one[0]["name"]))
    classes = CLASSES[: draw(st.sampled_from([2, 2, 3, 4, 1]))]
    # Hypothesis favours the simplest choice, which would make most trees a single leaf.
    random = draw(st.randoms(use_true_random=True))

    def node(depth):
        if random.random() < (0.02, 0.1, 0.15, 0.3, 0.5, 1)[depth]:
            return {"class": random.choice(classes)}
        feature, thresholds, values = random.choice(chosen)
        yes, no = node(depth + 1), node(depth + 1)
        if thresholds:
            return {"feature": feature["name"], "threshold": random.choice(thresholds), "le": yes, "gt": no}
        among = sorted(random.sample(values, random.choice([1, 1, 2, 2, 3])))
        return {"feature": feature["name"], "categories": among, "in": yes, "not_in": no}

    return document([feature for feature, _, _ in chosen], classes, node(0))


def document(features, classes, root):
    return {"format": 1, "kind": "tree", "features": features, "classes": classes, "root": root}


def split(feature, threshold, le, gt):
    le, gt = ({"class": side} if isinstance(side, str) else side for side in (le, gt))
    return {"feature": feature, "threshold": threshold, "le": le, "gt": gt}


def inputs(tree):
    names = [feature["name"] for feature in tree["features"]]
    return [dict(zip(names, values, strict=True)) for values in product(*map(VALUES.get, names))]


def trace(tree, instance):
    """The class, and the sides that were taken with their nodes."""
    node, taken = tree["root"], []
    while "class" not in node:
        value = instance[node["feature"]]
        if "threshold" in node:
            side = "le" if value <= node["threshold"] else "gt"
        else:
            side = "in" if value in node["categories"] else "not_in"
        taken.append((side, node))
        node = node[side]
    return node["class"], taken


def decide(tree, instance):
    return trace(tree, instance)[0]


def passes(tests, instance):
    def holds(feature, op, value):
        given = instance[feature]
        return {"<=": lambda: given <= value, ">": lambda: given > value, "in": lambda: given in value}[op]()

    return all(holds(**test) for test in tests)


def source(tree, **words):
    return Source("my.tree.json", lambda _: json.dumps(tree).encode(), {**default_words(), **TreeCases.words, **words})

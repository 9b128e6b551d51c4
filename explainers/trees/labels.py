"""Other names for a tree's features and classes, so that what people know of the domain cannot help them."""

from collections.abc import Mapping
from dataclasses import replace
from string import ascii_uppercase

from explainers.trees.files import from_json, to_json
from explainers.trees.model import Leaf, Node, Split, Tree, unknown


def relabel(tree: Tree, labels: Mapping[str, str]) -> Tree:
    """The same decisions, with features, classes and categories renamed from old to new.

    A renamed feature loses its unit, which would give the domain away.
    """
    known = dict.fromkeys([*tree.by_name, *tree.classes, *_categories(tree)])
    for old in labels:
        if old not in known:
            raise unknown("feature, class or category", old, known)

    def new(*names: str) -> tuple[str, ...]:
        return tuple(labels.get(name, name) for name in names)

    def node(item: Node) -> Node:
        if isinstance(item, Leaf):
            return Leaf(*new(item.output))
        value = new(*item.test.value) if item.test.op == "in" else item.test.value
        return Split(replace(item.test, feature=new(item.test.feature)[0], value=value), node(item.yes), node(item.no))

    features = tuple(
        replace(
            item,
            name=new(item.name)[0],
            categories=new(*item.categories),
            unit="" if item.name in labels else item.unit,
        )
        for item in tree.features
    )
    # Reading it back refuses two things with one name.
    return from_json(to_json(Tree(features, new(*tree.classes), node(tree.root), tree.note)))


def abstract_labels(tree: Tree) -> dict[str, str]:
    """Labels that mean nothing: Input A, Input B for features, X, Y for classes, Type 1, Type 2 for categories."""
    few = len(tree.classes) <= 3
    return {
        **{name: f"Type {index + 1}" for index, name in enumerate(_categories(tree))},
        **{name: "XYZ"[index] if few else f"Class {index + 1}" for index, name in enumerate(tree.classes)},
        **{
            name: f"Input {ascii_uppercase[index] if len(tree.features) <= 23 else index + 1}"
            for index, name in enumerate(tree.by_name)
        },
    }


def _categories(tree: Tree) -> list[str]:
    return list(dict.fromkeys(name for feature in tree.features for name in feature.categories))

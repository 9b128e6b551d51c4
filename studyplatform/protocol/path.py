"""A participant's way through the outline. Orders are drawn as each group is reached, and then kept."""

from collections.abc import Callable
from random import Random

from studyplatform.protocol.compiled import Outline
from studyplatform.protocol.when import Facts

ROOT = "/"


def williams_row(size: int, row: int) -> list[int]:
    """A row of a Latin square in which each item also follows each other equally often (Williams, 1949).

    An odd size needs a second, mirrored square for that.
    """
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    order = [(item + row) % size for item in first]
    return order[::-1] if row >= size else order


def williams_rows(size: int) -> int:
    return size if size % 2 == 0 else 2 * size


def next_screen(
    outline: Outline,
    ahead: list[str],
    orders: dict[str, list[int]],
    facts: Facts,
    assign: Callable[[], None],
    square_row: Callable[[str, int], int],
    random: Callable[[str], Random],
) -> str | None:
    """Takes nodes off `ahead` up to the next screen that is shown; None at the end.

    `assign` puts the condition's levels into `facts`, unless they are there. `square_row` picks one of so many rows.
    """
    while ahead:
        id = ahead.pop(0)
        node = outline.nodes[id]
        if node.needs_condition and node.when.may_hold(facts):
            assign()
        if not node.when.holds(facts):
            continue
        if node.children is None:
            return id
        size = len(node.children)
        if node.order == "random":
            orders[id] = random(id).sample(range(size), size)
        elif node.order == "latin_square":
            orders[id] = williams_row(size, square_row(id, williams_rows(size)))
        ahead[:0] = [node.children[index] for index in orders.get(id, range(size))]
    return None


def screens_left(outline: Outline, ahead: list[str], condition: str | None, facts: Facts) -> int:
    index = next((index for index, one in enumerate(outline.conditions) if one.name == condition), None)
    nodes = (outline.nodes[id] for id in ahead)
    return sum(max(node.sizes) if index is None else node.sizes[index] for node in nodes if node.when.may_hold(facts))

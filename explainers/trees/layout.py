"""A tidy drawing of a tree (Reingold and Tilford, 1981), for boxes of unequal size.

Subtrees are pushed together until their outlines touch, and a parent sits midway between its children.
"""

import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

LINE = 18
PADDING = 9
# Between neighbours, and between levels, where the "yes" and "no" go.
GAP = 14
LEVEL_GAP = 46
MARGIN = 4
LETTERS_A_LINE = 16


@dataclass
class Box:
    id: str
    # The name of a feature or class, and under a feature, what is asked of it.
    name: str
    question: str = ""
    # A leaf's position among the classes.
    tint: int | None = None
    on_path: bool = False
    # The word on the edge that leads here.
    answer: str = ""
    children: list["Box"] = field(default_factory=list)
    # Each line, and whether it is bold.
    lines: list[tuple[str, bool]] = field(default_factory=list)
    # The centre and the size.
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0

    def walk(self, depth: int = 0) -> Iterator[tuple["Box", int]]:
        yield self, depth
        for child in self.children:
            yield from child.walk(depth + 1)


def text_width(text: str) -> float:
    """In pixels at 14 px. The reader's font is unknown, so this allows for the widest common one, DejaVu Sans Bold."""

    def width(letter: str) -> float:
        if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
            return 15
        return 5.5 if letter in " ijlI.,:;'!|" else 7 if letter in "frt()-" else 11 if letter.isupper() else 9.8

    return sum(map(width, text))


def arrange(root: Box, sideways: bool) -> tuple[int, int]:
    """Sizes and places every box, from the top down or from left to right. Returns the drawing's width and height."""
    letters = LETTERS_A_LINE + 4 * sideways
    levels: dict[int, float] = {}
    for box, depth in root.walk():
        # A leaf is wrapped harder, since the leaves decide how wide the drawing is.
        most = letters if box.children or sideways else min(letters, max(10, *map(len, box.name.split())))
        box.lines = [(line, True) for line in textwrap.wrap(box.name, most)]
        box.lines += [(line, False) for line in textwrap.wrap(box.question, letters)]
        box.width = round(max(text_width(line) * (1 if bold else 0.9) for line, bold in box.lines)) + 2 * PADDING
        box.height = LINE * len(box.lines) + 2 * PADDING - 4
        levels[depth] = max(levels.get(depth, 0), box.width if sideways else box.height)

    shifts: dict[str, float] = {}

    def outline(box: Box) -> list[tuple[float, float]]:
        """The subtree's two edges at each level, measured from the centre of `box`."""
        half = (box.height if sideways else box.width) / 2
        if not box.children:
            return [(-half, half)]
        first, second = map(outline, box.children)
        apart = GAP + max(one[1] - other[0] for one, other in zip(first, second, strict=False))
        shifts[box.id] = shift = apart / 2
        first = [(start - shift, end - shift) for start, end in first]
        second = [(start + shift, end + shift) for start, end in second]
        shared = [(one[0], other[1]) for one, other in zip(first, second, strict=False)]
        return [(-half, half), *shared, *max(first, second, key=len)[len(shared) :]]

    edges = outline(root)
    least, most_across = min(start for start, _ in edges), max(end for _, end in edges)
    level_gap = LEVEL_GAP + 18 * sideways

    def place(box: Box, depth: int, across: float, along: float) -> None:
        middle = along + (box.width if sideways else box.height) / 2
        box.x, box.y = (middle, round(across)) if sideways else (round(across), middle)
        for child, side in zip(box.children, (-1, 1), strict=False):
            place(child, depth + 1, across + side * shifts[box.id], along + levels[depth] + level_gap)

    place(root, 0, MARGIN - least, MARGIN)
    breadth = round(most_across - least) + 2 * MARGIN
    length = round(sum(levels.values())) + level_gap * (len(levels) - 1) + 2 * MARGIN
    return (length, breadth) if sideways else (breadth, length)


def edge(parent: Box, child: Box, sideways: bool) -> tuple[str, float, float]:
    """An SVG path with square corners from a parent to its child, and the centre of its label."""
    if sideways:
        end = child.x - child.width / 2
        return f"M{parent.x + parent.width / 2:g} {parent.y:g}H{end - 52:g}V{child.y:g}H{end:g}", end - 26, child.y
    end = child.y - child.height / 2
    return f"M{parent.x:g} {parent.y + parent.height / 2:g}V{end - 34:g}H{child.x:g}V{end:g}", child.x, end - 17

"""What a question hands to coders: `Question.units` cuts an answer into these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# What the coders of one unit came to, by the id of the code, count or judgement, and "grade" for the rubric.
# What is not coded yet, or is disputed, is left out.
Codes = Mapping[str, float]


@dataclass(frozen=True)
class Judgement:
    """A grade that the question itself asks of coders, besides what the study's coding scheme asks."""

    id: str
    label: str
    # The label of each value, in order.
    grades: Mapping[float, str]
    # A computed grade. It is preselected for coders, and stands until they give another.
    default: float | None = None
    help: str = ""


@dataclass(frozen=True)
class Unit:
    """One thing to code. Coders see all of it, so nothing in it may give the condition away."""

    text: str
    # Tells it from the answer's other units, for good.
    key: str = ""
    # The parts of the screen's explanation that it is about. They are marked beside it.
    parts: Sequence[str] = ()
    judgements: Sequence[Judgement] = ()
    # Only a scheme with the same `field` gets it.
    field: str = ""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

from questionnaires.question import Question


@cache
def question_types() -> dict[str, type[Question]]:
    """The class that each module defines, by the module's name."""
    found = {}
    for entry in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{entry.name}")
        for member in vars(module).values():
            if isinstance(member, type) and issubclass(member, Question) and member.__module__ == module.__name__:
                found[entry.name] = member
    return found


def question(written: Mapping[str, Any]) -> Question:
    return question_types()[written["type"]].model_validate(written)

"""Rows computed from a model, for a step to repeat over: examples, questions, options and keys. A module each."""

from functools import cache
from typing import Any

from explainers.extension import Extension, Source, discover


class Generator(Extension):
    def rows(self, source: Source) -> list[dict[str, Any]]:
        """JSON values by column. Each row has an `id` of letters, digits and _. The same input gives the same rows."""
        raise NotImplementedError


@cache
def generators() -> dict[str, type[Generator]]:
    return discover(__name__, Generator)

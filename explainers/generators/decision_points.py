from typing import Any

from explainers.errors import InputError
from explainers.extension import Example, Source
from explainers.generators import Generator
from explainers.search.files import read_key


class DecisionPoints(Generator):
    """A row for each decision point in a key that `harvest` wrote: its round, its tree and its bugs."""

    example = Example("aar-ai/key.json")

    def rows(self, source: Source) -> list[dict[str, Any]]:
        decisions = source.load(read_key).decisions
        rounds = [decision.round for decision in decisions]
        if rounds != sorted(set(rounds)):
            raise InputError(f"{source.asset}: the decisions' rounds must rise, but they are {rounds}")
        # Trees lie beside their key.
        folder = "".join(str(source.asset).rpartition("/")[:2])
        return [
            {
                "id": f"round{decision.round}",
                "number": index + 1,
                "last": decision is decisions[-1],
                "start": rounds[index - 1] + 1 if index else 1,
                "round": decision.round,
                "next": decision.round + 1,
                "tree": folder + decision.tree,
                "bugs": [bug.model_dump(include={"id", "type", "parts", "description"}) for bug in decision.bugs],
            }
            for index, decision in enumerate(decisions)
        ]

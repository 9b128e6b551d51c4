from typing import Any

from pydantic import Field

from explainers.extension import Example, Source
from explainers.modalities import Explanation, render
from explainers.modalities._items import LOANS, ItemModality, cell, filled, label_of, prefixed, shown


class Counterfactual(ItemModality):
    """The changes to the item under which the model would have advised otherwise."""

    prefix: str = Field("counterfactual_", min_length=1)
    """The columns that start with this hold the changed values. An empty or equal one is no change."""
    outcome: str | None = None
    """A column that says what the model would then advise."""
    labels: dict[str, str] = Field(default_factory=dict)
    """What to call each feature."""

    example = Example(LOANS, {"item": "L01", "outcome": "other_advice"})
    words = {
        "counterfactual.title": "What would change the model's advice",
        "counterfactual.otherwise": "The model would advise otherwise with:",
        "counterfactual.outcome": "The model would advise “{outcome}” with:",
        "counterfactual.change": "{value} instead of {actual}",
        "counterfactual.none": "No such change was found.",
    }

    def explain(self, source: Source) -> dict[str, Any]:
        row = self.case(source)
        changes = [
            {"feature": feature, "from": cell(row, feature), "to": row[column]}
            for feature, column in prefixed(row, self.prefix).items()
            if column.casefold() != (self.outcome or "").casefold() and row[column] not in (None, cell(row, feature))
        ]
        return {"changes": changes, "outcome": filled(row, self.outcome) if self.outcome and changes else None}

    def build(self, source: Source) -> Explanation:
        found, words = self.explain(source), source.words
        change = words["counterfactual.change"]
        changes = [
            (label_of(one["feature"], self.labels), change.format(value=shown(one["to"]), actual=shown(one["from"])))
            for one in found["changes"]
        ]
        key = "none" if not changes else "outcome" if self.outcome else "otherwise"
        lead = words[f"counterfactual.{key}"].format(outcome=found["outcome"])
        title = self.title or words["counterfactual.title"]
        return Explanation(render("counterfactual.html", title=title, lead=lead, changes=changes))

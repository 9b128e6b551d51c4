"""The built-in instruments, a data file each. Their items are paraphrases: the published wording is its authors'."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from pydantic import Field
from ruamel.yaml import YAML

from questionnaires.fields import Model
from questionnaires.question import Words
from questionnaires.scale import Scale


class Instrument(Model):
    scale: Scale
    # The labels for each number of points that the instrument allows.
    labels: dict[int, list[str]] = Field(default_factory=dict)
    # The items that may be left out.
    optional: list[str] = Field(default_factory=list)
    # The words for its pairwise weighting, if it has one.
    weighting: dict[str, str] = Field(default_factory=dict)

    def words(self, name: str) -> Iterator[tuple[str, str]]:
        yield f"{name}.intro", self.scale.intro
        yield from ((f"{name}.{key}", text) for key, text in self.weighting.items())
        for points, labels in self.labels.items():
            yield from ((f"{name}.{point}_of_{points}", label) for point, label in enumerate(labels, 1))
        for item in self.scale.items:
            yield f"{name}.{item.id}", item.text
            yield from zip((f"{name}.{item.id}_low", f"{name}.{item.id}_high"), item.labels, strict=False)
            if item.name:
                yield f"{name}.{item.id}_name", item.name

    def worded(
        self, name: str, words: Words, system: str, points: int, omit: list[str], wording: Mapping[str, str]
    ) -> Scale:
        """The scale in a study's words."""

        def say(key: str) -> str:
            return words.get(f"{name}.{key}", "").format(system=system, System=system[:1].upper() + system[1:])

        items = [
            item.model_copy(
                update={
                    "text": wording.get(item.id) or say(item.id),
                    "name": say(f"{item.id}_name"),
                    "labels": [say(f"{item.id}_low"), say(f"{item.id}_high")] if item.labels else [],
                }
            )
            for item in self.scale.items
            if item.id not in omit
        ]
        labels = [say(f"{point}_of_{points}") for point in range(1, points + 1)] if self.labels else []
        return self.scale.model_copy(update={"intro": say("intro"), "points": points, "labels": labels, "items": items})


@cache
def instruments() -> dict[str, Instrument]:
    files = sorted(Path(__file__).parent.glob("*.yaml"))
    return {file.stem: Instrument.model_validate(YAML(typ="safe").load(file)) for file in files}

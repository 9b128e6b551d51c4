from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from questionnaires.question import Invalid, OptionQuestion, Output, Posted, Words, suffixes
from questionnaires.rules import Rule


class Ranking(OptionQuestion):
    """All options put in order. A key is the whole order."""

    example = {"prompt": "Rank these, the most helpful first.", "options": ["tree", "text", "program"]}
    words = {
        **OptionQuestion.words,
        "question.choose": "Choose…",
        "ranking.place": "Place {number}",
        "ranking.incomplete": "Please give each option exactly one place.",
    }

    def parse(self, posted: Posted, words: Words) -> list[str] | None:
        values = self.chosen(posted, words)
        if values and sorted(values) != sorted(option.value for option in self.options):
            raise Invalid(words["ranking.incomplete"])
        return values or None

    def outputs(self, words: Words | None = None) -> list[Output]:
        named = zip(self.options, suffixes(self.options), strict=True)
        most = len(self.options)
        return [Output("text"), *(Output("integer", end, f"rank of {o.text}", {}, 1, most) for o, end in named)]

    def cells(self, answer: Any) -> list[Any]:
        ranks = {value: rank for rank, value in enumerate(answer, 1)}
        return ["; ".join(answer), *(ranks.get(option.value) for option in self.options)]

    def simulate(self, random: Random, lean: float) -> list[str]:
        return [option.value for option in random.sample(self.options, len(self.options))]

    def candidates(self, rules: Sequence[Rule]) -> list[list[str]]:
        return [[option.value for option in self.options]]

    def is_correct(self, answer: Any) -> bool:
        return answer is not None and answer == self.right_answer()

    def right_answer(self) -> list[str] | None:
        return self.correct.one_of if self.correct else None

    def rule_problem(self, rule: Rule) -> str | None:
        if rule is not self.correct and (rule.values or rule.bounds):
            return (
                f"a ranking holds every option; a `when` can test a rank, such as {self.id}_{self.outputs()[1].suffix}"
            )
        return super().rule_problem(rule)

    def problems(self) -> Iterator[tuple[str, str]]:
        if self.correct and sorted(self.correct.one_of or ()) != sorted(option.value for option in self.options):
            yield "correct", "must list every option once, in the right order"
        else:
            yield from super().problems()

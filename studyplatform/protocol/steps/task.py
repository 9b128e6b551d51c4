from dataclasses import replace
from typing import Any, Literal

from markupsafe import Markup
from pydantic import Field, field_validator

from analysis import dataset
from questionnaires.fields import Id, Markdown, Model, Text
from questionnaires.question import Output
from studyplatform.protocol.builder import Builder, Scope
from studyplatform.protocol.columns import task_columns
from studyplatform.protocol.compiled import Asked, ScoredTask, Screen, Shown
from studyplatform.protocol.questions import ask, readable, stand_in
from studyplatform.protocol.schema import ShownItems
from studyplatform.protocol.shown import numbered, prose, show
from studyplatform.protocol.steps._screen import Questions, QuestionStep
from studyplatform.protocol.when import test


class Notice(Model):
    text: Markdown = ""


class Confidence(Model):
    points: Literal[4, 5]
    prompt: Markdown = ""
    labels: list[Text] = Field(default_factory=list)

    def screen(self, scope: Scope, build: Builder) -> str:
        words, points = build.words, self.points
        rating = {
            "id": f"{scope.steps[-1]}_confidence",
            "type": "likert",
            "points": points,
            "prompt": self.prompt or words["confidence.prompt"],
            "labels": self.labels or [words[f"confidence.{point}_of_{points}"] for point in range(1, points + 1)],
        }
        scope = replace(scope.at("confidence"), id=f"{scope.id}.confidence")
        first = len(build.columns)
        questions = ask([rating], scope, build, own=True)
        build.columns[first:] = [
            replace(c, role="task", label=f"{scope.name}: confidence") for c in build.columns[first:]
        ]
        return build.add_screen(Screen(id=scope.id, questions=questions), scope)


class Feedback(Model):
    right: Markdown = ""
    wrong: Markdown = ""
    """By default, says so and gives a right answer."""
    show: ShownItems = Field(default_factory=list)
    """Shown either way."""


class Task(QuestionStep):
    """Questions that are timed and scored. A task is correct when all its keyed questions are."""

    questions: Questions = Field(min_length=1)
    task_group: Id | None = None
    notice: Notice | None = None
    """An untimed page before the task: true, or its text."""
    confidence: Confidence | None = None
    """An untimed rating after the task: 4 or 5 points."""
    feedback: Feedback | None = None
    """Tells the participant whether they were right."""
    practice: bool = False
    """Exported, but counted in no measure."""

    deferred = ("feedback",)
    example = {
        "max_seconds": 60,
        "confidence": 4,
        "questions": [{"id": "sum", "type": "number", "prompt": "What is 2 + 3?", "correct": 5}],
    }

    @field_validator("notice", "confidence", "feedback", mode="before")
    @classmethod
    def _short_forms(cls, written: Any) -> Any:
        if isinstance(written, bool):
            return {} if written else None
        return (
            {"points": written}
            if isinstance(written, int)
            else {"text": written}
            if isinstance(written, str)
            else written
        )

    def compile(self, scope: Scope, build: Builder) -> list[str]:
        nodes = [self._notice(self.notice, scope, build)] if self.notice else []
        scores = [] if self.practice else ["score", *([f"score.{self.task_group}"] if self.task_group else [])]
        screen = self.asking(scope, build, keyed=True).model_copy(update={"task": scope.name, "counts_towards": scores})
        nodes.append(build.add_screen(screen, scope))
        self._record(scores, scope, build)
        if self.confidence:
            nodes.append(self.confidence.screen(scope, build))
        if self.feedback:
            nodes.append(self._feedback(self.feedback, screen.questions, scope, build))
        return nodes

    def _record(self, scores: list[str], scope: Scope, build: Builder) -> None:
        points = self.confidence.points if self.confidence else None
        title = readable(self.title)
        task = dataset.Task(
            scope.name, self.id, title, self.task_group, scope.item, scope.levels, points, self.max_seconds
        )
        build.tasks.append(ScoredTask(task=task, screen=scope.id, practice=self.practice))
        build.add_columns(task_columns(scope.name, scope.id), scope)
        seconds = Output("number", minimum=0, maximum=self.max_seconds)
        for end, output in (("correct", Output("boolean")), ("timed_out", Output("boolean")), ("seconds", seconds)):
            build.declare(f"{self.id}_{end}", f"{scope.name}_{end}", stand_in(f"{self.id}_{end}", output), scope)
        for score in scores:
            build.declare(score, score, stand_in(score, Output("integer", minimum=0)), Scope())

    def _notice(self, notice: Notice, scope: Scope, build: Builder) -> str:
        words = build.words
        limit = f"\n\n{words['page.time_limit'].format(seconds=f'{self.max_seconds:g}')}" if self.max_seconds else ""
        text = prose(notice.text or words["task.notice"] + limit, scope.at("notice"), build)
        screen = Screen(id=f"{scope.id}.notice", title=self.title, show=numbered([text]), button=words["task.start"])
        return build.add_screen(screen, scope)

    def _feedback(self, feedback: Feedback, questions: list[Asked], scope: Scope, build: Builder) -> str:
        place, words = scope.at("feedback"), build.words
        written = build.fill(feedback.model_dump(), place)
        if not any(isinstance(entry, dict) and "correct" in entry for entry in self.questions):
            build.problems.add(place.path, "needs a question with a `correct` answer")
        fact = build.fact(f"{self.id}_correct", scope).name
        right, wrong = test(fact, True), test(fact, False)
        items = []
        for key, gate in (("right", right), ("wrong", wrong)):
            html = build.html(written[key] or words[f"task.{key}"], place.at(key))
            items.append(Shown(html=f'<div class="feedback {key}">{html}</div>', when=gate))
        for asked in [] if feedback.wrong else questions:
            if (answer := asked.question.right_answer()) is not None:
                key = words["task.key"].format(answer=asked.question.in_words(answer))
                html = Markup('<div class="prose key">{}<p><b>{}</b></p></div>').format(
                    Markup(asked.question.prompt), key
                )
                items.append(Shown(html=html, when=wrong & asked.when))
        items += show(written["show"], place.at("show"), build)
        return build.add_screen(Screen(id=f"{scope.id}.feedback", title=self.title, show=numbered(items)), scope)

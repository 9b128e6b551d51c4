"""Turns a step's questions into what is asked, the columns that it fills, and the facts that later steps can name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from analysis.dataset import Column
from questionnaires.question import Output, Question
from questionnaires.question_types import question, question_types
from studyplatform.protocol.builder import Builder, Scope
from studyplatform.protocol.compiled import Asked
from studyplatform.protocol.markdown import plain
from studyplatform.protocol.placeholders import GAP
from studyplatform.protocol.when import ALWAYS, NEVER


def stand_in(name: str, output: Output) -> Question:
    """A question whose answers are the values that a column can hold."""
    if output.kind == "boolean":
        like: dict[str, Any] = {"type": "checkbox", "required": False}
    elif output.kind == "category":
        like = {"type": "choice", "options": list(output.values)}
    elif output.kind == "text":
        like = {"type": "text"}
    else:
        step = 1 if output.kind == "integer" else None
        like = {"type": "number", "min": output.minimum, "max": output.maximum, "step": step}
    return question({"id": "x", "prompt": "", **like}).model_copy(update={"id": name})


def ask(
    written: Sequence[Any],
    scope: Scope,
    build: Builder,
    *,
    keyed: bool = False,
    timed: bool = False,
    own: bool = False,
) -> list[Asked]:
    """The questions of one screen. With `own`, the step made them itself, and their ids start with the step's."""
    found: list[tuple[Asked, Scope]] = []
    broken = []
    for index, entry in enumerate(written):
        place = scope if own else scope.at(index)
        gate, place = build.when(entry.get("when") if isinstance(entry, dict) else None, place)
        if gate == NEVER:
            continue
        kind = build.choose(question_types(), "type", entry, place)
        if kind and (checked := build.check(kind, entry, place)):
            column = scope.name + checked.id.removeprefix(scope.steps[-1]) if own else scope.column(checked.id)
            found.append((_asked(checked, column, place, build, keyed).model_copy(update={"when": gate}), place))
        elif isinstance(entry, dict) and isinstance(entry.get("id"), str):
            broken.append(entry["id"])
    # Only now, so that no question can depend on one beside it.
    for asked, place in found:
        _register(asked, place, build, timed)
    for name in broken:
        build.declare(name, scope.column(name), None, scope)
    return [asked for asked, _ in found]


def _asked(checked: Question, column: str, scope: Scope, build: Builder, keyed: bool) -> Asked:
    for key, message in checked.problems():
        build.problems.add((*scope.path, key), message)
    if checked.correct and not keyed:
        build.problems.add(
            (*scope.path, "correct"),
            "only a task is scored; use `kind: task`, with `practice: true` if it should not count",
        )
    listed = "options" if hasattr(checked, "options") else "rows"
    gates = {}
    for index, choice in enumerate(checked.choices()):
        place = scope.at(listed, index)
        if GAP.search(choice.value):
            build.problems.add(place.path, "a stored value cannot vary; write {value: …, label: …} and vary the label")
        if (gate := build.when(choice.when, place)[0]) != ALWAYS:
            gates[choice.value] = gate
    markup = {key: build.html(getattr(checked, key), scope.at(key), inline=True) for key in ("prompt", "help")}
    carries = f"carried:{checked.id}" if getattr(checked, "carry_over", False) else None
    checked = checked.model_copy(update={**markup, "when": None})
    varies = bool(gates or getattr(checked, "shuffle", False))
    return Asked(question=checked, column=column, choices_when=gates, carries=carries, varies=varies)


def _register(asked: Asked, scope: Scope, build: Builder, timed: bool) -> None:
    asking = asked.question
    outputs = list(zip(asked.columns, asking.outputs(build.words), strict=True))
    columns = [
        Column(
            name,
            readable(plain(asking.prompt) + (f" [{output.label}]" if output.label else "")),
            output.kind,
            "answer",
            {value: readable(label) for value, label in output.values.items()},
            output.minimum,
            output.maximum,
            scope.id,
            output.free_text,
        )
        for name, output in outputs
    ]
    if build.claim("question id", asked.column, scope):
        build.add_columns(columns, scope)
    build.declare(asking.id, asked.column, asking, scope, may_be_missing=timed or not asking.required)
    for name, output in outputs:
        if output.suffix:
            local = f"{asking.id}_{output.suffix}"
            build.declare(local, name, stand_in(local, replace(output, values={})), scope, may_be_missing=True)


def readable(text: str) -> str:
    return GAP.sub(r"{\1}", text)

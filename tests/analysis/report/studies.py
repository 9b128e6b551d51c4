"""Made-up datasets of any shape, built without the platform."""

import random
from datetime import UTC, datetime, timedelta
from itertools import product

from analysis.dataset import Column, Dataset, Design, Scale, Table, Task, Version
from analysis.measures import Trial, measures

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
AGREEMENT = {"1": "Strongly disagree", "2": "Disagree", "3": "Neither", "4": "Agree", "5": "Strongly agree"}
PARTS = {"states": "State variables", "rewards": "Rewards", "actions": "Actions taken"}
PLAN = [
    {"compare": "effectiveness", "by": "condition", "hypothesis": "Explanations help"},
    {"correlate": ["confidence", "effectiveness"], "within": "condition"},
]
EVERY_SECTION = [
    {"section": "balance", "columns": ["age", "degree"]},
    {"section": "subgroups", "by": ["degree"], "where": {"Under 40": {"age": {"max": 39}}}},
    {"section": "timing", "steps": {"Learning time": ["learn"]}},
    {"section": "parts_used"},
    {"section": "ratings", "columns": ["rating1"], "title": "First rating"},
    {"section": "comments", "questions": ["remarks"]},
]
# Markup of every format, in several scripts.
AWKWARD = '<b>&amp; $x^2$ #emph[a] \\input{b} 50% _c_ "q" Ελλάς Привет 日本語 مرحبا 🙂'


def table(name, columns, rows):
    return Table(name, columns, lambda: ([row.get(column.name) for column in columns] for row in rows))


def plain_columns(**kinds):
    return [Column(name, name, kind) for name, kind in kinds.items()]


def version(number, plan):
    return Version(number, f"{number}c0ffee1" * 8, START + timedelta(days=number - 2), plan)


def make(
    people=24, factors=None, tasks=2, ratings=2, text="", plans=(PLAN,), report=(), simulated=False, dropouts=True
):
    """`text` is added to every label. Later conditions do better. Every seventh person, from the sixth, is lost."""
    factors = {"group": ["control", "treatment"]} if factors is None else factors
    conditions = ["/".join(levels) for levels in product(*factors.values())]
    tasks = [
        Task(f"t{n}", "repeated", f"Task {n}{text}", ("inputs", "outputs")[n % 2], None, {}, 4, 90)
        for n in range(1, tasks + 1)
    ]
    formulas = [pair for kind in measures().values() if kind.standard and tasks for pair in kind().formulas(tasks)]
    columns = _columns(factors, conditions, tasks, ratings, text) + [column for column, _ in formulas]
    chance = random.Random(1)
    rows, trials, steps, events = [], [], [], []
    for n in range(people):
        condition = conditions[n % len(conditions)]
        lean = 0.4 + 0.4 * (n % len(conditions)) / max(len(conditions) - 1, 1)
        row = {
            "participant": f"p{n}",
            "version": 1 + n * len(plans) // people,
            "status": "completed",
            "excluded": False,
        }
        row |= {"condition": condition, **dict(zip(factors, condition.split("/"), strict=False))}
        row |= {"started_at": START + timedelta(hours=n % 100), "total_seconds": chance.uniform(200, 600)}
        row |= _answers(chance, lean, ratings, text)
        taken = [
            Trial(t, chance.random() < lean, round(chance.uniform(5, 60), 1), False, _rating(chance, lean, 4))
            for t in tasks
        ]
        for trial in taken:
            found = {
                "correct": trial.correct,
                "seconds": trial.seconds,
                "timed_out": False,
                "confidence": trial.confidence,
            }
            row |= {f"{trial.task.name}_{key}": value for key, value in found.items()}
            row[f"{trial.task.name}_efficiency"] = 60 * trial.correct / trial.seconds
            trials.append({"participant": row["participant"], "condition": condition, "task": trial.task.name, **found})
        row |= {column.name: formula(taken) for column, formula in formulas}
        for position, step in enumerate(["learn.a", "learn.b", "learning", "t1", "helped"]):
            steps.append(
                {
                    "participant": row["participant"],
                    "step": step,
                    "position": position,
                    "seconds": round(chance.uniform(5, 40) * lean, 1),
                }
            )
        for part, step in product(PARTS, ["t1", "learn.a"]):
            if chance.random() < 0.5:
                events += [
                    {
                        "participant": row["participant"],
                        "step": step,
                        "type": chance.choice(["hover", "open"]),
                        "part": part,
                    }
                ] * 2
        if dropouts and n % 7 == 5:
            row |= _LOSSES[n // 7 % 4] | {"exclusion_reason": f"Too fast{text}"}
        rows.append(row)
    design = Design(
        "made-up",
        f"A made-up study{text}",
        [version(number, plan) for number, plan in enumerate(plans, 1)],
        factors,
        assignment={"method": "balanced", "target": dict.fromkeys(conditions, 30), "hold_minutes": 60},
        tasks=tasks,
        scales=[
            Scale(
                "trust", f"Trust{text}", "Doe, J., & Roe, R. (2020). A made-up scale.", "paraphrased", ("trust_mean",)
            )
        ],
        parts={part: label + text for part, label in PARTS.items()},
        report=report,
    )
    tables = [
        table("participants", columns, rows),
        table("steps", plain_columns(participant="text", step="text", position="integer", seconds="number"), steps),
        table("events", plain_columns(participant="text", step="text", type="text", part="text"), events),
    ]
    if tasks:
        kinds = {
            "participant": "text",
            "condition": "category",
            "task": "category",
            "correct": "boolean",
            "seconds": "number",
        }
        tables.append(table("trials", plain_columns(**kinds), trials))
    return Dataset(design, {table.name: table for table in tables}, simulated, START + timedelta(days=9))


def records(dataset, name="participants"):
    names = [column.name for column in dataset.tables[name].columns]
    return [dict(zip(names, row, strict=True)) for row in dataset.tables[name].rows()]


def analysed(dataset):
    return [row for row in records(dataset) if row["status"] == "completed" and not row["excluded"]]


_LOSSES = [
    {"status": "expired", "last_step": "t1"},
    {"excluded": True},
    {"status": "screened_out", "condition": None, "last_step": "background"},
    {"status": "active"},
]


def _rating(chance, lean, points=5):
    return min(points, max(1, int(chance.gauss(lean, 0.25) * points) + 1))


def _answers(chance, lean, ratings, text):
    trusting = chance.gauss(lean, 0.2)
    row = {
        "trust_1": _rating(chance, trusting),
        "trust_2": _rating(chance, trusting),
        "trust_3": 6 - _rating(chance, trusting),
    }
    row["trust_mean"] = (row["trust_1"] + row["trust_2"] + 6 - row["trust_3"]) / 3
    row |= {"age": chance.randint(18, 70), "degree": chance.choice(["bachelor", "master"])}
    row |= {"remarks": chance.choice([None, f"Fine{text}", "Too long"]), "helped": "states"}
    row |= {f"helped_{part}": chance.random() < 0.4 for part in [*PARTS, "none"]}
    return row | {f"rating{n}": _rating(chance, lean) for n in range(1, ratings + 1)}


def _columns(factors, conditions, tasks, ratings, text):
    def rating(name, label, **more):
        return Column(
            name, label + text, "integer", "answer", {k: v + text for k, v in AGREEMENT.items()}, 1, 5, **more
        )

    columns = plain_columns(
        participant="text", status="category", version="integer", excluded="boolean", exclusion_reason="text"
    )
    columns += plain_columns(started_at="time", total_seconds="number", last_step="text")
    columns.append(Column("condition", "Condition", "category", "factor", {name: name for name in conditions}))
    columns += [
        Column(name, name, "category", "factor", {level: level for level in levels}) for name, levels in factors.items()
    ]
    columns.append(Column("age", f"How old are you?{text}", "integer", "answer", minimum=0, maximum=120))
    columns.append(
        Column(
            "degree", f"Your degree{text}", "category", "answer", {"bachelor": f"Bachelor{text}", "master": "Master"}
        )
    )
    columns += [rating(f"rating{n}", f"Statement {n}") for n in range(1, ratings + 1)]
    columns.append(Column("helped", "What helped?", "text", "answer", step="helped"))
    columns += [
        Column(f"helped_{part}", f"What helped?: {part}", "boolean", "answer", step="helped")
        for part in [*PARTS, "none"]
    ]
    columns += [
        rating(f"trust_{n}", f"I trust it {n}", step="trust", scales=("trust_mean",), reversed=n == 3)
        for n in (1, 2, 3)
    ]
    columns.append(Column("remarks", f"Anything else?{text}", "text", "answer", step="helped", free_text=True))
    for task in tasks:
        kinds = {"correct": "boolean", "seconds": "number", "timed_out": "boolean", "efficiency": "number"}
        columns += [
            Column(f"{task.name}_{end}", f"{task.name} {end}", kind, "task", minimum=0, step=task.name)
            for end, kind in kinds.items()
        ]
        sure = {"1": "Not confident", "2": "Slightly", "3": "Fairly", "4": "Very confident"}
        columns.append(Column(f"{task.name}_confidence", f"{task.name} confidence", "integer", "task", sure, 1, 4))
    return [
        *columns,
        Column("trust_mean", f"Trust{text}", "number", "score", minimum=1, maximum=5, note="Mean of the items."),
    ]

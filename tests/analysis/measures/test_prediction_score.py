import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.dataset import Task
from analysis.errors import InputError
from analysis.measures import Trial
from analysis.measures.prediction_score import PredictionScore

TASKS = [
    Task(f"{group}{n}", group, task_group=group, confidence_points=5) for group in ("before", "after") for n in "1234"
]
COLUMNS = ["prediction_score", "prediction_score_unweighted", "predictions_right", "predictions_right_weighted"]
answers = st.lists(st.tuples(st.booleans(), st.integers(1, 5)), min_size=4, max_size=4)


def scores(given, tasks=TASKS, **options):
    trials = [Trial(task, right, 10, False, rating) for task, (right, rating) in zip(tasks, given, strict=False)]
    found = {column.name: formula(trials) for column, formula in PredictionScore(**options).formulas(tasks)}
    assert list(found) == COLUMNS
    return list(found.values())


def test_a_case_worked_by_hand():
    before = [(True, 1), (False, 5), (False, 2), (True, 3)]  # 0.2 - 1 - 0.4 + 0.6 = -0.6
    after = [(True, 5), (True, 4), (False, 1), (True, 2)]  # 1 + 0.8 - 0.2 + 0.4 = 2
    assert scores(before + after) == [2.6, 2, 3, 2.2]


def test_the_extremes_are_the_codebooks():
    columns = [column for column, _ in PredictionScore().formulas(TASKS)]
    assert scores([(False, 5)] * 4 + [(True, 5)] * 4) == [column.maximum for column in columns] == [8, 8, 4, 4]
    assert scores([(True, 5)] * 4 + [(False, 5)] * 4) == [column.minimum for column in columns] == [-8, -8, 0, 0]


@given(answers, answers)
def test_equal_scores_are_exactly_equal(before, after):
    fifths = sum(c if right else -c for right, c in after) - sum(c if right else -c for right, c in before)
    assert scores(before + after)[0] == fifths / 5


def test_someone_who_stopped_early_has_no_scores():
    assert scores([(True, 5)] * 7) == [None] * 4


def test_a_missing_confidence_loses_only_the_scores_that_need_it():
    assert scores([(False, None)] + [(True, 5)] * 7) == [None, 2, 4, 4]


def test_other_tasks_do_not_count():
    tasks = [Task("warm", "warm", task_group="practice"), *TASKS]
    assert scores([(True, None)] + [(True, 5)] * 8, tasks) == [0, 0, 4, 4]


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        (TASKS, {"after": "later"}, "no task has the task_group 'later'. The study's task groups: after, before"),
        (TASKS, {"after": "before"}, "must be two task groups"),
        (TASKS[:7], {}, "'before' has 4 tasks and 'after' has 3"),
        ([*TASKS[:7], Task("last", "last", task_group="after")], {}, "the task last needs `confidence: 5`"),
    ],
)
def test_a_study_that_does_not_fit_is_told_why(tasks, options, message):
    with pytest.raises(InputError, match=message):
        scores([], tasks, **options)

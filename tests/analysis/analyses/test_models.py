"""Models against R's own functions, called as a statistician would call them and not through the bundle's script."""

from dataclasses import replace

import numpy as np
import pytest

from tests.analysis.made_up import TIMES, ask_r, needs_r, plain, result_of, study

CROSSED = {"predictors": ["group", "level"], "interactions": [["group", "level"]], "random": ["participant", "item"]}
R = """
suppressMessages(library(lme4))
tight <- list(optimizer = 'bobyqa', optCtrl = list(rhoend = 1e-9))
mixed <- function(name, fit) say(name, c(coef(summary(fit))[, 1:2], as.data.frame(VarCorr(fit))$sdcor, logLik(fit)))
mixed('logistic', glmer(correct ~ group * level + (1 | participant) + (1 | item), trials, binomial,
                        control = do.call(glmerControl, c(tight, tolPwrss = 1e-12))))
mixed('linear', lmer(log(seconds) ~ group * level + (1 | participant) + (1 | item), trials,
                     control = do.call(lmerControl, tight)))
fit <- MASS::polr(factor(item1) ~ group * t0 + t2, people, Hess = TRUE, control = list(reltol = 1e-14))
say('ordinal', c(coef(summary(fit))[c(1:4), 1:2], fit$zeta, AIC(fit)))
fit <- step(lm(speed ~ group * device + t0 + t2 + t3, people[!is.na(people$speed), ]), list(lower = ~group), trace = 0)
say('aic', c(AIC(fit), sort(coef(summary(fit))[, 4])))
long <- reshape(people[complete.cases(people[paste0('t', 0:2)]), ], list(paste0('t', 0:2)), 'y', direction = 'long')
say('repeated', summary(aov(y ~ factor(time) + Error(participant), long))[[2]][[1]][1, 4:5])
say('friedman', friedman.test(y ~ time | participant, long)[c('statistic', 'p.value')])
"""


@pytest.fixture(scope="module")
def r(tmp_path_factory):
    frames = study().frames
    return ask_r(tmp_path_factory.mktemp("r"), R, people=frames["participants"], trials=frames["trials"])


def estimates_and_errors(numbers):
    return [test[key] for key in ("estimate", "se") for test in numbers["coefficients"].values()]


def changed(table, **columns):
    return replace(study(), frames={**study().frames, table: study().frames[table].assign(**columns)})


@needs_r
@pytest.mark.parametrize(("name", "entry"), [("logistic", {"mixed": "correct"}), ("linear", {"mixed": "seconds"})])
def test_crossed_models_agree_with_lme4(r, name, entry):
    result = result_of(entry | CROSSED | {"log": name == "linear"})
    found = result.numbers
    sds = [found["sd"]["participant"], found["sd"]["item"], *filter(None, [found.get("residual_sd")])]
    assert [*estimates_and_errors(found), *sds, found["log_likelihood"]] == pytest.approx(r[name], rel=1e-3)
    assert result.warnings == []


@needs_r
def test_ordinal_regression_agrees_with_polr(r):
    terms = {"predictors": ["group", "t0"], "covariates": ["t2"], "interactions": [["group", "t0"]]}
    found = result_of({"regress": "item1", "model": "ordinal", **terms}).numbers
    assert [*estimates_and_errors(found), *found["thresholds"], found["aic"]] == pytest.approx(r["ordinal"], rel=1e-4)


@needs_r
def test_aic_chooses_as_step_does_and_makes_the_result_exploratory(r):
    terms = {"predictors": "group", "covariates": ["device", "t0", "t2", "t3"], "interactions": [["group", "device"]]}
    result = result_of({"regress": "speed", "select": "aic", **terms})
    p_values = sorted(test["p"] for test in result.numbers["coefficients"].values())
    assert [result.numbers["aic"], *p_values] == pytest.approx(r["aic"])
    assert result.numbers["dropped"]
    assert result.exploratory
    assert "its p values are exploratory" in plain(result.sentences[1])


@needs_r
def test_repeated_measures_agree_with_aov_and_friedman(r):
    effect = result_of({"anova": TIMES[:3], "sphericity": "assumed"}).numbers["effects"]["measure"]
    ranks = result_of({"paired": TIMES[:3]}).numbers["omnibus"]
    assert [effect["f"], effect["p"], ranks["chi_square"], ranks["p"]] == pytest.approx(r["repeated"] + r["friedman"])


@pytest.mark.parametrize(
    "entry", [{"regress": "passed", "model": "logistic"}, {"regress": "item1", "model": "ordinal"}]
)
def test_a_separated_regression_warns_and_gives_no_p(entry):
    people = study().frames["participants"]
    outcome = people[entry["regress"]]
    topped = changed("participants", **{outcome.name: outcome.where(people["group"] == "control", outcome.max())})
    result = result_of(entry, topped)
    assert "separation" in result.warnings[0]
    assert (result.numbers["coefficients"], list(result.sentences)) == ({}, [])


def test_a_separated_mixed_model_warns_and_tests_only_what_is_finite():
    trials = study().frames["trials"]
    perfect = changed("trials", correct=trials["correct"].where(trials["group"] == "control", 1.0))
    result = result_of({"mixed": "correct", **CROSSED, "interactions": []}, perfect)
    assert "separation" in result.warnings[0]
    assert [name for name, test in result.numbers["coefficients"].items() if test["p"] is None] == ["group=treatment"]


@pytest.mark.parametrize("outcome", ["correct", "seconds"])
def test_a_singular_model_warns(outcome):
    # Everyone alternates, so people differ less than chance would have them.
    alternating = changed("trials", **{outcome: np.arange(len(study().frames["trials"])) % 2.0})
    result = result_of({"mixed": outcome, **CROSSED}, alternating)
    assert result.numbers["sd"]["participant"] == 0
    assert "singular" in result.warnings[0]

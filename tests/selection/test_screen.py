import numpy as np
import pytest

from lawsmith.expression.model import Model
from lawsmith.expression.parse import parse
from lawsmith.expression.terms import bare, varying
from lawsmith.expression.text import to_text
from lawsmith.fit.constants import fit
from lawsmith.fit.likelihood import NORMAL
from lawsmith.limits import Limits
from lawsmith.parameters import Parameters
from lawsmith.score.length import Scoring
from lawsmith.selection.candidates import Shortlist
from lawsmith.selection.choice import choose
from lawsmith.selection.screen import Screen
from lawsmith.split.holdout import split
from lawsmith.split.rows import Rows
from lawsmith.table.coordinates import Coordinates

NAMES = ["x0", "x1", "x2", "x3"]
SCORING = Scoring(NORMAL, Limits(), Coordinates.of(None, np.tile([1.0, 5.0], (4, 1))), 4)


def table(law, noise=0.2, rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (rows, 4))
    return split(Rows(X, law(*X.T) + noise * rng.normal(size=rows)), rows, 1 / 3, None, seed)


def screen(parts, **options):
    return Screen.of(Parameters(**options), SCORING, parts, parts.rows, 0)


def proposed(text, parts):
    return fit(parse(text, NAMES).expression.unnamed(), parts.search).expression


def formulas(expression):
    return sorted(to_text(bare(term), NAMES, 1) for term in varying(expression))


def product(a, b, *_):
    return a * b


@pytest.mark.parametrize("text", ["a*x0*x1 + b*x2 + c*x3^2", "a*x0*x1*x2^0.01", "a*x0*x1*exp(0.01*x3)"])
def test_idle_terms_and_columns_are_pruned(text):
    parts = table(product)
    screened = screen(parts).run(proposed(text, parts))
    assert formulas(screened.expression) == ["x0*x1"]
    assert [verdict.kept for verdict in screened.verdicts][:2] == [True, False]


def test_without_the_input_test_an_idle_column_stays():
    parts = table(product)
    assert screen(parts, input_test=False).run(proposed("a*x0*x1*x2^0.01", parts)).expression.columns() == [
        0,
        1,
        2,
    ]


def test_one_of_two_near_copies_survives():
    parts = table(lambda a, *_: a, noise=1)
    assert len(varying(screen(parts).run(proposed("a*x0 + b*x0^(21/20) + c", parts)).expression)) == 1


def test_a_weak_term_that_is_nearly_collinear_with_a_strong_one_passes():
    parts = table(lambda a, *_: 100 * a + 0.1 * a**2)
    assert formulas(screen(parts).run(proposed("a*x0 + b*x0^2", parts)).expression) == ["x0", "x0^2"]


def test_a_term_that_stands_in_for_the_mean_fails():
    parts = table(lambda *_: 10.0)
    assert not varying(screen(parts).run(proposed("a*x0^(1/100)", parts)).expression)


def test_the_marginal_test_passes_what_the_conditional_one_does_not():
    parts = table(product)
    expression = parse("x0*x1 + x0/100", NAMES).expression.unnamed()
    marginal = screen(parts, certify_test="marginal")
    assert formulas(marginal.once(expression, parts.selection).expression) == ["x0", "x0*x1"]
    assert formulas(screen(parts).once(expression, parts.selection).expression) == ["x0*x1"]


def test_the_level_holds_for_an_equation_fitted_to_noise():
    passed = []
    for seed in range(100):
        parts = table(lambda *_: 0.0, rows=90, seed=seed)
        passed.append(
            bool(varying(screen(parts).run(proposed("a*x0 + b*x1*x2 + c*x3 + d", parts)).expression))
        )
    assert np.mean(passed) <= 0.1


def test_a_tolerance_drops_a_real_but_small_term():
    parts = table(lambda a, b, c, _: a * b + 0.1 * c)
    expression = proposed("a*x0*x1 + b*x2", parts)
    assert formulas(screen(parts).run(expression).expression) == ["x0*x1", "x2"]
    assert formulas(screen(parts, parsimony_tol=0.01).run(expression).expression) == ["x0*x1"]


def test_the_choice_is_the_shortest_description_and_not_the_favourite():
    parts = table(product)
    texts = ["a*x0*x1^1.1 + b*x0", "a*x0 + b*x1 + c", "a*x0*x1", "a*x0*log(x1 - 3)"]
    models = [Model(proposed(text, parts)) for text in texts]
    shortlist = Shortlist.of(models, parts.rows, SCORING, 0.1, intercept=True)
    choice = choose(shortlist, parts.rows, screen(parts))
    assert formulas(choice.chosen.proposed) == ["x0*x1"]
    assert len(shortlist.candidates) == 3

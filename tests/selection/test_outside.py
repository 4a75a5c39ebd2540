import numpy as np
import pandas as pd
import pytest
import sympy

from lawsmith import screen_equation

rng = np.random.default_rng(0)
X = rng.uniform(1, 5, (400, 4))
Y = X[:, 0] * X[:, 1] - 2 * X[:, 2] + rng.normal(0, 0.5, 400)


def test_a_rider_is_removed_although_it_correlates():
    result = screen_equation("x0*x1 - 2*x2 + 0.3*x0*x3 + 7", X, Y)
    assert result.kept_terms == ("x0*x1", "-2*x2")
    assert (result.marginal, result.removed) == ((0, 1, 2), (2,))
    assert screen_equation("x0*x3", X, Y, certify_test="marginal", input_test=False).kept == (0,)


def test_a_needless_column_is_named():
    result = screen_equation("x0*x1*x3^0.1 + x2", X, Y)
    assert result.kept_terms == ("x2",)
    assert dict(zip(result.input_pairs, result.input_rejected, strict=True))[0, "x3"] is np.False_
    assert "no evidence for x3" in result.summary()


def test_text_sympy_lists_and_names_agree():
    a, b, c = sympy.symbols("a b c")
    frame = pd.DataFrame(X, columns=list("abcd"))
    text = screen_equation("a*b + c", X, Y, feature_names=list("abcd"))
    assert set(screen_equation(a * b + c, frame, Y).kept_terms) == set(text.kept_terms) == {"a*b", "c"}
    assert screen_equation(["a*b - 2*c", "d"], frame, Y).terms == ("a*b - 2*c", "d")


def test_undefined_and_constant_terms_are_untestable():
    result = screen_equation(["log(x0 - 3)", "sign(x0)", "x2"], X, Y)
    assert (result.untestable, result.kept) == ((0, 1), (2,))
    assert np.isnan(result.p_values[:2]).all()
    assert screen_equation("log(x0 - 3)", X, Y).kept == ()


def test_rows_with_a_gap_in_a_column_that_is_read_are_left_out():
    gappy = X.copy()
    gappy[:10, 2], gappy[:100, 3] = np.nan, np.nan
    result = screen_equation("x0*x1 + x2", gappy, Y)
    assert (result.n_rows, result.kept) == (390, (0, 1))


@pytest.mark.parametrize("repeats", [1, 3])
def test_an_unrelated_target_rarely_keeps_a_term(repeats):
    kept = 0
    for seed in range(100):
        y = np.repeat(np.random.default_rng(seed).normal(size=60), repeats)
        kept += bool(screen_equation("x0*x1 + x2", np.repeat(X[:60], repeats, axis=0), y).kept)
    assert kept <= 10


@pytest.mark.parametrize(("equation", "message"), [("x0*speed", "speed"), ("3.5", "no term that reads")])
def test_unusable_equations_are_named(equation, message):
    with pytest.raises(ValueError, match=message):
        screen_equation(equation, X, Y)

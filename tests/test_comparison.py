import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from lawsmith import BeamFeatRegressor, FormulaRegressor, compare

X = pd.DataFrame({"conc": np.repeat([0.1, 0.2, 0.5, 1, 2, 4, 8], 3)})
Y = 20 * X.conc / (1.3 + X.conc) + np.random.default_rng(0).normal(0, 0.3, 21)


def test_the_true_form_leads_and_a_wrong_one_lacks_fit():
    names = ["straight line", "Hill", "Michaelis-Menten"]
    found = compare({name: FormulaRegressor(name, noise="additive").fit(X, Y) for name in names}, X, Y)
    assert found.constants.to_dict() == {"Michaelis-Menten": 2, "Hill": 3, "straight line": 2}
    assert list(found.index) == names[::-1]
    assert (found.score.iloc[0], found.weight.sum()) == (0, pytest.approx(1))
    line, means = (smf.ols(f"y ~ {terms}", X.assign(y=Y)).fit() for terms in ("conc", "C(conc)"))
    assert found.lack_of_fit["straight line"] == pytest.approx(anova_lm(line, means)["Pr(>F)"][1])
    assert found.rmse["straight line"] == pytest.approx(np.sqrt(line.ssr / 21))


def test_searched_models_and_specimens_take_part():
    table, y = X.assign(run=np.tile(["a", "b", "c"], 7)), Y * np.tile([1, 1.5, 2], 7)
    models = [FormulaRegressor("Michaelis-Menten").fit(table, y), BeamFeatRegressor(by="run").fit(table, y)]
    assert compare(models, table, y).weight[1] > 0.99


def test_a_formula_in_remote_years_is_scored_like_its_shifted_twin():
    years = pd.DataFrame({"year": np.arange(1990, 2011.0)})
    y = np.exp(0.12 * (years.year - 1990)) + (Y - 20 * X.conc / (1.3 + X.conc))
    twins = [FormulaRegressor(f"a*exp(k*{year})").fit(years, y) for year in ("year", "(year - 1990)")]
    assert compare(twins, years, y).score.max() < 1


def test_only_fitted_regressors_are_compared():
    with pytest.raises(TypeError, match="fitted FormulaRegressors"):
        compare(["a*conc"], X, Y)

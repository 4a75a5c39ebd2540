"""Regression and model selection for designed experiments."""

from lawsmith.doe.base import MultiRegressionMixin, RegressionMixin
from lawsmith.doe.factors import Factor
from lawsmith.doe.heredity import sample_model_dep_mcmc, sample_model_dep_onebyone, sample_model_dep_random
from lawsmith.doe.model import model2Y2X, order_dependencies, partial_rsm_names
from lawsmith.doe.regressors import PValueDropRegressor, SimpleRegressor
from lawsmith.doe.sams import SamsRegressor

__all__ = [
    "Factor",
    "MultiRegressionMixin",
    "PValueDropRegressor",
    "RegressionMixin",
    "SamsRegressor",
    "SimpleRegressor",
    "model2Y2X",
    "order_dependencies",
    "partial_rsm_names",
    "sample_model_dep_mcmc",
    "sample_model_dep_onebyone",
    "sample_model_dep_random",
]

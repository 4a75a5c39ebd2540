"""Simulated annealing model selection (Wolters and Bingham, 2012)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from lawsmith import _core
from lawsmith._runtime import RandomState, seed_from, thread_count
from lawsmith.doe import effects as candidate_effects
from lawsmith.doe.base import MultiRegressionMixin
from lawsmith.doe.entropy import Chance, entropy
from lawsmith.doe.factors import Factor
from lawsmith.doe.gram import Gram, prepare
from lawsmith.doe.heredity import MAX_MODELS, MAX_SIZE, Space, check_count, parents_of, space_of
from lawsmith.doe.model import richest_orders
from lawsmith.doe.posterior import Posterior, Search
from lawsmith.doe.raster import Settings, default_size, find_clusters, simulate
from lawsmith.doe.symbolic import fitted_copy, formula_factors, formula_table
from lawsmith.progress import Progress

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The models that the posterior ranking lists.
LISTED = 20
# The most submodels of one size that are asked of the second stage.
MAX_SUBMODELS = 1_000


class SamsRegressor(MultiRegressionMixin):
    """Finds the active effects when the candidates outnumber the runs.

    It simulates overfitted models that fit well, finds the submodels that they share, and ranks models
    by posterior probability or by entropy. The default candidates are the main effects, their
    interactions, and the squares of factors with three settings or more. See `RegressionMixin` for the
    first three parameters.

    Parameters
    ----------
    dependencies
        Entry [i, j] says that column i has column j as a parent. By default it follows from the model.
    mode
        Heredity: an effect needs one parent ("weak"), all its parents ("strong") or none (None).
    forced_model
        Columns, or names of effects, that every model holds. The intercept always is.
    candidates
        A `BeamFeatTransformer`, whose formulas are then the candidates in place of `factors` and `Y2X`.
    ranking
        "posterior" or "entropy". "auto" is entropy if `entropy_model_order` or `entropy_sampler` is given.
    model_size
        Effects in a simulated model, the forced ones included. If given, no ranked model is larger.
    nb_models
        Models to simulate, or "all". A space with fewer gives all that it has.
    skipn
        The count or share of the worst of those to leave out. "auto" cuts at the elbow of their fit.
    est_ratios
        Each random effect's variance over the residual variance. By default they are estimated.
    allow_duplicate_sample
        Whether a model counts again each time that the simulation returns to it.
    ncluster, max_cluster
        Clusters of simulated models, whose submodels are found apart. "auto" tries up to `max_cluster`.
    topn_bnb, nterms_bnb
        How many submodels to keep of each size, and the largest size or a list of sizes, which count the
        free effects. By default a submodel has two fewer than a simulated model, or less.
    entropy_sampler, entropy_sampling_N
        Estimate chance frequencies from so many draws of this sampler. By default they are counted.
    entropy_model_order
        Each factor's order, as for `partial_rsm_names`. It sets the candidates if there is no `Y2X`.
    random_state, n_jobs
        The seed and the threads. Results do not depend on `n_jobs`.

    Attributes
    ----------
    probabilities_, entropies_, frequencies_
        For each of `models_`: its posterior probability, its entropy, and its share of the raster.
    exact_entropy_
        Whether the chance frequencies were counted rather than sampled.
    raster_
        The good simulated models.
    ratios_
        The variance ratios of the simulation.

    Examples
    --------
    >>> from itertools import product
    >>> runs = pd.DataFrame(product([-1, 1], repeat=4), columns=list("ABCD"))
    >>> y = 10 + 3 * runs.A - 2 * runs.A * runs.C + np.random.default_rng(0).normal(size=16)
    >>> SamsRegressor().fit(runs, y).active_effects_
    ('A', 'A:C')
    """

    def __init__(
        self,
        factors: Sequence[Factor] = (),
        Y2X: candidate_effects.Y2X | None = None,
        random_effects: Sequence[str] = (),
        dependencies: Any = None,
        mode: str | None = "weak",
        forced_model: Iterable[int | str] | None = None,
        *,
        candidates: Any = None,
        ranking: str = "auto",
        model_size: int | None = None,
        nb_models: int | str = 10_000,
        skipn: int | float | str = "auto",
        est_ratios: Sequence[float] | None = None,
        allow_duplicate_sample: bool = False,
        ncluster: int | str | None = None,
        max_cluster: int = 8,
        topn_bnb: int = 4,
        nterms_bnb: int | Iterable[int] | None = None,
        entropy_sampler: Callable[..., Any] | None = None,
        entropy_sampling_N: int = 10_000,
        entropy_model_order: Mapping[str, str] | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(factors, Y2X, random_effects)
        self.dependencies = dependencies
        self.mode = mode
        self.forced_model = forced_model
        self.candidates = candidates
        self.ranking = ranking
        self.model_size = model_size
        self.nb_models = nb_models
        self.skipn = skipn
        self.est_ratios = est_ratios
        self.allow_duplicate_sample = allow_duplicate_sample
        self.ncluster = ncluster
        self.max_cluster = max_cluster
        self.topn_bnb = topn_bnb
        self.nterms_bnb = nterms_bnb
        self.entropy_sampler = entropy_sampler
        self.entropy_sampling_N = entropy_sampling_N
        self.entropy_model_order = entropy_model_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _regr_params(self, X: pd.DataFrame, y: pd.Series) -> None:
        self.transformer_ = None
        if self.candidates is None:
            return super()._regr_params(X, y)
        if self._declared_factors() or self.Y2X is not None:
            raise ValueError("candidates takes the place of factors and Y2X. Pass one or the other.")
        self._re, self._Y2X = self._declared_groups(), None
        self.transformer_ = fitted_copy(self.candidates, X, y, self._re)
        self._factors = formula_factors(self._settings(X), self._re)

    def _settings(self, X: pd.DataFrame) -> pd.DataFrame:
        return X if self.transformer_ is None else formula_table(self.transformer_, X, self._re)

    def _compute_derived(self) -> None:
        super()._compute_derived()
        if self.ranking not in ("auto", "posterior", "entropy"):
            raise ValueError(f"ranking must be 'auto', 'posterior' or 'entropy', not {self.ranking!r}.")
        implied = self.ranking == "auto" and (self.entropy_model_order or self.entropy_sampler)
        self.metric_name_ = "entropy" if self.ranking == "entropy" or implied else "probability"
        names = {factor.name for factor in self._factors}
        if self.entropy_model_order and (odd := names.symmetric_difference(self.entropy_model_order)):
            raise ValueError(f"entropy_model_order must name the factors and nothing else: see {min(odd)!r}.")

    def _default_orders(self, Y: np.ndarray) -> list[str]:
        if self.entropy_model_order:
            return [self.entropy_model_order[factor.name] for factor in self._factors]
        return richest_orders(self._factors, Y) if self.transformer_ is None else super()._default_orders(Y)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        space = space_of(parents_of(self.effects_, self.dependencies), self._forced_effects(), self.mode)
        if not space.free:
            raise ValueError("Every effect is forced, so there is nothing to select. Use SimpleRegressor.")
        experiment = prepare(X, y, self.Zs_, self.effects_, space)
        size, samples = self._given_size(space, len(y)), self._count("entropy_sampling_N")
        wanted = MAX_MODELS if self.nb_models == "all" else self._count("nb_models")
        seed, threads = seed_from(self.random_state), thread_count(self.n_jobs)
        search, posterior = Search(space, size, threads), None

        with Progress():
            if self._re and self.est_ratios is None:
                posterior = search.integrated(experiment, self.Zs_)
                fit = self.fit_fn_(X, y, self.effects_.columns_of(space.effects(posterior.best(1)[0])))
                self.ratios_ = np.nan_to_num(fit.vcomp / fit.scale)
            else:
                self.ratios_ = self._given_ratios()
            gram = experiment.gram(self.ratios_)
            expected = None
            # With runs to spare, the data say how many effects are active better than the runs do.
            if gram.freedom > 2 * len(gram.response):
                posterior = posterior or search.given(gram, [])
                expected = len(posterior.best(1)[0])
            size = size or default_size(gram, expected)
            self._simulate(
                space, gram, Settings(size, wanted, bool(self.allow_duplicate_sample), seed, threads)
            )
            submodels, frequencies = self._reduce(space, gram)
            chance = Chance(space, size, self.entropy_sampler, samples, seed)
            self._select(chance, posterior or search.given(gram, submodels), submodels, frequencies)

    def _simulate(self, space: Space, gram: Gram, settings: Settings) -> None:
        if self.nb_models == "all" and not _core.doe_is_within(space, settings.size, MAX_MODELS):
            raise ValueError(f"nb_models='all' is limited to {MAX_MODELS:,} models. Give a number instead.")
        names = [self.effects_.names[effect] for effect in space.free]
        self.raster_ = simulate(space, gram, settings, names, self.skipn)
        if self.ncluster is not None:
            clusters = find_clusters(self.raster_, self.ncluster, self.max_cluster, settings.seed)
            self.raster_ = replace(self.raster_, clusters=clusters)

    def _reduce(self, space: Space, gram: Gram) -> tuple[list[list[int]], np.ndarray]:
        """The most frequent submodels that are not saturated, and their frequencies within their clusters."""
        top, width = check_count("topn_bnb", self.topn_bnb, 1, MAX_SUBMODELS), self.raster_.effects.shape[1]
        # Where the candidates are few, the true model may be as large as a simulated one.
        sizes: Any = width - 2 if len(space.free) > 2 * width else width
        sizes = max(1, sizes) if self.nterms_bnb is None else self.nterms_bnb
        if isinstance(sizes, Integral):
            sizes = range(1, check_count("nterms_bnb", sizes, 1, width) + 1)
        sizes = [check_count("Each size in nterms_bnb", size, 1, width) for size in sizes] or [1]
        found: dict[tuple[int, ...], float] = {}
        for label in range(self.raster_.clusters.max() + 1):
            rows = self.raster_.cluster(label).effects
            for submodel, count in _core.doe_submodels(space, rows, sizes, top):
                if sum(gram.starts[effect + 1] - gram.starts[effect] for effect in submodel) < gram.freedom:
                    found[tuple(submodel)] = max(count / len(rows), found.get(tuple(submodel), 0))
        found = found or {(): 1.0}
        return [list(submodel) for submodel in found], np.array(list(found.values()))

    def _select(
        self, chance: Chance, posterior: Posterior, models: list[list[int]], seen: np.ndarray
    ) -> None:
        by_entropy, space = self.metric_name_ == "entropy", chance.space
        if not by_entropy:
            models = posterior.best(LISTED)
            seen = self.raster_.frequencies(models)
        expected, self.exact_entropy_ = chance.frequencies(models)
        # A submodel that is rarer than chance is surprising too, but is no finding.
        entropies = entropy(np.maximum(seen, expected), expected)
        order = np.argsort(-entropies.round(12), kind="stable") if by_entropy else np.arange(len(models))
        self.models_ = [self.effects_.columns_of(space.effects(models[index])) for index in order]
        self.entropies_, self.frequencies_ = entropies[order], seen[order]
        self.probabilities_ = posterior.probabilities_of(models)[order]
        self.selection_metrics_ = self.entropies_ if by_entropy else self.probabilities_
        self._inclusion = np.ones(len(self.effects_.names))
        self._inclusion[space.free] = posterior.effect_probabilities()

    def _count(self, name: str) -> int:
        return check_count(name, getattr(self, name), 1, MAX_MODELS)

    def _forced_effects(self) -> list[int]:
        effects = self.effects_
        forced = [effects.owners[effects.intercept]]
        for term in () if self.forced_model is None else self.forced_model:
            if not isinstance(term, str):
                forced.append(
                    effects.owners[check_count("A column of forced_model", term, 0, len(effects.owners) - 1)]
                )
            elif term in effects.names:
                forced.append(effects.names.index(term))
            else:
                raise ValueError(
                    f"forced_model names {term!r}, which is not among the effects {effects.names[:20]}."
                )
        return forced

    def _given_size(self, space: Space, runs: int) -> int | None:
        """The free effects of a simulated model, if the user chose its size."""
        if self.model_size is None:
            return None
        forced = len(space.forced)
        most = min(runs - 1, forced + min(len(space.free), MAX_SIZE))
        return check_count("model_size", self.model_size, forced + 1, most) - forced

    def _given_ratios(self) -> np.ndarray:
        ratios = np.array(() if self.est_ratios is None else self.est_ratios, dtype=float).ravel()
        if len(ratios) != len(self._re) or not ((ratios >= 0) & (ratios <= 1e10)).all():
            raise ValueError(
                f"est_ratios needs a number from 0 to 1e10 for each of the random effects {self._re}."
            )
        return ratios

    @property
    def effect_probabilities_(self) -> pd.Series:
        """Each candidate effect's posterior probability of being active, the highest first."""
        check_is_fitted(self)
        intercept = self.effects_.owners[self.effects_.intercept]
        rows = [e for e in np.argsort(-self._inclusion.round(9), kind="stable") if e != intercept]
        return pd.Series(self._inclusion[rows], [self.effects_.names[e] for e in rows], name="probability")

    def ranked_models(self) -> pd.DataFrame:
        """A row for each model, by rank: its effects, probability, entropy and frequency in the raster."""
        extra = {
            "probability": self.probabilities_,
            "entropy": self.entropies_,
            "frequency": self.frequencies_,
        }
        return super().ranked_models().assign(**extra)

    def plot_selection(self, ntop: int = 5, *, ax: Axes | None = None) -> Axes:
        """The raster: a row for each good model, and a column for each effect, coloured by its coefficient.

        Where the effects are too many to show, those of the `ntop` best models are among the shown.
        """
        from lawsmith.doe import plots

        check_is_fitted(self)
        named = [name for model in self.models_[:ntop] for name in self.effects_.names_of(model)]
        return plots.raster(self.raster_, named, ax)

    def plot_effects(self, ntop: int = 15, *, ax: Axes | None = None) -> Axes:
        """The probability that each of the `ntop` most probable effects is active: orange if in the model."""
        from lawsmith.doe import plots

        best = self.effect_probabilities_.head(ntop)
        chosen = best.index.isin(self.active_effects_)
        ax = plots.bars(list(best.index), best.to_numpy(), chosen, "probability of being active", ax)
        ax.set_xlim(0, 1.1)
        return ax

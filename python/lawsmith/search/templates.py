"""Fill the holes of a template such as `a*exp(-E/T)*f(p, c)`, and keep the rest.

Each hole is searched in turn on its working response: the value that would make the whole fit each row, to
first order. Every filling that the search proposes is then fitted with the rest, and scored.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression import algebra
from lawsmith.expression.model import Family, Model
from lawsmith.expression.numeric import evaluate, jacobian, tidy
from lawsmith.expression.parse import Functions, parse
from lawsmith.expression.terms import constant, intercept, shape, varying
from lawsmith.expression.tree import ONE, Call, Constant, Factor, Sum, Term
from lawsmith.limits import Limits
from lawsmith.score.length import Scoring
from lawsmith.search.given import Given, misspelling, read_written
from lawsmith.split.rows import Rows, sample

# Passes over the holes, and the fillings of a hole that are fitted in each.
ROUNDS = 4
FILLINGS = 10
# Fillings are found and ranked on this many rows.
ROWS = 2000
# A change that the template's own constants reproduce to within this share belongs to them.
REDUNDANT = 1e-6
# A first filling is quadratic in up to this many columns.
QUADRATIC_COLUMNS = 4

#: From the rows of a hole's own columns, and their positions in the table, to equations over them.
Search = Callable[[Rows, list[int]], list[Sum]]


class Filling(NamedTuple):
    """The template, in which hole `h` is the column `width + h`, and an expression for each hole."""

    skeleton: Sum
    holes: tuple[Sum, ...]

    def with_hole(self, index: int, hole: Sum) -> Filling:
        return self._replace(holes=(*self.holes[:index], hole, *self.holes[index + 1 :]))


class Template(NamedTuple):
    written: Any
    names: Sequence[str]
    functions: Functions
    skeleton: Model
    #: By its name, each hole's columns, and how often it stands in the template.
    holes: dict[str, list[int]]
    uses: Counter[str]

    @classmethod
    def read(cls, written: Any, names: Sequence[str], functions: Functions) -> Template:
        holes, uses = dict[str, list[int]](), Counter[str]()

        def hole(name: str, arguments: list[Sum]) -> Sum:
            columns = [j for one in arguments for j in one.columns() if one == algebra.column(j)]
            if len(columns) != len(arguments) or max(columns) >= len(names):
                raise ValueError(
                    f"the arguments of the hole {name!r} must be columns, as in {name}({names[0]})"
                )
            if holes.setdefault(name, sorted(set(columns))) != sorted(set(columns)):
                raise ValueError(
                    f"the hole {name!r} has two lists of columns; give each hole a name of its own"
                )
            uses[name] += 1
            return algebra.column(len(names) + list(holes).index(name))

        skeleton = read_written(written, names, functions, exact=True, hole=hole)
        if not holes:
            raise ValueError(
                f"The template has no hole such as f({names[0]}). FormulaRegressor fits it as it is."
            )
        if question := misspelling(skeleton, names):
            raise ValueError(f"{question} If it is a constant, rename it.")
        return cls(written, names, functions, skeleton, holes, uses)

    @property
    def given_columns(self) -> frozenset[int]:
        """The columns that only the fixed part reads."""
        own = {j for j in self.skeleton.expression.columns() if j < len(self.names)}
        return frozenset(own.difference(*self.holes.values()))

    def fill(self, rows: Rows, scoring: Scoring, search: Search, prior: float) -> tuple[list[Model], Model]:
        """Filled templates, the shortest description first; and the one whose holes are constants."""
        filler = _Filler(self, rows.take(sample(len(rows.y), ROWS, 0)), scoring, prior)
        starts = [filler.scored(one, search_all=True) for one in filler.starts()]
        if starts[0] is None:
            raise ValueError(
                f"The template {str(self.written)!r} is undefined on some rows, whatever its constants."
            )
        found = {shape(one.model.expression): one for one in starts if one}
        # The closest fit biases the template's own constants least.
        best = min(found.values(), key=lambda one: one.misfit)
        for _ in range(ROUNDS):
            before = best
            for index, columns in enumerate(self.holes.values()):
                proposed = search(filler.working(best.filling, index, columns), columns)[:FILLINGS]
                holes = [one.map(column=columns.__getitem__) for one in proposed]
                tried = [one for hole in holes if (one := filler.scored(best.filling.with_hole(index, hole)))]
                found |= {shape(one.model.expression): one for one in reversed(tried)}
                best = min([*tried, best], key=lambda one: one.length)
            if best.length > before.length - 1:
                break
        return [one.model for one in sorted(found.values(), key=lambda one: one.length)], starts[0].model


class _Scored(NamedTuple):
    filling: Filling
    model: Model
    length: float
    misfit: float


class _Filler(NamedTuple):
    template: Template
    rows: Rows
    scoring: Scoring
    prior: float

    def starts(self) -> Iterator[Filling]:
        """Every hole as a constant, a product of powers, a plane and a quadratic."""
        X = self.rows.X

        def powers(columns: list[int]) -> Sum:
            factors = (Factor(j, Constant(0.5, True)) for j in columns if X[:, j].min() > 0)
            return Sum((Term(Constant(1.0, True), tuple(factors)),))

        def polynomial(columns: list[int], degree: int) -> Sum:
            degree = degree if len(columns) <= QUADRATIC_COLUMNS else min(degree, 1)
            products = (one for n in range(degree + 1) for one in combinations_with_replacement(columns, n))
            sizes = np.abs(X).max(axis=0) + np.finfo(float).tiny
            terms = (
                Term(Constant(0.1 ** len(one) / sizes[list(one)].prod(), True), tuple(map(Factor, one)))
                for one in products
            )
            return tidy(Sum(tuple(terms)))

        every = self.template.holes.values()
        skeleton = self.template.skeleton.expression
        yield Filling(skeleton, tuple(constant(1.0) for _ in every))
        yield Filling(skeleton, tuple(map(powers, every)))
        yield from (Filling(skeleton, tuple(polynomial(one, degree) for one in every)) for degree in (1, 2))

    def scored(self, filling: Filling, *, search_all: bool = False) -> _Scored | None:
        """With all constants fitted together, and without those that the template's own make redundant."""
        fitted = self._fitted(filling, "none" if search_all else "all")
        if fitted is not None and (plain := self._without_redundancy(fitted)) != fitted:
            fitted = self._fitted(plain, "holes")
        if fitted is None:
            return None
        model = self._model(fitted)
        (score,) = self.scoring.independent([model], self.rows)
        return _Scored(fitted, model, score.length, score.misfit if math.isfinite(score.length) else math.inf)

    def working(self, filling: Filling, index: int, columns: list[int]) -> Rows:
        """The hole's columns, with its working response and that response's precision."""
        hole, values, slope = self._slope(filling, index)
        noise = self.scoring.likelihood.noise(self.rows, values)
        weights = np.nan_to_num(noise.weights * slope**2)
        used = weights > 1e-12 * np.quantile(weights, 0.9)
        response = hole[used] + (noise.working(self.rows).y - values)[used] / slope[used]
        return Rows(self.rows.X[used][:, columns], response, weights[used] / weights[used].mean())

    def _table(self, filling: Filling) -> np.ndarray:
        return np.column_stack([self.rows.X, *(evaluate(hole, self.rows.X) for hole in filling.holes)])

    def _slope(self, filling: Filling, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The hole's values, the template's, and the slope of these in those."""
        table, column = self._table(filling), self.rows.X.shape[1] + index
        moved = Call("group", Sum((*algebra.column(column).terms, Term(Constant(0.0, True, 0)))))
        fixed = filling.skeleton.map(constant=lambda old: Constant(old.value))
        values, slopes = jacobian(fixed.map(column=lambda j: moved if j == column else j), table)
        return table[:, column], values, slopes[:, 0]

    def _numbered(self, filling: Filling) -> tuple[list[Sum], int]:
        """The holes with their constants named after the template's, and how many names there are."""
        count = len(self.template.skeleton.parameters)

        def with_name(old: Constant) -> Constant:
            nonlocal count
            count += old.free
            return Constant(old.value, True, count - 1) if old.free else old

        return [hole.map(constant=with_name) for hole in filling.holes], count

    def _fitted(self, filling: Filling, started: str) -> Filling | None:
        """`started` says which constants begin from their values: "all", those of the "holes", or "none"."""
        (holes, count), width = self._numbered(filling), self.rows.X.shape[1]
        whole = filling.skeleton.map(column=lambda j: j if j < width else Call("group", holes[j - width]))
        first = {"all": 0, "holes": len(self.template.skeleton.parameters), "none": count}[started]
        found = Given(Model(whole)).optimum(self.rows, self.scoring.likelihood, range(first, count))
        if found is None:
            return None
        best: dict[int | None, Constant] = {
            one.parameter: one for one, _ in found.constants() if one.parameter is not None
        }
        skeleton, *holes = (
            one.map(lambda old: best.get(old.parameter, old)) for one in (filling.skeleton, *holes)
        )
        return Filling(skeleton, tuple(hole.unnamed() for hole in holes))

    def _without_redundancy(self, filling: Filling) -> Filling:
        """A hole loses its intercept, and its scale, if the template or an earlier hole can take them up."""
        others = list(jacobian(filling.skeleton, self._table(filling))[1].T)
        slopes = [self._slope(filling, index) for index in range(len(filling.holes))]

        def is_redundant(change: np.ndarray) -> bool:
            basis = np.nan_to_num(np.reshape(others, (len(others), len(change))).T)
            basis /= np.abs(basis).max(axis=0, initial=0.0) + np.finfo(float).tiny
            rest = change - basis @ np.linalg.lstsq(basis, change, rcond=None)[0]
            return bool(np.linalg.norm(rest) < REDUNDANT * np.linalg.norm(change))

        for index, (hole, (values, _, slope)) in enumerate(zip(filling.holes, slopes, strict=True)):
            slope = np.nan_to_num(slope)
            if varying(hole) and intercept(hole) and is_redundant(slope):
                hole = Sum(tuple(varying(hole)))
            if (lead := hole.terms[0].coefficient).free and lead.value and is_redundant(values * slope):
                rest = (
                    one._replace(coefficient=Constant(one.coefficient.value / lead.value, True))
                    for one in hole.terms[1:]
                )
                hole = Sum((hole.terms[0]._replace(coefficient=ONE), *rest))
            others.extend(jacobian(hole, self.rows.X)[1].T * slope)
            filling = filling.with_hole(index, hole)
        return filling

    def _model(self, filling: Filling) -> Model:
        """As it is printed. The constants of a hole that stands twice keep names, so that they stay one."""
        template, numbered = self.template, self._numbered(filling)[0]
        holes, parameters = {}, list(template.skeleton.parameters)
        for name, plain, with_names in zip(template.holes, filling.holes, numbered, strict=True):
            holes[name] = with_names if template.uses[name] > 1 else plain
            parameters += [f"{name}.{number + 1}" for number in range(len(plain.free_constants()))]
        read = parse(
            template.written,
            template.names,
            exact=True,
            functions=template.functions,
            hole=lambda name, _: holes[name],
        )
        values: dict[int | None, Constant] = {
            one.parameter: one for one, _ in filling.skeleton.constants() if one.parameter is not None
        }
        expression = read.expression.map(lambda old: values.get(old.parameter, old))
        costs = (
            _core.form_cost(hole, None, max(len(columns), 2), Limits()) or 0.0
            for hole, columns in zip(filling.holes, template.holes.values(), strict=True)
        )
        return Model(
            expression, tuple(parameters), self.prior + sum(costs), Family("template", str(template.written))
        )

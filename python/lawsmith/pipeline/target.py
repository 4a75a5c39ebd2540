"""One target of a regression, with its likelihood, specimens and constraints."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lawsmith._checks import check_between, check_option
from lawsmith.fit.constraints import FREE, Constraints, read_constraints
from lawsmith.fit.likelihood import NORMAL, Likelihood
from lawsmith.fit.stated import STATED, Counts, Known, OwnLoss, Quantile, Shares
from lawsmith.parameters import NOISES, FitOptions
from lawsmith.split.rows import Rows
from lawsmith.table.columns import numbers_of
from lawsmith.table.groups import Labels, specimen_labels
from lawsmith.table.intake import Intake


class Target(NamedTuple):
    #: With the response that is fitted, which may be a count over its exposure, and its weights.
    table: Intake
    label: str
    y: np.ndarray
    likelihood: Likelihood
    groups: np.ndarray | None = None
    specimens: Labels | None = None
    constraints: Constraints = FREE
    #: Whether counts and shares are to be recognised.
    recognises: bool = False

    @classmethod
    def of(cls, options: FitOptions, table: Intake, groups: np.ndarray | None) -> Target:
        """`table` has set the columns of `aside_columns` aside."""
        likelihood, column = _likelihood(options), None
        for values in (table.aside[role] for role in ("sigma", "exposure", "trials") if role in table.aside):
            if table.weights is not None:
                raise ValueError(
                    f"Column {values.name!r} sets the rows' weights, so leave out sample_weight."
                )
            column = numbers_of(values, str(values.name))
            if np.isinf(column).any():
                raise ValueError(
                    f"Column {values.name!r} holds infinity. Correct it, or leave that cell empty."
                )
            likelihood = replace(likelihood, column=str(values.name))  # type: ignore[type-var]
        if table.weights is not None and not likelihood.relative_weights:
            raise ValueError(
                "Counts and shares take no sample_weight. Name a column of exposure or of trials."
            )
        likelihood, y, weights = likelihood.observed(table.y, column)
        if weights is not None:
            table = replace(table, y=y, weights=weights)
        specimens = specimen_labels(table.aside["by"]) if "by" in table.aside else None
        if specimens is None and options.vary is not None:
            raise ValueError("vary says which constants differ between specimens, so it needs by= too.")
        if specimens is not None and groups is not None:
            raise ValueError("With by=, each specimen has constants of its own. Leave out groups.")
        name = table.target_name
        constraints = read_constraints(
            options.constraints, options.constraint_range, table.encoding, table.X, y, name
        )
        is_whole = table.partitions is None or table.partitions.rows == table.partitions.sample_rows
        recognises = options.noise == "auto" and likelihood is NORMAL and is_whole
        return cls(table, name, y, likelihood, groups, specimens, constraints, recognises)

    def take(self, index: np.ndarray) -> Target:
        """A copy of the rows at these positions."""
        table, groups = (
            self.table.take(index),
            self.rows.take(index).clusters if self.groups is not None else None,
        )
        return self._replace(
            table=table, y=table.y, groups=groups, specimens=self.specimens and self.specimens.take(index)
        )

    @property
    def rows(self) -> Rows:
        return Rows(self.table.X, self.y, self.likelihood.normalised(self.table.weights), self.groups)


def aside_columns(options: FitOptions) -> dict[str, Any]:
    """By their role, the columns that describe the rows and are no inputs."""
    roles = {"by": options.by, "sigma": options.sigma, "exposure": options.exposure, "trials": options.trials}
    return {role: column for role, column in roles.items() if column is not None}


def _likelihood(options: FitOptions) -> Likelihood:
    check_option("noise", options.noise, NOISES)
    stated: dict[str, Likelihood] = {}
    if options.noise != "auto":
        stated[f"noise={options.noise!r}"] = NORMAL if options.noise == "normal" else STATED[options.noise]()
    if options.quantile is not None:
        check_between("quantile", options.quantile, 1)
        stated["quantile"] = Quantile(level=float(options.quantile))
    if options.loss is not None:
        if not isinstance(options.loss, str):
            raise ValueError(
                f"loss must be a formula such as 'abs(observed - predicted)', not {options.loss!r}."
            )
        stated["loss"] = OwnLoss(formula=options.loss)
    for option, kind in (("sigma", Known), ("exposure", Counts), ("trials", Shares)):
        if getattr(options, option) is not None:
            stated[option] = kind()
    if len({one.name for one in stated.values()}) > 1:
        raise ValueError(f"{' and '.join(stated)} state different likelihoods. Give one of them.")
    return next(iter(stated.values()), NORMAL)

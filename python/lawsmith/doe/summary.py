"""What a fitted regressor has to say, as tables and as text."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from lawsmith.doe.effects import Effects
from lawsmith.doe.fit import Fit
from lawsmith.doe.formula import Terms

# The rows of the ranking that are printed. The table itself has them all.
PRINTED_MODELS = 5
_METHODS = {
    "least squares": "Least squares",
    "REML": "REML, with Kenward-Roger tests",
    "Lenth": "A saturated model, with Lenth's pseudo standard errors",
}


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A fit in the response's own units."""

    formula: str
    #: "least squares", "REML" or "Lenth".
    method: str
    runs: int
    #: "coded" or "natural": the units of the factors in `formula` and `coefficients`.
    units: str
    #: A row for each term: estimate, se, df, t and p.
    coefficients: pd.DataFrame
    #: A row for each effect, whose columns are tested together: df_num, df_den, F and p.
    effects: pd.DataFrame
    #: The variance of each random effect, and then the residual variance.
    variances: dict[str, float]
    aliases: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]
    #: The ranking, if the regressor has one.
    models: pd.DataFrame | None = None

    def __repr__(self) -> str:
        def table(frame: pd.DataFrame) -> str:
            return frame.to_string(float_format="{:.4g}".format, na_rep="-")

        blocks = [self.formula, f"{_METHODS[self.method]}: {self.runs} runs, factors in {self.units} units"]
        blocks[-1] += "\n" + table(self.coefficients)
        if self.units == "natural" or (self.effects["df_num"] > 1).any():
            blocks += [table(self.effects)] if len(self.effects) else []
        blocks.append(
            "Variance: " + ", ".join(f"{name} {value:.4g}" for name, value in self.variances.items())
        )
        if self.models is not None:
            shown = self.models.head(PRINTED_MODELS)
            blocks.append(
                table(shown.assign(effects=[" + ".join(own) or "(none)" for own in shown["effects"]]))
            )
        lines = [alias_sentence(name, others) for name, others in self.aliases.items()]
        return "\n\n".join(filter(None, [*blocks, "\n".join([*lines, *self.notes])]))


def alias_sentence(name: str, others: tuple[str, ...]) -> str:
    return f"{name} is aliased with {', '.join(others)}." if others else f"{name} is zero in every run."


def coefficient_table(fit: Fit, terms: Terms, estimates: np.ndarray, scale: float) -> pd.DataFrame:
    errors, df = scale * fit.standard_errors(terms.contrasts), fit.test_each(terms.contrasts).df
    t = estimates / np.where(errors > 0, errors, np.nan)
    columns = {"estimate": estimates, "se": errors, "df": df, "t": t, "p": 2 * stdtr(df, -np.abs(t))}
    return pd.DataFrame(columns, index=terms.names)


def effect_table(fit: Fit, effects: Effects, columns: np.ndarray) -> pd.DataFrame:
    owners = np.array(effects.owners)[columns]
    tested = effects.effects_of(columns[columns != effects.intercept])
    positions = [np.flatnonzero(owners == effect).tolist() for effect in tested]
    tests = np.reshape([fit.test_jointly(own) for own in positions], (-1, 3))
    table = {
        "df_num": [len(own) for own in positions],
        "df_den": tests[:, 1],
        "F": tests[:, 0],
        "p": tests[:, 2],
    }
    return pd.DataFrame(table, index=[effects.names[effect] for effect in tested])


def variance_notes(variances: dict[str, float]) -> list[str]:
    notes = []
    for name, variance in variances.items():
        if np.isnan(variance):
            notes.append(
                f"The model leaves nothing to estimate the variance of {name} from, "
                "so the terms that need it have no standard error."
            )
        elif variance == 0:
            notes.append(f"The variance of {name} is estimated at zero, so the tests leave it out.")
    return notes

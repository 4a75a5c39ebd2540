"""The methods through which estimators reach their output. Heavy libraries load only when one is called."""

from __future__ import annotations

import os

from lawsmith.output import saved


class Saveable:
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as readable JSON, which `lawsmith.load` reads without running any code."""
        saved.save(self, path)


class Output(Saveable):
    """Plots, a report, code and a typeset display for an estimator that holds equations."""

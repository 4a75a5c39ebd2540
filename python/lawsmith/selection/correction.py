"""False-discovery corrections."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from lawsmith._checks import check_option


def adjust(p_values: ArrayLike, correction: str, tried: int | None = None) -> np.ndarray:
    """q-values by Benjamini-Hochberg ("bh") or Benjamini-Yekutieli ("by").

    `tried` is the size of the family when it has further members, which count as not rejected.
    scipy's `false_discovery_control` lacks that, and importing `scipy.stats` takes longer than most fits.

    >>> adjust([0.01, 0.04, 0.03], "bh")
    array([0.03, 0.04, 0.04])
    """
    check_option("correction", correction, ("bh", "by"))
    p = np.asarray(p_values, dtype=np.float64)
    tried = tried or len(p)
    factor = tried * (np.sum(1 / np.arange(1, tried + 1)) if correction == "by" else 1.0)
    falling = np.argsort(-p)
    q = np.empty_like(p)
    q[falling] = np.minimum.accumulate(p[falling] * factor / np.arange(len(p), 0, -1))
    return np.minimum(q, 1.0)

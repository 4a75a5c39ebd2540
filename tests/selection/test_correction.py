import numpy as np
import pytest
from scipy.stats import false_discovery_control

from lawsmith.selection.correction import adjust


@pytest.mark.parametrize("correction", ["bh", "by"])
def test_agrees_with_scipy(correction):
    p = np.random.default_rng(0).uniform(size=30) ** 3
    np.testing.assert_allclose(adjust(p, correction), false_discovery_control(p, method=correction))


@pytest.mark.parametrize("correction", ["bh", "by"])
def test_further_members_count_as_not_rejected(correction):
    padded = adjust([0.001, 0.02, 1, 1, 1], correction)
    np.testing.assert_allclose(adjust([0.001, 0.02], correction, tried=5), padded[:2])


def test_unknown_correction():
    with pytest.raises(ValueError, match="'bh', 'by', not 'holm'"):
        adjust([0.5], "holm")

import pytest
from matplotlib.mathtext import MathTextParser

from lawsmith.expression.latex import latex_name, to_latex
from lawsmith.expression.parse import parse

NAMES = ["x0", "T_max", "lambda", "mass"]


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("x0/(4*pi*lambda^2)", r"\frac{x_{0}}{4 \, \pi \, \lambda^{2}}"),
        ("2.5e-9*mass*x0^(3/2)", r"2.5 \times 10^{-9} \cdot \mathrm{mass} \cdot x_{0}^{3/2}"),
        ("sqrt(abs(T_max - 1))", r"\sqrt{\left|T_{\mathrm{max}} - 1\right|}"),
        ("(1 + x0)^lambda - log(x0)", r"\left(1 + x_{0}\right)^{\lambda} - \ln\left(x_{0}\right)"),
    ],
)
def test_prints_as_a_textbook_would(written, printed):
    assert to_latex(parse(written, NAMES), NAMES) == printed


def test_a_name_stays_text():
    assert latex_name("temp_%") == r"\mathrm{temp\_\%}"
    assert latex_name("NT-proBNP") == r"\mathrm{NT\text{-}proBNP}"
    assert latex_name(r"\input{x}$") == r"\mathrm{{\backslash}input\{x\}\$}"


@pytest.mark.parametrize(
    "name", ["flow rate (L/s)", "T °C", "[site=North]", "a^b~c#d", "R&D", "Größe", "µ_0", ""]
)
def test_any_name_can_be_typeset(name):
    assert MathTextParser("path").parse(f"$2 {latex_name(name)}^2$").width > 0

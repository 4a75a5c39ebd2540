import shutil
import subprocess

import pytest
from matplotlib.mathtext import MathTextParser

from lawsmith.expression.latex import for_any_engine, latex_name, to_latex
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
    assert to_latex(parse(written, NAMES).expression, NAMES) == printed


def test_a_name_stays_text():
    assert latex_name("temp_%") == r"\mathrm{temp\_\%}"
    assert latex_name("NT-proBNP") == r"\mathrm{NT\text{-}proBNP}"
    assert latex_name(r"\input{x}$") == r"\mathrm{{\backslash}input\{x\}\$}"


@pytest.mark.parametrize(
    "name",
    [
        "flow rate (L/s)",
        "T °C",
        "[site=North]",
        "a^b~c#d",
        "R&D",
        "Größe",
        "µ_0",
        "",
        "CO₂",
        "s⁻¹",
        "ϕ",
        "ℏω ≤ ½",
    ],
)
def test_any_name_can_be_typeset(name):
    assert MathTextParser("path").parse(f"$2 {latex_name(name)}^2$").width > 0


def test_scripts_and_signs_become_commands():
    assert latex_name("CO₂") == r"\mathrm{CO{}_{2}}"
    assert latex_name("s⁻¹") == r"\mathrm{s{}^{-1}}"
    assert latex_name("ϕ±\N{OHM SIGN}") == r"\mathrm{{\phi}{\pm}{\Omega}}"
    assert for_any_engine(latex_name("é")) == r"\mathrm{\text{é}}"


def test_pdflatex_compiles_any_name(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    codes = [*range(0x530), *range(0x1D00, 0x2400), *range(0x3380, 0x33E0), 0x8CEA, 0xFF05, 0x1D6FC, 0x1F600]
    names = [name for code in codes for name in (chr(code), f"x²{chr(code) * 2}₂")]
    lines = "".join(f"\\[{for_any_engine(latex_name(name))}^{{2}}\\]\n\n" for name in names)
    document = (
        f"\\documentclass{{article}}\\usepackage{{amsmath}}\\begin{{document}}\n{lines}\\end{{document}}"
    )
    (tmp_path / "names.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "names.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, [line for line in done.stdout.splitlines() if line.startswith("!")]

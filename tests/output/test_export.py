import ctypes
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.output.export import cell_name, to_c, to_excel, to_python
from lawsmith.table.intake import take_in

LEVEL = 'a"b\\ */ é??/'
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "lambda": rng.uniform(1, 2, 12),
        "exp": rng.uniform(-1, 1, 12),
        'rate """ (L/s)\n*/': rng.uniform(1.7e9, 1.8e9, 12),
        "double": ["plain", LEVEL, "third"] * 4,
    }
)
ENCODING = take_in(TABLE, np.arange(12.0), None).encoding
ALIASES = ["a", "b", "t", "level", "plain", "third"]
EQUATIONS = [
    parse(text, ALIASES)
    for text in (
        "-b^2/(4*pi*a) + 1.2345678901234567e-9*t*level - 1/3",
        "(a - b)^(1/3)/sqrt(2*pi*a) + a^b*sign(b)/sign(t - 1750000000)/2 + plain/(1 + t)^2",
        "sin(0.000123456789012345*t)*exp(-abs(b))/(a*log(a + 2.5)) - (a + b + third)^-0.7",
        "asin(b)*acos(b)*atan(t) + tanh(a)*cosh(b)/sinh(a) - 2*(cos(a) - level)",
    )
]


def expected(equation):
    return evaluate(equation, ENCODING.encode(TABLE))


def run_python(source, *columns):
    scope = {}
    exec(source, scope)
    return scope["predict"](*columns)


def compile_c(source, folder):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    flags = ["-std=c99", "-Wall", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run(
        ["cc", *flags, "-xc", "-", "-o", folder / "model.so", "-lm"], input=source.encode(), check=True
    )
    return ctypes.CDLL(folder / "model.so").predict


def c_arguments(row):
    return [value.encode() if isinstance(value, str) else ctypes.c_double(value) for value in row]


@pytest.mark.parametrize("equation", EQUATIONS)
def test_python_agrees_with_the_core(equation):
    values = run_python(to_python({"y": equation}, ENCODING), *(TABLE[name] for name in TABLE))
    np.testing.assert_allclose(values, expected(equation), rtol=1e-9)


def test_c_agrees_with_the_core(tmp_path):
    predict = compile_c(to_c(dict(zip("pqrs", EQUATIONS, strict=True)), ENCODING), tmp_path)
    rows = [(ctypes.c_double * len(EQUATIONS))() for _ in TABLE.index]
    for row, out in zip(TABLE.to_numpy(), rows, strict=True):
        predict(*c_arguments(row), out)
    np.testing.assert_allclose(np.transpose(rows), list(map(expected, EQUATIONS)), rtol=1e-9)


def test_a_fitted_model_exports_its_predictions(awkward, tmp_path):
    model, X, _ = awkward
    read = X.drop(columns="idle")
    predict = compile_c(model.export("c"), tmp_path)
    predict.restype = ctypes.c_double
    for values in (
        run_python(model.export("python"), *(read[name] for name in read)),
        [predict(*c_arguments(row)) for row in read.to_numpy()],
    ):
        np.testing.assert_allclose(values, model.predict(X), rtol=1e-13)
    assert model.export("latex") == f"\\[{model.latex()}\\]\n"


@pytest.mark.parametrize("equation", EQUATIONS)
def test_excel_formulas_agree_with_the_core(equation):
    formula = to_excel({"y": equation}, ENCODING)
    for level, alias in ((LEVEL, "level"), ("plain", "plain"), ("third", "third")):
        formula = formula.replace(
            'IF(EXACT(TRIM(D2), TRIM("{}")), 1, 0)'.format(level.replace('"', '""')), alias
        )
    assert "^" not in formula
    scope = {name: getattr(np, name.lower(), None) for name in re.findall("[A-Z]{3,}", formula)}
    scope |= {"LN": np.log, "PI": lambda: np.pi, "ASIN": np.arcsin, "ACOS": np.arccos, "ATAN": np.arctan}
    scope |= zip(["A2", "B2", "C2", *ALIASES[3:]], ENCODING.encode(TABLE).T, strict=True)
    np.testing.assert_allclose(eval(formula.removeprefix("="), scope), expected(equation), rtol=1e-9)


def test_excel_cells():
    assert [cell_name(position, 2) for position in (0, 25, 26, 701, 702)] == [
        "A2",
        "Z2",
        "AA2",
        "ZZ2",
        "AAA2",
    ]
    assert to_excel({"y": parse("-a^2", ALIASES)}, ENCODING, {"lambda": "F7"}) == "=-POWER(F7, 2)"
    with pytest.raises(ValueError, match="where the column 'lambda' is"):
        to_excel({"y": parse("a", ALIASES)}, ENCODING, {})

"""sympy's code printers, made to keep every digit, and one more for spreadsheets."""

from __future__ import annotations

import sympy as sp
from sympy.printing.c import C99CodePrinter
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter


class _EveryDigit:
    def _print_Float(self, number: sp.Float) -> str:
        return repr(float(number))


class PythonPrinter(_EveryDigit, NumPyPrinter):
    def _print_Max(self, call: sp.Expr) -> str:
        return f"numpy.{type(call).__name__.lower()}imum({', '.join(map(self._print, call.args))})"

    _print_Min = _print_Max

    def _print_Heaviside(self, step: sp.Expr) -> str:
        return f"numpy.heaviside({self._print(step.args[0])}, 0)"

    def _print_erf(self, call: sp.Expr) -> str:
        return f"numpy.vectorize(math.erf, otypes=[float])({self._print(call.args[0])})"


class CPrinter(_EveryDigit, C99CodePrinter):
    def __init__(self) -> None:
        super().__init__({"math_macros": {}})  # M_PI and its kin are not standard C

    def _print_Pi(self, pi: sp.Expr) -> str:
        return self._print_Float(pi)

    def _print_Pow(self, power: sp.Pow) -> str:
        # cbrt is defined for negative numbers, where the model is not.
        if power.exp == sp.Rational(1, 3):
            return f"pow({self._print(power.base)}, 1.0/3.0)"
        return super()._print_Pow(power)

    def _print_Heaviside(self, step: sp.Expr) -> str:
        return f"(double)({self._print(step.args[0])} > 0)"

    def _print_sign(self, sign: sp.Expr) -> str:
        # sympy's is an integer, which a division would truncate.
        return f"(double){super()._print_sign(sign)}"


class ExcelPrinter(_EveryDigit, StrPrinter):
    def _print_Pi(self, pi: sp.Expr) -> str:
        return "PI()"

    def _print_Pow(self, power: sp.Pow) -> str:
        # A spreadsheet reads -A2^2 as (-A2)^2, so ^ is never written.
        if power.exp == sp.S.Half:
            return f"SQRT({self._print(power.base)})"
        if power.exp == -1:
            return f"1/{self.parenthesize(power.base, PRECEDENCE['Pow'])}"
        return f"POWER({self._print(power.base)}, {self._print(power.exp)})"

    def _print_Heaviside(self, step: sp.Expr) -> str:
        return f"IF({self._print(step.args[0])} > 0, 1, 0)"

    def _print_Max(self, call: sp.Expr) -> str:
        return f"{type(call).__name__.upper()}({', '.join(map(self._print, call.args))})"

    _print_Min = _print_Max

    def _print_Function(self, call: sp.Function) -> str:
        name = "LN" if isinstance(call, sp.log) else type(call).__name__.upper()
        return f"{name}({self._print(call.args[0])})"

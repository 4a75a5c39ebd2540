import io
import sys
import threading

import pytest

from lawsmith import progress
from lawsmith.expression.parse import parse


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.showed_equation = threading.Event()

    def isatty(self):
        return True

    def flush(self):
        if "Best" in self.getvalue():
            self.showed_equation.set()


@pytest.fixture
def attach(monkeypatch):
    def attach(stdout, delay):
        monkeypatch.setattr(progress, "DELAY", delay)
        monkeypatch.setattr(sys, "stdout", stdout)
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return attach


def test_a_slow_fit_shows_its_best_equation_and_then_clears_the_line(attach):
    terminal = attach(Terminal(), 0.001)
    with progress.Progress(["L"], "T") as show:
        show(parse("2.00612*sqrt(L)", ["L"]).expression)
        assert terminal.showed_equation.wait(30)
    *_, last, blank, rest = terminal.getvalue().split("\r")
    assert last.endswith("Best so far: T = 2.01*sqrt(L)")
    assert (blank, rest) == (" " * len(last), "")


@pytest.mark.parametrize(("stdout", "delay"), [(Terminal, 60), (io.StringIO, 0)], ids=["quick", "piped"])
def test_silence(attach, stdout, delay):
    terminal = attach(stdout(), delay)
    with progress.Progress(["L"], "T") as show:
        show(parse("L", ["L"]).expression)
        terminal.showed_equation.wait(0.05)
    assert terminal.getvalue() == ""

"""`lawsmith demo`: `lawsmith fit` on the eight planets."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from lawsmith.cli import fit
from lawsmith.cli.arguments import Exit, parser

PLANETS = Path(__file__).with_name("planets.csv")


def run(arguments: Namespace) -> Exit:
    defaults = parser().parse_args(["fit", str(PLANETS), "--target", "period", "--ignore", "planet"])
    if not arguments.json:
        rows = [line.split(",") for line in PLANETS.read_text("utf-8").splitlines()]
        print("What decides how long a planet takes to go round the Sun?\n")
        print(
            "\n".join("".join(f"{cell:<15}" for cell in row).rstrip() for row in rows), end="\n\n", flush=True
        )
    code = fit.run(Namespace(**vars(defaults) | vars(arguments)))
    if not arguments.json:
        print(
            "\nKepler published his third law in 1619. Now try yours: lawsmith fit TABLE.csv --target COLUMN"
        )
    return code

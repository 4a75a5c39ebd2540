"""One line that shows a slow fit at work, in a terminal or a notebook and nowhere else."""

from __future__ import annotations

import multiprocessing
import shutil
import sys
import threading
import time
from collections.abc import Sequence
from typing import Self, TextIO

from lawsmith.expression.text import text_name, to_text
from lawsmith.expression.tree import Sum

# A fit that ends sooner needs no company.
DELAY = 1.0
REFRESH = 0.2
DIGITS = 3


class Progress:
    """Wrap a fit in `with Progress(...) as progress`, and call `progress(best)` with each better equation."""

    def __init__(self, names: Sequence[str] = (), target_name: str = "y") -> None:
        self._names = names
        self._target_name = target_name
        self._best: Sum | None = None
        self._done = threading.Event()
        self._thread: threading.Thread | None = None

    def __call__(self, best: Sum) -> None:
        self._best = best

    def __enter__(self) -> Self:
        if stream := _watched_stream():
            self._thread = threading.Thread(target=self._show, args=(stream,), daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        if self._thread:
            self._thread.join()

    def _show(self, stream: TextIO) -> None:
        start, width = time.monotonic(), 0
        while not self._done.wait(REFRESH if width else DELAY):
            line = f"Searching, {time.monotonic() - start:.0f} s"
            if self._best is not None:
                line += f". Best so far: {text_name(self._target_name)} = "
                line += to_text(self._best, self._names, DIGITS)
            room = shutil.get_terminal_size((120, 1)).columns - 1
            line = "".join(filter(str.isprintable, line if len(line) <= room else line[: room - 3] + "..."))
            width = max(width, len(line))
            print(f"\r{line:<{width}}", end="", file=stream, flush=True)
        if width:
            print(f"\r{'':<{width}}\r", end="", file=stream, flush=True)


def _watched_stream() -> TextIO | None:
    """Where a person is looking. The workers of a parallel run stay silent, or they would garble the line."""
    in_worker = multiprocessing.current_process().name != "MainProcess"
    if in_worker or threading.current_thread() is not threading.main_thread():
        return None
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout
    on_terminal = all(getattr(stream, "isatty", bool)() for stream in (sys.stdout, sys.stderr))
    return sys.stderr if on_terminal else None

"""Run a command, and turn whatever stops it into one line and an exit code."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from lawsmith.cli.arguments import Exit, parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say("warning", message)
            code = import_module(f"lawsmith.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:  # the reader has seen enough, as `head` soon has
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.OK
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        return Exit.BAD_INPUT
    except (ValueError, TypeError, MemoryError) as error:
        _say("error", str(error) or "There is not enough memory for this table.")
        return Exit.BAD_INPUT
    return code


def _say(kind: str, message: object) -> None:
    print(f"lawsmith: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)

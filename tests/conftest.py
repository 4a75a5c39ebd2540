import _thread
import signal
import threading
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables and experiments that may lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real tables and experiments (../shared) are not beside this checkout")
    return folder


@pytest.fixture
def ctrl_c():
    """Calling it presses Ctrl-C a moment later."""
    # A shell may have started the tests with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, _thread.interrupt_main)
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, handler)

import _thread
import shutil
import signal
import subprocess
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


@pytest.fixture
def spreadsheet(tmp_path):
    """Calling it has LibreOffice open a file, calculate its formulas, and save it with another suffix."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")

    def convert(path, suffix):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        # Commas, quotes, UTF-8, US English, with dates and percentages recognised and formulas calculated.
        reading = ["--infilter=CSV:44,34,76,1,,1033,false,true,,,,,true"] * (path.suffix == ".csv")
        folder = tmp_path / "converted"
        command = [
            "soffice",
            profile,
            "--headless",
            *reading,
            "--convert-to",
            suffix,
            "--outdir",
            folder,
            path,
        ]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return folder / f"{path.stem}.{suffix}"

    return convert

"""Every example of the manual runs: a page's Python and its `$ lawsmith` lines, from top to bottom."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

from lawsmith.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


# Some examples show what a failed search looks like.
@pytest.mark.filterwarnings("ignore::lawsmith.NoDiscoveriesWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    text, scope = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            exec(compile("\n" * text.count("\n", 0, block.start(2)) + block[2], page, "exec"), scope)
        for command in re.findall(r"^\$ lawsmith (.*)", block[2], re.MULTILINE):
            assert main(shlex.split(command)) == 0, capsys.readouterr().err
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []

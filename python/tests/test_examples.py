"""The manual's examples, run as they stand."""

import re
import shutil
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if "```python" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", sorted([*PAGES, *ROOT.glob("examples/*.py")]), ids=lambda page: page.name)
def test_an_example_runs(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    blocks = [text] if page.suffix == ".py" else re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(compile("\n".join(blocks), page.name, "exec"), {"__name__": "__main__"})

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from labelparse.testing import PROPERTIES

PAGE = (Path(__file__).parents[2] / "docs" / "testing.md").read_text(encoding="utf-8")
PYTHON = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def run(folder, *arguments):
    return subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=True, encoding="utf-8")


def test_the_command_prints_what_the_page_shows(tmp_path):
    (tmp_path / "mine.py").write_text(PYTHON[0])
    command, output = re.search(r"```console\n\$ (.*?)\n(.*?)```", PAGE, re.DOTALL).groups()
    assert run(tmp_path, *shlex.split(command)).stdout == output


@pytest.mark.slow
def test_the_examples_pass(tmp_path):
    pytest.importorskip("hypothesis")
    (tmp_path / "test_page.py").write_text("\n".join(PYTHON))
    assert "4 passed" in run(tmp_path, "pytest", "-q", "--hypothesis-seed=0").stdout


def test_names_every_property():
    assert [name for name in PROPERTIES if f"`{name}`" not in PAGE] == []

"""The examples run, and the manual's code is theirs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PAGES = [
    "reference/client.md",
    "reference/integers.md",
    "reference/programs.md",
    "guide/tutorial.md",
    "reference/python.md",
    "reference/command-line.md",
    "guide/seal-server.md",
    "guide/serving.md",
    "guide/shipping.md",
    "guide/tuning.md",
]
SUFFIXES = {".py", ".sh", ".mlir", ".json", ".c", ".txt"}


@pytest.mark.parametrize(
    "script", sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.sh")]), ids=lambda path: path.name
)
def test_an_example_runs(script: Path, tmp_path: Path) -> None:
    interpreter = sys.executable if script.suffix == ".py" else "sh"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [interpreter, script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "correct" in done.stdout.splitlines()[-1]


@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_code_is_taken_from_the_examples(page: str) -> None:
    texts = [path.read_text() for path in EXAMPLES.rglob("*") if path.suffix in SUFFIXES]
    manual = (ROOT / "docs" / page).read_text()
    blocks = re.findall(
        r"^```(?:python|mlir|sh|json|c|cmake)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL
    )
    assert blocks
    for block in blocks:
        assert any(block in text for text in texts), block

"""The examples run, and the manual's code is theirs."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from bench.libraries import PEERS, are_installed

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PAGES = sorted(
    page
    for pattern in ("README.md", "docs/guide/*.md", "docs/reference/*.md")
    for page in ROOT.glob(pattern)
    if not page.read_text().startswith("<!--")  # A generated page starts by naming its source.
)
PEERS_ENVIRONMENT = {"OPENFHE_PYTHON": f"{PEERS}/bin/python", "GOCACHE": f"{PEERS}/go-cache"}
SUFFIXES = {".py", ".sh", ".mlir", ".json", ".c", ".go", ".txt"}


@pytest.mark.parametrize(
    "script", sorted([*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*.sh")]), ids=lambda path: path.name
)
def test_an_example_runs(script: Path, tmp_path: Path) -> None:
    interpreter = sys.executable if script.suffix == ".py" else "sh"
    needs_go = "lattigo" in script.stem or "heir" in script.stem
    if (needs_go or "openfhe" in script.stem) and not are_installed():
        pytest.skip("scripts/peers.sh has not installed OpenFHE and Lattigo")
    go = [PEERS / "bin"] * needs_go
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, *go, os.environ["PATH"]]))
    done = subprocess.run(
        [interpreter, script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, **PEERS_ENVIRONMENT},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "correct" in done.stdout.splitlines()[-1]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["10_logistic_regression.py", "11_network.py"])
def test_simulate_predicts_an_examples_error(name):
    """A few of a key's errors decide the largest, so this takes several clients."""
    example = runpy.run_path(str(EXAMPLES / name))
    function, context, (values,) = (example[key] for key in ("function", "context", "inputs"))
    report = rs.simulate(function, [context.ciphertext()], values)
    program, errors = rs.compile(function, [context.ciphertext()], target="cpu"), []
    for client in (context.client() for _ in range(7)):
        found = client.decrypt(
            program(client.encrypt(values), keys=client.evaluation_keys(program))
        )
        errors.append(np.abs(found - report.results[0]).max())
    assert np.median(errors) < report.errors[0] < 10 * np.median(errors)


def excerpts(page: Path) -> list[str]:
    """The page's blocks of code. Shell counts if it runs `ringsmith`, not if it only builds."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [
        code
        for language, code in blocks
        if language and (language != "sh" or re.search(r"\bringsmith ", code))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_manuals_code_is_taken_from_the_examples(page: Path) -> None:
    texts = [path.read_text() for path in EXAMPLES.rglob("*") if path.suffix in SUFFIXES]
    for code in excerpts(page):
        assert any(code in text for text in texts), code


def test_each_guide_to_using_ringsmith_shows_code() -> None:
    bare = [page.name for page in (ROOT / "docs/guide").glob("*.md") if not excerpts(page)]
    assert bare == ["building.md"]

"""The pages of the dialects and the passes are those that their TableGen descriptions give."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/reference"


def pages(folder):
    paths = [folder / "passes.md", *(folder / "dialects").iterdir()]
    return {page.name: page.read_text() for page in paths}


def test_the_pages_are_current(tmp_path):
    subprocess.run([ROOT / "scripts/reference-pages.sh", tmp_path], check=True)
    assert "### `poly.ntt`\n" in pages(tmp_path)["poly.md"]
    assert pages(FOLDER) == pages(tmp_path), "run scripts/reference-pages.sh"


def test_every_declared_pass_is_described_once():
    declared = [
        flag
        for declarations in ROOT.glob("compiler/*/*/Passes.td")
        for flag in re.findall(r'Pass<"([\w-]+)"', declarations.read_text())
    ]
    described = re.findall(r"^### `--(.*)`\n\n_.+_\n\n", pages(FOLDER)["passes.md"], re.MULTILINE)
    assert described[0] == "poly-order-functions"
    assert sorted(described) == sorted(declared)

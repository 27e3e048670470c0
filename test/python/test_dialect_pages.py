"""The dialects' reference pages are those that their TableGen descriptions give today."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/reference/dialects"


def pages(folder):
    return {page.name: page.read_text() for page in folder.iterdir()}


def test_the_pages_are_current(tmp_path):
    subprocess.run([ROOT / "scripts/dialect-pages.sh", tmp_path], check=True)
    assert "### `poly.ntt`\n" in pages(tmp_path)["poly.md"]
    assert pages(FOLDER) == pages(tmp_path), "run scripts/dialect-pages.sh"

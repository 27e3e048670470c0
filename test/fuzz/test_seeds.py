"""`make test` runs only the runtime's fuzzers, so it would miss a fault in the others' seeds."""

import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("fuzzer", sorted(path.stem for path in FOLDER.glob("*.cpp")))
def test_a_fuzzer_of_the_compiler_has_seeds(fuzzer, tmp_path):
    subprocess.run([sys.executable, FOLDER / "seeds.py", fuzzer, tmp_path], check=True)
    assert len(list(tmp_path.iterdir())) > 2

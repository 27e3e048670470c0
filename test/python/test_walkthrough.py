"""Each block of the walkthrough is an excerpt of what its commands print.

`...` stands for any text within a line or, on a line of its own, for any lines. A `%name` stands
for one and the same value throughout a block, whatever number the compiler gave that value.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ringsmith._base import tools

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/internals/walkthrough.md").read_text()
NAME = r"%\w+"


def pattern_of(lines, names):
    """A pattern for adjacent lines, with a group for each name that `names` does not have yet."""
    pattern, groups = "^", set()
    for token in re.split(rf"({NAME}|\.\.\.)", lines):
        if token == "...":
            pattern += ".*"
        elif not re.fullmatch(NAME, token):
            pattern += re.escape(token)
        elif (name := token[1:]) in names:
            pattern += rf"{names[name]}\b"
        else:
            pattern += rf"(?P={name})\b" if name in groups else rf"(?P<{name}>{NAME})\b"
            groups.add(name)
    return re.compile(pattern + "$", re.MULTILINE)


def without_spacing(text):
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


def first_missing(excerpt, output):
    """The first run of the excerpt's lines that the output lacks in its turn, or None."""
    output, position, names = without_spacing(output), 0, {}
    for lines in re.split(r"^\.\.\.$", without_spacing(excerpt), flags=re.MULTILINE):
        if lines.strip():
            match = pattern_of(lines.strip(), names).search(output, position)
            if not match:
                return lines.strip()
            position, names = match.end(), names | match.groupdict()
    return None


def test_the_excerpts_are_what_the_commands_print(tmp_path):
    shutil.copytree(ROOT / "examples/walkthrough", tmp_path, dirs_exist_ok=True)
    folders = [Path(sys.executable).parent, tools.native("ringsmith-opt").parent]
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    blocks = re.findall(r"^```console\n((?:\$ [^\n]*\n)+)(.+?)^```", PAGE, re.MULTILINE | re.DOTALL)
    assert 2 * len(blocks) == PAGE.count("```") > 0, "every block starts with its commands"
    for commands, excerpt in blocks:
        done = subprocess.run(
            ["sh", "-ec", re.sub(r"^\$ ", "", commands, flags=re.MULTILINE)],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        assert first_missing(excerpt, done.stdout) is None, commands


@pytest.mark.parametrize(
    ("excerpt", "missing"),
    [
        ("%x = load 8\n...\n%z = add %x, ...", None),
        ("%x = load 9", "%x = load 9"),
        ("%x = load", "%x = load"),
        ("%x = load 8\n%z = add ...", "%x = load 8\n%z = add ..."),
        ("%z = add ...\n...\n%x = load 8", "%x = load 8"),
        ("%x = load 8\n...\n%z = add %y, %x", "%z = add %y, %x"),
        ("%z = add %x, %x", "%z = add %x, %x"),
    ],
)
def test_a_false_excerpt_is_found(excerpt, missing):
    assert first_missing(excerpt, "  %1 = load 8\n  %12 = neg %1\n  %3 = add %1, %12\n") == missing

"""Every relative link and anchor in the Markdown resolves, and the index lists every page."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
INDEX = ROOT / "docs/README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """The anchors that GitHub gives the page's headings. It numbers those that repeat."""
    counts = Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(x.content for x in heading.children if x.type in {"text", "code_inline"})
            counts[re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")] += 1
    return {f"{name}-{i}" if i else name for name, count in counts.items() for i in range(count)}


def links(page):
    """Each relative link or image of the page, as its text, the file and the anchor."""
    for token in (child for block in tokens(page) for child in block.children or []):
        link = token.attrGet("href") or token.attrGet("src")
        if link and not (url := urlsplit(link)).scheme:
            file = page.parent / unquote(url.path) if url.path else page
            yield link, file.resolve(), unquote(url.fragment)


def broken_links(page):
    return [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and file.suffix == ".md" and anchor not in anchors(file))
    ]


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *PAGES], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_the_index_lists_every_page():
    listed = {file for _, file, _ in links(INDEX)}
    assert [page for page in PAGES if page != INDEX and page.resolve() not in listed] == []


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# What's `new`\n## Twice\n## Twice\n```\n# Code\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n[a](#top) [b](other.md#whats-new) [c](other.md#twice-1) `[d](code.md)`\n\n"
        "| [e](gone.md) | ![f](gone.svg) |\n|---|---|\n| [g](#twice) | [h](other.md#code) |\n"
    )
    assert broken_links(page) == ["gone.md", "gone.svg", "#twice", "other.md#code"]

"""`ringsmith inspect --html`, and what the summary does with a user's names."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest

import ringsmith as rs
from harness import Command
from ringsmith._cli import report
from ringsmith._cli.report import Junction
from ringsmith._driver import cached_build, compiler
from ringsmith._poly.values import trace

MARKUP = "</title><script>alert(1)</script><img src=x>&amp;\"'{{ 7 * 7 }}"


@dataclass
class Element:
    tag: str
    attributes: dict[str, str | None]
    children: list["Element | str"] = field(default_factory=list)

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            if isinstance(child, Element):
                yield from child.walk()

    def find(self, tag: str, kind: str | None = None) -> list["Element"]:
        """The elements with this tag, and this id or class."""
        return [e for e in self.walk() if e.tag == tag and (not kind or kind in e.names)]

    def rows(self, table: str) -> list["Element"]:
        return self.find("table", table)[0].find("tbody")[0].find("tr")

    @property
    def names(self) -> list[str | None]:
        return [self.attributes.get("id"), *(self.attributes.get("class") or "").split()]

    @property
    def text(self) -> str:
        pieces = (child if isinstance(child, str) else child.text for child in self.children)
        return " ".join(" ".join(pieces).split())


class Parser(HTMLParser):
    """Stricter than a browser: every element must be closed, in order."""

    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        assert self.open.pop().tag == tag

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)


def parse(html: str) -> Element:
    parser = Parser()
    parser.feed(html)
    (document,) = parser.open
    return document


def page_of(ringsmith: Command, kernel: rs.Kernel) -> Element:
    kernel.save("k.rsk")
    assert not ringsmith("inspect k.rsk --html k.html").succeeded()
    return parse(Path("k.html").read_text(encoding="utf-8"))


def product(name: str = "product", target: str = "emulator", **metadata: object) -> rs.Kernel:
    """Three launches: columns, rows and columns."""
    ring = rs.Ring(1024, rs.primes(1024, [60, 30]))
    # The tracer would tidy the name, but a .mlir file may quote any.
    quoted = "".join(f"\\{byte:02X}" for byte in name.encode())
    text = trace(lambda a, b: a * b, "product", [ring, ring]).replace('@"product', f'@"{quoted}')
    source = compiler.Source(text, "product", metadata)
    options = compiler.Options(target, schedule={"version": 1, "passes": [5, 5]})
    return rs.Kernel(cached_build.build(source, options, cache=False))


def tuning(**changes: object) -> dict[str, object]:
    return {
        "version": 1,
        "default_us": 1500.0,
        "best_us": 50.0,
        "launch_us": [10.0, 25.0, 12.5],
        "candidates": [
            {"schedule": {"version": 1}, "us": 1500.0, "outcome": "timed"},
            {"schedule": {"version": 1, "threads": 32}, "us": None, "outcome": "pruned"},
            {"schedule": {"version": 1, "passes": [5, 5]}, "us": 50.0, "outcome": "timed"},
            {"schedule": {"version": 1, "mix": "bytes"}, "us": None, "outcome": "illegal"},
        ],
        **changes,
    }


@pytest.fixture(scope="module")
def tuned() -> rs.Kernel:
    return product(tuning=tuning())


def test_each_launch_shows_what_was_fused_and_what_it_takes(ringsmith: Command) -> None:
    kernel = product(target="sm_90")
    rows = page_of(ringsmith, kernel).rows("launches")
    fused = [[stage.text for stage in row.find("span", "stage")] for row in rows]
    assert fused == [["ntt"], ["ntt", "mul", "intt"], ["intt"]]
    for row, launch in zip(rows, kernel.description["launches"], strict=True):
        _, name, operations, grid, registers, _, moved, _ = (cell.text for cell in row.find("td"))
        assert name.endswith(f"{launch['kernel']} pass {launch['pass']}")
        assert launch["arithmetic"]
        assert all(arithmetic in operations for arithmetic in launch["arithmetic"])
        assert f"{launch['threads']} threads" in grid
        assert registers == f"{launch['registers']} cap {launch['register_cap']}"
        assert moved == f"{launch['bytes'] / 1024:.1f} KiB"
    assert [len(row.find("path")) for row in rows] == [0, 1, 1]


def test_a_cpu_has_no_columns_for_a_gpus_resources(ringsmith: Command) -> None:
    page = page_of(ringsmith, product(target="cpu", tuning=tuning()))
    headings = [heading.text for heading in page.find("table", "launches")[0].find("th")]
    assert headings == ["", "Launch", "Fused operations and arithmetic", "Moved", "Time"]


def test_times_and_floors_are_drawn_to_one_scale(tuned: rs.Kernel) -> None:
    description = tuned.description
    for launch, floor in zip(description["launches"], [5.0, 20.0, 2.5], strict=True):
        launch["floor_us"] = floor
    cells = [row.find("td")[-1] for row in parse(report.page(description)).rows("launches")]
    widths = [[bar.attributes["width"] for bar in cell.find("rect")] for cell in cells]
    assert widths == [["40.0%", "20.0%"], ["100.0%", "80.0%"], ["50.0%", "10.0%"]]
    assert cells[2].text == "5.0 \N{MULTIPLICATION SIGN} 2.50 us 12.5 us"


def test_candidates_come_fastest_first(ringsmith: Command, tuned: rs.Kernel) -> None:
    page = page_of(ringsmith, tuned)
    timed, untimed = page.rows("timed"), page.rows("untimed")
    assert [row.text for row in timed] == [
        "+0.0% 50.0 us passes [5, 5]",
        "+2900.0% 1.50 ms the default",
    ]
    assert [row.text for row in untimed] == ["pruned threads 32", "illegal mix bytes"]
    assert [len(row.find("code", "other")) for row in (timed[0], untimed[0])] == [0, 1]
    assert "50.0 us a call, against 1.50 ms by default" in ringsmith("inspect k.rsk").succeeded()


def test_the_page_refers_to_nothing_outside_it(ringsmith: Command, tuned: rs.Kernel) -> None:
    page = page_of(ringsmith, tuned)
    assert not page.find("script")
    assert not [name for e in page.walk() for name in e.attributes if name in {"href", "src"}]
    assert "url(" not in page.text
    assert "@import" not in page.text


def test_markup_in_a_functions_name_stays_text(ringsmith: Command) -> None:
    page = page_of(ringsmith, product(MARKUP, target="cpu"))
    assert page.find("h1")[0].text == MARKUP
    assert page.find("title")[0].text == f"{MARKUP} for cpu"
    assert not page.find("script") + page.find("img")


def test_markup_stays_text_wherever_a_description_has_it(tuned: rs.Kernel) -> None:
    def marked(value: Any) -> Any:  # noqa: ANN401
        if isinstance(value, dict):
            return {key: marked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [marked(item) for item in value]
        return value + MARKUP if isinstance(value, str) else value

    def outline(description: dict[str, Any]) -> list[tuple[str, list[str]]]:
        return [(e.tag, list(e.attributes)) for e in parse(report.page(description)).walk()]

    plain = tuned.description
    hostile = {**marked(plain), "target": plain["target"]}
    assert outline(hostile) == outline(plain)


def test_control_characters_are_spelt_out(ringsmith: Command) -> None:
    page = page_of(ringsmith, product("é\x1b[2J\r\nkernels\x9b\N{RIGHT-TO-LEFT OVERRIDE}"))
    spelt = r"é\x1b[2J\r\nkernels\x9b\u202e"
    assert page.find("h1")[0].text == spelt
    assert ringsmith("inspect k.rsk").succeeded().splitlines()[0] == f"program     {spelt}"


def test_a_description_with_only_the_oldest_keys_is_drawn(tuned: rs.Kernel) -> None:
    description = tuned.description
    oldest = ("kernel", "grid", "threads", "shared_bytes", "operations")
    description["launches"] = [{k: launch[k] for k in oldest} for launch in description["launches"]]
    del description["metadata"]
    assert len(parse(report.page(description)).rows("launches")) == 3
    assert "ntt, mul, intt" in report.summary(description)


def test_a_later_record_of_tuning_is_left_out(ringsmith: Command) -> None:
    page = page_of(ringsmith, product(tuning={"version": 2}))
    assert [heading.text for heading in page.find("h2")] == ["Kernels"]


@pytest.mark.parametrize(
    "record", [{"version": 1}, tuning(launch_us=[1.0]), tuning(best_us="fast"), "tuned"]
)
def test_a_malformed_record_leaves_the_old_page(ringsmith: Command, record: object) -> None:
    product(tuning=record).save("k.rsk")
    Path("k.html").write_text("old")
    assert "unknown shape" in ringsmith("inspect k.rsk --html k.html").refused()
    assert Path("k.html").read_text() == "old"


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent/k.html", "cannot write absent/k.html"), ("./k.rsk", "would replace the bundle")],
)
def test_a_bad_destination_is_refused(
    ringsmith: Command, mac: rs.Kernel, path: str, cause: str
) -> None:
    mac.save("k.rsk")
    assert cause in ringsmith(f"inspect k.rsk --json --html {path}").refused()
    assert rs.load("k.rsk").description == mac.description


def test_a_diamond_takes_two_lanes_and_hides_the_implied_wait() -> None:
    assert report.junctions([[], [0], [0], [0, 1, 2]]) == [
        Junction(lane=0, sources=[], passing=[], awaited=True),
        Junction(lane=1, sources=[0], passing=[0], awaited=True),
        Junction(lane=0, sources=[0], passing=[1], awaited=True),
        Junction(lane=0, sources=[0, 1], passing=[], awaited=False),
    ]


def test_a_chain_keeps_to_one_lane() -> None:
    assert {row.lane for row in report.junctions([range(i) for i in range(100)])} == {0}

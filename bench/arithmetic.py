"""Times every word and reduction that holds 30, 50 and 62 bits, on an NTT and a multiplication."""

import sys
from collections.abc import Iterator, Sequence

from bench import runner
from ringsmith._driver.tuning import space

_PROGRAMS = {"ntt": "poly.ntt", "multiply": "bgv.multiply --form coeff"}
_WIDTHS = (30, 50, 62)
# For each word, the widest prime that it holds, then the reductions that hold less in it.
_WORDS: dict[str, tuple[int, dict[str, int]]] = {
    "u32": (31, {"barrett": 30, "barrett-dq": 28, "barrett-1": 30, "shoup3": 0, "split": 0}),
    "u64": (62, {"barrett-dq": 60, "shoup3": 61, "split": 61}),
}
_F64_BITS = 50
_REDUCTIONS = (
    "shoup",
    "shoup3",
    "split",
    "montgomery",
    "barrett",
    "barrett-dq",
    "barrett-1",
    "barrett128",
)


def _choices(bits: int) -> Iterator[tuple[str, dict[str, str]]]:
    yield "default", {}
    if bits <= _F64_BITS:
        yield "f64", {"word": "f64"}
    for word, (widest, limits) in _WORDS.items():
        for reduction in _REDUCTIONS:
            if bits <= limits.get(reduction, widest):
                uses = space.uses_of(reduction)
                yield f"{word}-{reduction}", {"word": word, **dict.fromkeys(uses, reduction)}


def cases(n: int, limbs: int) -> list[runner.Case]:
    return [
        runner.Case(
            f"{name}-{bits}-{label}",
            f"{recipe} --n {n} --bits {bits}x{limbs}",
            {"version": 1, "arithmetic": [choice]} if choice else None,
        )
        for name, recipe in _PROGRAMS.items()
        for bits in _WIDTHS
        for label, choice in _choices(bits)
    ]


def main(argv: Sequence[str] | None = None) -> int:
    parser = runner.parser(__doc__)
    parser.add_argument("--n", type=int, default=65536)
    parser.add_argument("--limbs", type=int, default=32)
    options = parser.parse_args(argv)
    rows = runner.run(cases(options.n, options.limbs), options)
    return runner.report(rows, ("case", "arithmetic", "median_us"), options)


if __name__ == "__main__":
    sys.exit(main())

"""A schedule never changes an output bit."""

import pytest

from harness import Target
from operands import ring_of


@pytest.mark.parametrize(
    ("log_n", "choices"),
    [
        (10, {"passes": [10], "register_bits": 1}),
        (12, {"passes": [6, 6], "register_bits": 2, "threads": 1024}),
        (13, {"passes": [4, 9], "register_bits": 3}),
        (13, {"passes": [8, 5], "threads": 512}),
        (14, {"passes": [7, 7], "register_bits": 5, "threads": 64}),
        (15, {"passes": [5, 5, 5], "register_bits": 4, "threads": 32}),
        (17, {"passes": [4, 6, 7]}),
    ],
    ids=lambda value: "-".join(map(str, value["passes"])) if isinstance(value, dict) else None,
)
def test_cuts_and_block_shapes(target: Target, log_n: int, choices: dict[str, object]) -> None:
    ring = ring_of(1 << log_n, 59, 59)
    target.check_recipe("bgv.multiply", ring, schedule={"version": 1, **choices})

"""Each recipe, at every degree and with every option that changes its result."""

import pytest

import flint_oracle
import ringsmith as rs
from harness import Target
from operands import ring_of

# Successive degrees take these in turn, so that each word meets short and long transforms.
WIDTHS = [(60, 60), (50, 50), (30, 30), (55, 55), (60, 40)]


def in_default_form(name: str, ring: rs.Ring) -> rs.Ring:
    """`bgv.multiply` is taken in coefficient form, where it differs from `ckks.multiply`."""
    return ring.eval if name in {"poly.intt", "ckks.multiply"} else ring


@pytest.mark.parametrize("log_n", range(4, 18))
@pytest.mark.parametrize(("name", "turn"), [("poly.ntt", 0), ("poly.intt", 1), ("bgv.multiply", 2)])
def test_every_degree(target: Target, name: str, turn: int, log_n: int) -> None:
    ring = ring_of(1 << log_n, *WIDTHS[(log_n + turn) % len(WIDTHS)])
    target.check_recipe(name, in_default_form(name, ring))


@pytest.mark.parametrize(("name", "n"), [("ckks.multiply", 1 << 17), ("bgv.multiply", 16)])
def test_products_in_evaluation_form(target: Target, name: str, n: int) -> None:
    target.check_recipe(name, ring_of(n, 60, 50, 30).eval)


@pytest.mark.parametrize(("name", "n"), [("poly.multiply", 256), ("bgv.multiply", 1 << 14)])
def test_mixed_widths_in_no_order(target: Target, name: str, n: int) -> None:
    target.check_recipe(name, ring_of(n, 50, 60, 30, 50, 40, 60, 28))


@pytest.mark.parametrize(("name", "n"), [("poly.multiply", 32), ("poly.ntt", 2048)])
def test_256_limbs(target: Target, name: str, n: int) -> None:
    target.check_recipe(name, ring_of(n, *[60, 50, 30, 50] * 64))


@pytest.mark.parametrize(
    ("name", "n", "batch"),
    [
        ("poly.ntt", 16, 131),
        ("poly.intt", 1 << 15, 3),
        ("poly.multiply", 512, 1),
        ("bgv.multiply", 4096, 5),
        ("ckks.multiply", 64, 7),
    ],
)
def test_batches(target: Target, name: str, n: int, batch: int) -> None:
    target.check_recipe(name, in_default_form(name, ring_of(n, 55, 55, 55)), batch=batch)


@pytest.mark.parametrize(
    ("name", "n"), [("poly.ntt", 1 << 14), ("poly.intt", 128), ("poly.multiply", 1 << 13)]
)
def test_cyclic(target: Target, name: str, n: int) -> None:
    ring = rs.Ring(n, rs.primes(n, [60, 30]), cyclic=True)
    target.check_recipe(name, in_default_form(name, ring))


def test_cyclic_primes_that_have_no_2n_th_root(target: Target) -> None:
    target.check_recipe("poly.ntt", rs.Ring(16, [17, 113], cyclic=True))


@pytest.mark.parametrize(
    ("name", "n", "cyclic"),
    [("poly.ntt", 1 << 13, False), ("poly.intt", 64, False), ("poly.ntt", 256, True)],
)
def test_given_roots(target: Target, name: str, n: int, cyclic: bool) -> None:
    moduli = rs.primes(n, [58, 45])
    roots = [pow(flint_oracle.smallest_root(q, n if cyclic else 2 * n), 11, q) for q in moduli]
    ring = rs.Ring(n, moduli, roots=roots, cyclic=cyclic)
    target.check_recipe(name, in_default_form(name, ring))


@pytest.mark.parametrize(
    ("name", "n", "batch"),
    [("poly.ntt", 1 << 16, None), ("bgv.multiply", 2048, 3), ("ckks.multiply", 16, None)],
)
def test_32_bit_storage(target: Target, name: str, n: int, batch: int | None) -> None:
    ring = in_default_form(name, ring_of(n, 31, 30, 24))
    target.check_recipe(name, ring, batch=batch, storage="u32")

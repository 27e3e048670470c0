"""The depth and the error of series and of NumPy's functions, as the manual gives them."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from numpy import polynomial

import ringsmith as rs
from ringsmith._api import tracing
from ringsmith._he import clear, lowering
from ringsmith._he.passes import pipeline

pytestmark = pytest.mark.filterwarnings("error")

CKKS = rs.CKKS(4096, bits=[60] + [45] * 16, special_bits=[60], scale=2**45)
MANUAL = (Path(__file__).parents[2] / "docs/reference/functions.md").read_text()
# Each row of the manual's table has a function, an interval and its levels.
ROWS = re.findall(r"^\| `(.+?)` \| \[(.+?), (.+?)\] \| (\d+) \|", MANUAL, re.MULTILINE)


def evaluated(function, interval, *values):
    """What the sums and products that stand for a function give, and their interface."""
    types = [CKKS.ciphertext(interval=interval)] * len(values)
    plan = pipeline.planned(tracing.record(function, "f", types))
    analysis, findings = pipeline.analysed(plan)
    found = dict(clear.evaluate(plan.expanded, values))[plan.expanded.results[0]]
    assert not findings
    if interval and not np.iscomplexobj(found):
        low, high = analysis.results[0].interval
        assert low - 1e-9 <= found.min() <= found.max() <= high + 1e-9
    return found, lowering.describe(plan.circuit, analysis)


@pytest.mark.parametrize("degree", [1, 2, 3, 7, 8, 30, 63, 64, 511])
def test_a_chebyshev_series_has_the_least_depth_and_few_products(degree):
    series = polynomial.Chebyshev(np.random.default_rng(degree).normal(size=degree + 1))
    x = np.linspace(-1, 1, CKKS.slots)
    found, interface = evaluated(lambda x: x.polynomial(series), None, x)
    assert found == pytest.approx(series(x), abs=1e-8)
    assert interface.depth == math.ceil(math.log2(degree + 1))
    assert interface.operations.get("multiply", 0) <= 2.2 * math.sqrt(degree) + math.log2(degree)


@pytest.mark.parametrize(
    "name", ["Polynomial", "Chebyshev", "Legendre", "Laguerre", "Hermite", "HermiteE"]
)
@pytest.mark.parametrize("own", [{}, {"domain": (1, -2)}, {"domain": (-2, 2), "window": (0, 3)}])
@pytest.mark.parametrize("interval", [None, (-1, 1)])
def test_any_series_equals_numpys(name, own, interval):
    series, x = getattr(polynomial, name)([0.5, -1, 0, 0.25, 2], **own), np.linspace(-1, 1, 2048)
    found, _ = evaluated(lambda x: x.polynomial(series), interval, x)
    assert found == pytest.approx(series(x), abs=1e-9)


def test_a_domain_takes_no_level_after_a_product_by_constants():
    series, x = polynomial.Chebyshev(np.ones(8), domain=(-8, 9)), np.ones(2048)
    assert evaluated(lambda x: x.polynomial(series), None, x)[1].depth == 1 + 3
    assert evaluated(lambda x: (np.ones((2, 2)) @ x + 1).polynomial(series), None, x)[1].depth == 4


@pytest.mark.parametrize(("terms", "value"), [([], 0), ([2], 2), (polynomial.Chebyshev([3, 0]), 3)])
def test_a_constant_is_a_polynomial(terms, value):
    assert (evaluated(lambda x: x.polynomial(terms), (0, 1), np.ones(2048))[0] == value).all()


def test_the_manual_lists_the_functions():
    assert len(ROWS) >= 10


@pytest.mark.parametrize(("text", "low", "high", "levels"), ROWS)
def test_a_function_has_its_documented_depth_and_error(text, low, high, levels):
    interval = tuple(float(end.replace("\N{MINUS SIGN}", "-")) for end in (low, high))
    names = sorted(set(re.findall(r"\b[xy]\b", text)))
    function = eval(f"lambda {', '.join(names)}: {text}", {"np": np})
    x = np.linspace(*interval, CKKS.slots)
    values = [x, x[::-1]][: len(names)]
    found, interface = evaluated(function, interval, *values)
    assert interface.depth == int(levels)

    expected = np.broadcast_to(function(*values), x.shape).astype(float)
    error, size = np.abs(found - expected), np.abs(expected).max()
    has_corner = re.search("abs|sign|imum|clip|>", text) or (text, low) == ("np.sqrt(x)", "0")
    gaps = [abs(x) - 1] if "clip" in text else [values[0] - values[-1] if "y" in names else x]
    share = 0.001 if "sqrt" in text else 0.01 * (2 if "clip" in text else 1)
    outside = np.abs(gaps[0]) >= (share * np.abs(gaps[0]).max() if has_corner else 0)
    assert error[outside].max() <= 1e-4 * size
    if not re.search("sign|>", text):
        assert error.max() <= 0.004 * size


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.float64(2) * x - np.arange(2048) / 999 * x + np.negative(x) / np.float32(4),
        lambda x: np.subtract(1, np.square(x)) + np.conj(x) + np.power(x, 3) + x**2.0,
        lambda x: 3 / x + x**-2 + x**1.5 + np.sin(x) / x,
        lambda x: np.maximum(0.5, x) + np.minimum(x, 9) + abs(-x) + np.clip(x, None, 7),
        lambda x: (
            (np.float64(0.5) < x) + 2.0 * (x <= 0) + 4.0 * (np.full(2048, 3) >= x) + np.sign(-x)
        ),
        lambda x: np.log(np.exp(x) + x * x),
    ],
)
def test_numpys_spellings_mean_what_they_do_for_arrays(function):
    x = np.linspace(1, 2, 2048)
    assert evaluated(function, (1, 2), x)[0] == pytest.approx(function(x), abs=2e-3)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 / (1 + np.exp(-x)),
        lambda x: np.exp(x) / (1 + np.exp(x)),
        lambda x: np.log(1 + np.exp(x)),
        lambda x: (np.exp(x / 2) - np.exp(-x / 2)) / (np.exp(x / 2) + np.exp(-x / 2)),
    ],
)
def test_nested_functions_are_approximated_as_one(function):
    x = np.linspace(-8, 8, 2048)
    found, interface = evaluated(function, (-8, 8), x)
    assert np.abs(found - function(x)).max() <= 1e-4 * function(x).max()
    assert interface.depth == 6


def test_steps_that_refine_a_function_are_kept():
    def newton(x):
        y = 1 / np.sqrt(x)
        return y * (1.5 - 0.5 * x * y * y)

    x = np.linspace(1, 4, 2048)
    assert evaluated(newton, (1, 4), x)[0] == pytest.approx(x**-0.5, abs=1e-7)


@pytest.mark.parametrize(
    ("function", "interval", "error"),
    [
        (lambda x, y: np.exp(x) / (np.exp(x) + np.exp(y)), (-3, 3), 1e-3),
        (lambda x, y: np.log(np.exp(x) + np.exp(y)), (-3, 3), 1e-3),
        (lambda x, y: x / (x + y), (0.1, 100), 1e-3),
        (lambda x, _: np.tanh(np.sqrt(x)), (0, 4), 1e-2),  # No polynomial fits the whole.
    ],
)
def test_a_function_keeps_the_digits_that_a_later_one_needs(function, interval, error):
    x, y = np.random.default_rng(0).uniform(*interval, (2, 2048))
    x[:3], y[:3] = interval[:1] + interval, interval + interval[:1]
    assert evaluated(function, interval, x, y)[0] == pytest.approx(function(x, y), abs=error)


def test_a_root_takes_the_slightly_negative_values_of_an_approximation():
    x = np.linspace(-1, 1, 2048)
    found, _ = evaluated(lambda x: np.sqrt(x.within(-5e-4, 1)), None, x.clip(-5e-4))
    assert found == pytest.approx(np.sqrt(x.clip(0)), abs=0.01)


@pytest.mark.parametrize("error", [1e-2, 1e-4, 1e-7])
def test_an_approximation_keeps_to_its_error(error):
    x = np.linspace(1, 11, 2048)
    found, _ = evaluated(lambda x: x.approximate(np.log, (1, 11), error=error), None, x)
    assert error / 100 < np.abs(found - np.log(x)).max() <= error


def test_an_approximation_of_a_degree_is_numpys_interpolant():
    x = np.linspace(-2, 3, 2048)
    found, interface = evaluated(lambda x: x.approximate(math.erf, degree=15), (-2, 3), x)
    expected = polynomial.Chebyshev.interpolate(np.vectorize(math.erf), 15, (-2, 3))
    assert (found, interface.depth) == (pytest.approx(expected(x), abs=1e-11), 5)


@pytest.mark.parametrize(
    ("interval", "function", "message"),
    [
        (None, lambda x: np.tanh(x + 1), r"tanh is approximated .* ciphertext\(interval="),
        (None, lambda x: x > 0, "a comparison is approximated"),
        ((0, 1), lambda x: np.exp(x * 1j), "not known to be real"),
        ((-1, 1), lambda x: 1 / x, r"interval \[-1, 1\] holds 0"),
        ((0, 1), lambda x: np.log(x + 0), "log has no finite real value at 0"),
        ((-1, 1), lambda x: x**0.5, "sqrt has no finite real value at -1"),
        ((-3, -1), lambda x: np.exp(np.sqrt(x)), "sqrt has no finite real value at -3"),
        ((-1, 2), lambda x: 1 / (np.exp(x) - 1), "holds 0"),
        ((0, 3), lambda x: np.floor(x + 0), "no polynomial up to degree 2047"),
        ((0, 1), lambda x: np.isnan(x + 0), "there is no isnan"),
        ((0, 1), lambda x: np.sum(x, axis=1), "NumPy cannot see"),
        ((0, 1), lambda x: x.approximate(np.exp, error=1, degree=1), "not both"),
        ((0, 1), lambda x: x.approximate(np.exp, error=0), "a positive number"),
        ((0, 1), lambda x: x.approximate(np.exp, degree=10**6), "from 1 to 2047"),
        ((0, 1), lambda x: x.approximate(lambda v: v.no_such), "AttributeError"),
        ((0, 1), lambda x: x.polynomial(polynomial.Chebyshev([1, np.nan])), "finite coeff"),
        ((0, 1), lambda x: x.within(1, 0), "low end first"),
        ((0, 1), lambda x: x.in_blocks(12), "a power of two"),
        ((0, 1), lambda x: np.ones((8, 8)) @ x.in_blocks(4), "does not fit blocks of 4"),
        ((0, 1), lambda x: x.in_blocks(4) + x.in_blocks(8), "blocks of 4 and 8"),
        (None, lambda x: x.lowest_level(), "how large the values are"),
    ],
)
def test_a_function_that_cannot_be_had_is_refused_at_its_line(interval, function, message):
    with pytest.raises(rs.Error, match=message) as caught:
        rs.compile(function, [CKKS.ciphertext(interval=interval)], target="cpu")
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}: ")


def test_integers_have_no_approximations():
    bfv = rs.BFV(16, bits=[50], plain_modulus=97)
    with pytest.raises(rs.CompileError, match="only CKKS approximates exp"):
        rs.compile(lambda x: np.exp(x + 1), [bfv.ciphertext()], target="cpu")

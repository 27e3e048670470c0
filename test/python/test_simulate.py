"""`simulate`, and the warnings that a program's author gets. Nothing here is compiled."""

import functools
import inspect
import math
import warnings

import numpy as np
import pytest
from numpy.polynomial import Chebyshev

import ringsmith as rs
from ringsmith._api import sources
from ringsmith._driver.compiler import Options

pytestmark = pytest.mark.filterwarnings("error")

CKKS = rs.CKKS(1024, bits=[60] + [40] * 4, special_bits=[60], scale=2**40)
LARGE = rs.CKKS(16384, bits=[60] + [40] * 4, special_bits=[60], scale=2**40)
DEEP = rs.CKKS(64, bits=[60] + [40] * 14, special_bits=[60], scale=2**40)
LAST = rs.CKKS(1024, bits=[60], special_bits=[60], scale=2**40)
NARROW = rs.CKKS(1024, bits=[60] + [39] * 4, special_bits=[60], scale=2**40)
COARSE = rs.CKKS(1024, bits=[60, 24, 24], special_bits=[60], scale=2**24)
BGV = rs.BGV(64, bits=[40, 40], special_bits=[40], plain_modulus=257)
SIGMOID = Chebyshev.interpolate(lambda x: 1 / (1 + np.exp(-x)), 9, (-10, 10))
# The same in powers of x, whose last coefficient is near 1e-8.
POWERS = np.polynomial.Polynomial.cast(SIGMOID).coef * (np.arange(10) % 2) + np.eye(10)[0] / 2


def warnings_of_compiling(function, context, interval=None):
    types = [context.ciphertext(interval=interval)] * len(inspect.signature(function).parameters)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        sources.of_function(function, "f", types, Options("cpu"))
    return said


@pytest.mark.parametrize(
    ("context", "interval", "function", "message"),
    [
        (LAST, (0, 2000), lambda x: x.sum(), r"may reach 1.02e\+06, .* up to 5.24e\+05.* wraps"),
        (NARROW, (0, 1.3), lambda x: x**16, r"may reach 66.5, .* 2\^55"),
        (NARROW, None, lambda x: x**16, r"scale has grown to 2\^55, so it wraps"),
        (LAST, None, lambda x: (x * 4000).sum(), "even for arguments of size 1 .* wraps"),
        (COARSE, (-1, 1), lambda x: x / 3000, "may drown"),
        (LARGE, (-10, 10), lambda x: x.polynomial(POWERS), "may drown"),
        (LARGE, None, lambda x: x.polynomial(POWERS), "coefficient .*e-0[89] loses its digits"),
        (CKKS, (0, 1e13), lambda x: x * 1.3e-11, "1.3e-11 loses its digits, all but 6 bits"),
        (CKKS, None, lambda x: x * np.linspace(0, 1e-9, 512), "at most 1e-09 loses its digits"),
        (CKKS, (-11, 11), lambda x: x.polynomial(SIGMOID.truncate(8)), r"only on \[-10, 10\]"),
        (DEEP, (-8, 8), lambda x: np.exp(x) * np.exp(-x), "magnifies the errors of its approx"),
        (DEEP, None, lambda x: np.exp(y := x.within(-8, 8)) * np.exp(-y), "magnifies the errors"),
        (DEEP, (-8, 8), lambda x: np.exp(x) * (x < 0), "approximations to 0.0.* up to 0.9"),
        (DEEP, (1, 2), lambda x: 1 / (np.eye(3) @ x).within(1, 2), r"slot 3 lies in \[0, 0\]"),
        (CKKS, None, lambda x: np.ones((16, 8)) @ (np.ones((8, 4)) @ x), "blocks of 8 and 16"),
        (BGV, None, lambda x: np.ones((4, 2)) @ (np.ones((2, 2)) @ x), "blocks of 2 and 4"),
    ],
)
def test_a_doubtful_program_is_warned_of_at_its_line(context, interval, function, message):
    line = function.__code__.co_firstlineno
    said = warnings_of_compiling(function, context, interval)
    assert {(each.filename, each.lineno) for each in said} == {(__file__, line)}
    with pytest.warns(UserWarning, match=f"test_simulate.py:{line}: .*{message}"):
        warnings.warn("\n".join(str(each.message) for each in said), stacklevel=1)


@pytest.mark.parametrize(
    ("context", "interval", "function"),
    [
        (LAST, (0, 1000), lambda x: x.sum()),
        (LAST, None, lambda x: x.sum()),
        (LAST, (-1e5, 1e5), lambda x: (x * 100 - x * 99, x - x, x.rotate(1).rotate(-1) - x)),
        (NARROW, (-1, 1), lambda x: x**16),
        (NARROW, None, lambda x: (x * 0.5) ** 8),
        (LARGE, (-1, 1), lambda x: x.polynomial(POWERS)),
        (CKKS, None, lambda x: x.polynomial(SIGMOID.truncate(8))),
        (CKKS, None, lambda x: x.approximate(np.log, (100, 200))),
        (CKKS, (-1, 1), lambda x: x + x * 1e-13),
        (CKKS, (0, 1e9), lambda x: (x * x).within(0, 100) ** 2 * 0.5 * x.within(0, 10)),
        (CKKS, None, lambda x, y: 1j * x * y),
        (COARSE, None, lambda x: x.polynomial([1, 0.5, 0.3, 0.02])),
        (DEEP, (-3, 3), lambda x: np.sin(x) ** 2 + np.cos(x) ** 2 - 1),
        (DEEP, (-3, 3), lambda x: np.tanh(x) * (x > 0) + x.approximate(np.exp, degree=1)),
        (DEEP, (0, 1), lambda x: np.exp(x.within(-50, 50))),
        (DEEP, None, lambda x: np.exp(x.approximate(np.log, (100, 200)))),
    ],
)
def test_a_sound_program_stays_quiet(context, interval, function):
    assert [str(each.message) for each in warnings_of_compiling(function, context, interval)] == []


def test_a_line_in_a_loop_is_warned_of_once():
    said = warnings_of_compiling(lambda x: [x.rotate(k) * (k * 1e-14) for k in (1, 2, 3)], CKKS)
    assert len(said) == 1


def test_too_little_depth_says_how_many_levels_are_needed():
    with pytest.raises(rs.CompileError, match="needs 9 levels, and the 5 primes give 4"):
        rs.simulate(lambda x: (x**128 + x) ** 2 * 0.5, [CKKS.ciphertext()], 1)


def test_too_much_noise_says_how_many_levels_are_needed():
    assert rs.simulate(lambda x: x**4, [BGV.ciphertext()], 1).errors == [0]
    with pytest.raises(rs.CompileError, match=r"needs 10 levels of products, and this is level 4"):
        rs.simulate(lambda x: x**1024, [BGV.ciphertext()], 1)


def test_a_very_deep_program_is_refused_like_any_other():
    with pytest.raises(rs.CompileError, match="needs 2000 levels"):
        rs.simulate(lambda x: math.prod([x] * 2000, start=x), [CKKS.ciphertext()], 1)


def test_a_report_has_the_values_and_a_row_for_each_line():
    def function(x, w):
        scores = (x * w).sum(4)
        return scores * scores, x

    x, w = np.linspace(-1, 2, 512), np.arange(512) % 3
    report = rs.simulate(function, [CKKS.ciphertext(), CKKS.plaintext()], x, w)
    expected = sum(np.roll(x * w, -k) for k in range(4)) ** 2
    assert report.results[0] == pytest.approx(expected)
    assert report.results[1].tolist() == x.tolist()
    assert 0 < report.errors[1] < report.errors[0] < 1e-5
    heading, sums, squares, *_ = (row.split("  ") for row in str(report).splitlines())
    columns = "line interval level scale error headroom cost keys"
    assert " ".join(heading).split() == columns.split()
    assert f"test_simulate.py:{function.__code__.co_firstlineno + 1}" in sums
    assert sums[-1].strip() == "rotation by 1, rotation by 2"
    assert f"{expected.max():.4g}]" in " ".join(squares)


def test_integers_are_simulated_exactly():
    t = rs.primes(64, [55])[0]
    bfv = rs.BFV(64, bits=[60] * 4, special_bits=[60], plain_modulus=t)
    values = [t - 1 - i for i in range(64)]
    report = rs.simulate(lambda x: (x * x).sum() - 1, [bfv.ciphertext()], values)
    assert report.results[0].tolist() == [sum(v * v for v in values) % t - 1] * 64
    assert report.errors == [0]


def test_values_that_go_wrong_are_warned_of():
    with pytest.warns(UserWarning, match=r"the result reaches 1.02e\+06.* wraps"):
        assert rs.simulate(lambda x: x.sum(), [LAST.ciphertext()], 2000).errors == [math.inf]
    with pytest.warns(UserWarning, match=r"lie in \[3, 3\], which is not within .* \[0, 2\]"):
        report = rs.simulate(lambda x: x.within(0, 2), [LAST.ciphertext()], 3)
    assert "not within" in str(report)
    with pytest.warns(UserWarning, match=r"log holds only on \[1, 2\], but .* is \[0, 1.5\]"):
        rs.simulate(lambda x: x.approximate(np.log, (1, 2)), [CKKS.ciphertext()], [1.5])


def test_magnified_approximations_are_warned_of_only_for_values_that_magnify_them():
    def function(x):
        return np.exp(x) * np.exp(-x)

    types = [DEEP.ciphertext(interval=(-6, 6))]
    assert rs.simulate(function, types, 0.5).errors[0] < 0.01
    with pytest.warns(UserWarning, match="magnifies the errors"):
        assert rs.simulate(function, types, -6).errors[0] > 0.01


@pytest.mark.parametrize("make", [LAST.ciphertext, functools.partial(LAST.tensor, 2)])
def test_float32_values_may_reach_the_ends_of_their_interval(make):
    values = np.float32([0, 0.1])
    for interval in [(0, 0.1), (values.min(), values.max())]:
        report = rs.simulate(lambda x: -x, [make(interval=interval)], values)
        assert report.results[0][:2] == pytest.approx(-values)
    with pytest.raises(rs.InputError, match="is outside"):
        rs.simulate(lambda x: -x, [make(interval=(0, 0.1))], np.nextafter(values, 1))


def test_an_error_allows_for_the_rounding_of_the_reports_own_results():
    """The ciphertexts cancel exactly, but floats do not."""
    context = rs.CKKS(64, bits=[60, 50], special_bits=[60], scale=2**50)
    for seed in range(20):
        values = np.random.default_rng(seed).uniform(0, 300, (3, 32))
        types = [context.ciphertext(), context.ciphertext(), context.plaintext()]
        report = rs.simulate(lambda x, y, p: p - (p - x * y + x * y), types, *values)
        assert 0 < np.abs(report.results[0]).max() < report.errors[0] < 1e-9


def test_one_large_slot_does_not_wrap():
    """Its size is spread over all the coefficients."""
    report = rs.simulate(lambda x: x * 100, [LAST.ciphertext()], [1e5])
    assert report.errors[0] < 1e-5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.simulate(3, [CKKS.ciphertext()], 1), "takes a function"),
        (lambda: rs.simulate(abs, CKKS.ciphertext(), 1), "types must be a list"),
        (lambda: rs.simulate(abs, [CKKS.ciphertext()]), "each of the 1 types, not 0"),
        (lambda: rs.simulate(abs, [CKKS.ciphertext(interval=(0, 1))], [1, 2]), "2 is outside"),
        (lambda: rs.simulate(abs, [CKKS.ciphertext(interval=(0, 1))], 1j), "is outside"),
        (lambda: rs.simulate(abs, [LAST.ciphertext()], 1e9), "hold values below"),
        (lambda: CKKS.ciphertext(interval=(1, 0)), "low end first"),
        (lambda: CKKS.ciphertext(interval=(0, math.inf)), "finite real number"),
        (lambda: CKKS.plaintext(interval=3), "a pair"),
        (lambda: BGV.ciphertext(interval=(0, 1)), "only CKKS has intervals"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(rs.Error, match=message):
        call()

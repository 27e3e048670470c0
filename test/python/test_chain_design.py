"""Chains of word-sized primes for levels of given widths. Nothing here is compiled."""

import itertools
import json
import math

import flint
import pytest

import ringsmith as rs
from ringsmith._api import tracing
from ringsmith._he.types import chain_of
from ringsmith._schemes.chain_design import Segment, designed

pytestmark = pytest.mark.filterwarnings("error")


def check(chain, n, widths, widest=30):
    assert len(set(chain.moduli)) == len(chain.moduli)
    assert all(
        flint.fmpz(q).is_prime() and q % (2 * n) == 1 and q < 2**widest for q in chain.moduli
    )
    sizes = [math.log2(math.prod(chain.moduli[start:stop])) for start, stop, _ in chain.levels]
    assert sizes[0] > widths[0] - 0.75
    steps = [upper - lower for lower, upper in itertools.pairwise(sizes)]
    assert steps == pytest.approx(widths[1:], abs=0.75)


@pytest.mark.parametrize("bits", [25, 31, 35, 40, 45, 50, 59])
def test_any_scale_fills_its_words_where_narrow_primes_are_scarce(bits):
    widths = [bits + 20] + [bits] * 12
    chain = chain_of(rs.CKKS(2**16, bits=widths, prime_bits=30))
    check(chain, 2**16, widths)
    assert chain.limbs(chain.top) <= sum(widths) / min(bits, 26) + 1


def test_levels_above_those_that_trade_leave_no_prime_idle():
    segments = [Segment(1, 53), Segment(3, 30), Segment(13, 40), Segment(8, 60, nested=True)]
    chain = designed(2**16, [*segments, Segment(4, 50)], scale=2.0**40)
    check(chain, 2**16, [53] + [30] * 3 + [40] * 13 + [60] * 8 + [50] * 4)
    assert chain.primes(chain.top) == chain.moduli
    assert len(chain.moduli) <= 47
    assert all(chain.holds(level, level - 1) for level in range(18, 26))


def test_squares_land_on_each_levels_default_scale():
    context = rs.CKKS(2**16, bits=[60] + [40] * 30, special_bits=[31] * 6, prime_bits=30)

    def squares(x):
        for _ in range(30):
            x = x * x
        return x

    (result,) = tracing.trace(squares, "squares", [context.ciphertext()]).results
    assert result.type == context.ciphertext(levels=0, scale=2**40)
    assert all(abs(math.log2(context.ciphertext(levels=k).scale) - 40) < 0.3 for k in range(31))


def test_an_exact_scale_is_that_of_every_level():
    context = rs.CKKS(2**16, bits=[60, 40, 40], prime_bits=30, exact_scale=True)
    assert {context.ciphertext(levels=k).scale for k in range(3)} == {2**40}


def test_given_special_primes_are_left_alone():
    special = rs.primes(1024, [30] * 2)
    context = rs.CKKS(1024, bits=[60, 60], special_moduli=special, prime_bits=30, scale=2**50)
    check(chain_of(context), 1024, [60, 60])
    assert set(special).isdisjoint(context.moduli)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"bits": [60, 40], "prime_bits": 12}, "prime_bits is from 20 to 62, not 12"),
        ({"bits": [60, 40], "prime_bits": "30"}, "prime_bits is from 20 to 62, not '30'"),
        ({"moduli": [786433]}, "give n and bits, and no moduli"),
        ({"bits": [60, 18], "scale": 2**30}, "too few primes of at most 30 bits"),
        ({"bits": [60] + [23] * 30}, "too few primes of at most 30 bits"),
        ({"bits": [60] * 200}, "more than the 255 limbs"),
        ({"bits": [60, 40], "manual": True}, "only CKKS in automatic mode"),
        ({"bits": [60, 40], "scale": -1}, "a scale must be a positive number"),
        ({"bits": [60, 2000]}, "a scale must be a positive number"),
    ],
)
def test_parameters_that_make_no_chain(keywords, message):
    with pytest.raises(rs.ParameterError, match=message):
        rs.CKKS(2**16, **{"prime_bits": 30} | keywords)


def test_a_type_must_be_on_a_level():
    context = rs.CKKS(64, bits=[60] * 3, special_bits=[31], prime_bits=30, scale=2**50)
    assert context.ciphertext(levels=1) == context.ciphertext(limbs=4)
    for keywords, message in [
        ({"limbs": 3}, "limbs must be one of 2, 4, 6, not 3"),
        ({"levels": 3}, "levels must be from 0 to 2, not 3"),
        ({"levels": 1, "limbs": 4}, "give limbs or levels, not both"),
    ]:
        with pytest.raises(rs.ParameterError, match=message):
            context.ciphertext(**keywords)
    with pytest.raises(rs.CompileError, match=r"needs 3 levels, .* give 2, .* add a level of 50"):
        rs.simulate(lambda x: x**8, [context.ciphertext()], 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda chain: chain["levels"].reverse(),
        lambda chain: chain["levels"].clear(),
        lambda chain: chain["levels"][1].update(stop=9),
        lambda chain: chain["levels"][1].update(start=0.0),
        lambda chain: chain["levels"][0].update(scale=None),
        lambda chain: chain["levels"][1].update(scale=-1),
        lambda chain: chain["levels"][1].update(scale=[]),
        lambda chain: chain.update(fresh=4),
        lambda chain: chain.pop("floor"),
    ],
)
def test_a_damaged_chain_is_refused(damage):
    context = rs.CKKS(64, bits=[60] * 3, prime_bits=30)
    stored = json.loads(bytes(rs.Signature(context, [], [], {})))
    assert rs.Signature.load(json.dumps(stored).encode()).context == context
    damage(stored["context"]["chain"])
    with pytest.raises(rs.FileError, match="is damaged"):
        rs.Signature.load(json.dumps(stored).encode())

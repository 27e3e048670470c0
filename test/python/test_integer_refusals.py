"""Sizes beyond the limits, and mistakes in programs and operands of integers, get one message."""

import json
import re

import numpy as np
import pytest

import ringsmith as rs

BYTES = rs.Integers(8).array(4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bigint.multiply", "needs --operand-bits"),
        ("bigint.multiply --operand-bits 0", "from 1 to 4194304, not 0"),
        ("bigint.multiply --operand-bits 4194305", "from 1 to 4194304, not 4194305"),
        ("bigint.multiply --operand-bits 64 --n 16", "does not take --n"),
        ("bigint.multiply --operand-bits 64 --storage u32", "integers are in 64-bit words"),
        ("bigint.multiply --operand-bits 4194304 --batch 100000", "at most 1073741824 words"),
        ("heaan.multiply --n 16 --log-q 30", "needs --log-big-q"),
        ("heaan.multiply --n 262144 --log-big-q 30", "a power of two from 16 to 131072"),
        ("heaan.multiply --n 16 --log-big-q 4097", "log Q must be from 1 to 4096"),
        ("heaan.multiply --n 16 --log-q 31 --log-big-q 30", "log q must be from 1 to 30"),
        ("cyclotomic.multiply --index 0 --modulus 7", "the index must be from 1 to 131072"),
        ("cyclotomic.multiply --index 131073 --modulus 7", "the index must be from 1 to 131072"),
        ("cyclotomic.multiply --index 65539 --modulus 7", "degree 65538, but the limit is 65536"),
        ("cyclotomic.multiply --index 7 --modulus 1", "the modulus must be at least 2"),
        (f"cyclotomic.multiply --index 7 --modulus {2**512 + 1}", "at most 2^512"),
        ("poly.ntt --n 16 --moduli 97 --index 7", "does not take --index"),
    ],
    ids=lambda text: text[:60],
)
def test_a_recipe_is_refused(ringsmith, tmp_path, arguments, message):
    assert message in ringsmith(f"compile {arguments} --target cpu -o out.rsk").refused()
    assert not (tmp_path / "out.rsk").exists()


@pytest.mark.parametrize(
    ("parameters", "product", "message"),
    [
        ({"operand_bits": 1 << 22}, "goldilocks", "at most 131072 coefficients or digits"),
        ({"n": 16, "log_big_q": 100}, "goldilocks", "too few primes"),
        ({"n": 16, "log_big_q": 2400}, "karatsuba", 'cannot be "karatsuba"'),
    ],
)
def test_a_product_that_cannot_hold_the_operands_is_refused(parameters, product, message):
    recipe = "heaan.multiply" if "n" in parameters else "bigint.multiply"
    with pytest.raises(rs.CompileError, match=message):
        rs.compile(recipe, target="cpu", schedule={"product": product}, **parameters)


def test_the_command_line_runs_and_checks_a_product(ringsmith):
    ringsmith(
        "compile cyclotomic.multiply --index 3 --modulus 0x10000000000000005 -o k.rsk"
    ).succeeded()
    kind = rs.Integers(65).array(2)
    np.save("a.npy", kind.pack([2**64 + 4, 1]))
    np.save("large.npy", kind.pack([0, 2**64 + 5]))
    ringsmith("run k.rsk a.npy a.npy -o square.npy").succeeded()
    # (X - 1)^2 = -3 X modulo X^2 + X + 1
    assert kind.unpack(np.load("square.npy")) == [0, 2**64 + 2]
    refusal = ringsmith("run k.rsk a.npy large.npy -o none.npy").refused()
    assert "large.npy is not reduced: the integer at [1] is not below the modulus" in refusal
    assert "integers of 65 bits" in ringsmith("inspect k.rsk").succeeded()
    ringsmith("inspect k.rsk --html k.html").succeeded()
    assert json.loads(ringsmith("bench k.rsk --json").succeeded())["median_us"] > 0


@pytest.mark.parametrize(
    ("kind", "inside", "outside"),
    [
        (rs.Integers(70), [[2**64 - 1, 63]], [[0, 64]]),
        (rs.Integers(70, signed=True), [[0, 2**64 - 32], [5, 31]], [[0, 2**64 - 33], [0, 32]]),
        (rs.Integers(below=2**64 + 5), [[4, 1], [2**64 - 1, 0]], [[5, 1], [0, 2]]),
    ],
    ids=repr,
)
def test_an_integer_out_of_range_is_refused(kind, inside, outside):
    """A call checks in Python, and `map` in the C runtime."""
    kernel = rs.compile(lambda x: x, [kind], target="cpu")
    for call in (kernel, lambda words: next(kernel.map([(words,)], progress=False))):
        for words in inside:
            assert call(np.array(words, np.uint64)).tolist() == words
        for words in outside:
            with pytest.raises(rs.InputError, match="not reduced"):
                call(np.array(words, np.uint64))


def test_a_result_is_unpacked_by_its_own_type(mac):
    kind = rs.Integers(32).array(2)
    kernel = rs.compile(lambda a, b: (a - b, a * b, a.sum() % 7), [kind] * 2, target="cpu")
    results = kernel(kind.pack([1, 2**31]), kind.pack([2, 4]))
    unpacked = [rs.Integers.of_result(kernel, i).unpack(words) for i, words in enumerate(results)]
    assert unpacked == [[-1, 2**31 - 4], [2, 2**33], (1 + 2**31) % 7]
    for words in results[:2]:
        with pytest.raises(rs.InputError, match=r"outside the range of Integers\(32\).*of_result"):
            kind.unpack(words)
    for arguments, cause in [([kernel, 3], "from 0 to 2"), ([mac], "residues"), ([kind], "kernel")]:
        with pytest.raises(rs.ParameterError, match=cause):
            rs.Integers.of_result(*arguments)


def test_words_of_any_type_and_place_are_taken():
    kernel = rs.compile(lambda x: x * 2, [rs.Integers(8, signed=True).array(2)], target="cpu")
    for words in ([[-3], [4]], np.array([[-3], [4]], np.int8), kernel.upload([[-3], [4]])):
        assert np.asarray(kernel(words)).view(np.int64).tolist() == [[-6], [8]]
    with pytest.raises(rs.InputError, match="not a 64-bit word"):
        kernel([[2**64], [0]])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x + 0.5, "must be an Int or an integer, not float"),
        (lambda x: x + x[:3], "the axes [4] and [3] do not broadcast"),
        (lambda x: x[4], "4 takes nothing from an axis of extent 4"),
        (lambda x: x[0, 0], "too many indices"),
        (lambda x: x >> -1, "a shift is by 0 to"),
        (lambda x: x & 5, "a mask must be 2^k - 1"),
        (lambda x: x % x, "a divisor must be a constant"),
        (lambda x: x // 0, "a divisor must be positive"),
        (lambda x: x.sum(1), "axis 1 is out of range"),
        (lambda x: x[0].convolve(x), "cannot be a polynomial"),
        (lambda x: x.convolve(x, negacyclic=True), "a power of two N from 16 on, not 4"),
        (lambda x: x or -x, "cannot be compared"),
        (lambda x: rs.Int.stack([x, x[0]]), "cannot stack different shapes"),
        (lambda x: rs.HEAAN(16, 30).rescale(x), "is not a ciphertext of this scheme"),
        (lambda _: 3, "must return integers"),
    ],
)
def test_a_mistake_is_shown_at_its_line(function, message):
    with pytest.raises(rs.Error, match=rf"test_integer_refusals\.py:\d+.*{re.escape(message)}"):
        rs.compile(function, [BYTES], target="cpu")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.Integers(8, below=3), "or only `below`"),
        (lambda: rs.Integers((1 << 24) + 1), "at most 16777216 bits"),
        (lambda: BYTES.pack([1, 2, 3]), "have shape [3], not [4]"),
        (lambda: BYTES.pack([1, 2, 3, 256]), "outside the range of Integers(8)"),
        (lambda: BYTES.pack([1, 2, 3, 0.5]), "only integers"),
        (lambda: rs.CyclotomicFV(64, 2**100), "only for an odd index"),
        (lambda: rs.CyclotomicFV(65535, 2**100), "2048 slots"),
        (lambda: rs.CyclotomicFV(7, 2**100).client().encrypt([1, 2]), "made of bits"),
        (lambda: rs.CyclotomicFV(7, 2**100).client().encrypt([1]), "has 2 bits"),
        (lambda: rs.HEAAN(16, 40).client().encrypt([1e6]), "values are below 512"),
        (lambda: rs.HEAAN(16, 40).client().encrypt(range(9)), "up to 8 numbers"),
        (lambda: rs.HEAAN(16, 99).client().decrypt(np.zeros((2, 16, 1))), "ends in [2, 16, 2]"),
    ],
)
def test_a_library_refuses(call, message):
    with pytest.raises(rs.Error, match=re.escape(message)):
        call()

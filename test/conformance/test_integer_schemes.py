"""HEAAN, CMNT and cyclotomic FV: each formula equals the oracle's, and each result decrypts."""

import flint
import gmpy2
import numpy as np
import pytest

import ringsmith as rs
from harness import assert_equal
from integer_oracle import cyclotomic_product, to_words


def build(target, function, types):
    return rs.compile(function, types, target=target.name, device=target.device)


def numbers(kind, words):
    return np.array(kind.unpack(words), object)


@pytest.fixture(scope="module")
def heaan():
    scheme = rs.HEAAN(256, 150, log_scale=40)
    return scheme, scheme.client()


def test_heaan_computes(target, heaan):
    scheme, client = heaan

    def function(x, y, relinearization, rotation):
        product = scheme.rescale(scheme.multiply(x, y, relinearization))
        total = scheme.subtract(scheme.add(scheme.rotate(product, -3, rotation), x), y)
        return scheme.rescale(scheme.multiply(total, x, relinearization))

    kernel = build(target, function, [scheme.ciphertext()] * 2 + [scheme.key] * 2)
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 128, 2)) @ [1, 1j]
    keys = client.relinearization_key(), client.rotation_key(-3)
    result = kernel(client.encrypt(x), client.encrypt(y), *keys)
    expected = (np.roll(x * y, 3) + x - y) * x
    np.testing.assert_allclose(client.decrypt(result, log_q=70), expected, atol=1e-5)


def test_heaan_encrypts_at_any_level(heaan):
    _, client = heaan
    low = client.encrypt([1.5, -2j], log_q=140)
    np.testing.assert_allclose(client.decrypt(low, log_q=140)[:2], [1.5, -2j], atol=1e-6)
    with pytest.raises(rs.InputError, match="pass log_q=140"):
        client.decrypt(low)


def test_public_keys_have_errors_of_the_right_size(heaan):
    """Without them everything would still decrypt, and nothing would be secret."""
    fv = rs.CyclotomicFV(index=257, modulus=2**61 - 1)
    for scheme, client, index, q in [(*heaan, 512, 2**150), (fv, fv.client(), 257, fv.modulus)]:
        b, a = numbers(scheme.ciphertext(), client.public_key)
        phase = b + cyclotomic_product(a, numbers(*client._secret), index)
        assert 2.3 < ((phase + q // 2) % q - q // 2).astype(float).std() < 4.2


def test_a_heaan_ciphertext_is_the_message_at_the_roots(heaan):
    """Slot j is the value at exp(i pi 3^j / N) of b + a s, by FLINT, over the scale."""
    scheme, client = heaan
    b, a = numbers(scheme.ciphertext(), client.encrypt([1.5, -2j]))
    kind, secret = client._secret
    m = (b + cyclotomic_product(a, numbers(kind, secret), 512) + 2**149) % 2**150 - 2**149
    roots = np.exp(1j * np.pi * np.array([1, 3, 9]) / 256)
    values = np.polynomial.polynomial.polyval(roots, m.astype(float)) / 2**40
    np.testing.assert_allclose(values, [1.5, -2j, 0], atol=1e-6)
    assert set(numbers(kind, secret)) == {-1, 0, 1}


@pytest.fixture(scope="module")
def cmnt():
    return rs.CMNT.client()


def test_cmnt_has_the_papers_parameters(cmnt):
    x0, p = cmnt.scheme.x0, cmnt._p
    assert 159_990 < x0.bit_length() <= 160_000
    assert p.bit_length() == 1088
    assert gmpy2.is_prime(p)
    assert x0 % p == 0
    key = numbers(cmnt.scheme.ciphertext(), cmnt.public_key)
    assert key.shape == (2, 12)
    assert 0 < max(abs((x + p // 2) % p - p // 2) for x in key.flat) < 2**16
    products = [[int(gmpy2.mpz(x) * y % x0) for y in key[1]] for x in key[0]]
    assert_equal(cmnt.key_products, to_words(products, x0.bit_length()))


def test_cmnt_encrypts(target, cmnt):
    operands = cmnt._encryption([1, 0])
    kernel = build(target, cmnt.scheme.encrypt, [kind for kind, _ in operands])
    result = kernel(*(words for _, words in operands))
    m, r, b, products = (numbers(*operand) for operand in operands)
    expected = (m + 2 * r + 2 * (b * products).sum(axis=(1, 2))) % cmnt.scheme.x0
    assert_equal(result, to_words(expected, cmnt.scheme.x0.bit_length()))
    assert cmnt.decrypt(result).tolist() == [1, 0]


def test_cmnt_computes(target, cmnt):
    scheme = cmnt.scheme
    x0, kind = gmpy2.mpz(scheme.x0), scheme.ciphertext().array(4)
    kernel = build(target, lambda a, b: (scheme.multiply(a, b), scheme.add(a, b)), [kind, kind])
    fresh = cmnt.encrypt([0, 0, 1, 1]), cmnt.encrypt([0, 1, 0, 1])
    assert [cmnt.decrypt(c).tolist() for c in kernel(*fresh)] == [[0, 0, 0, 1], [0, 1, 1, 0]]

    # A product that is a multiple of x0, and results at either end of the range.
    edges = [[x0 - 1, x0 - 1, cmnt._p, 0], [x0 - 1, 1, x0 // cmnt._p, 0]]
    for operands in (fresh, [kind.pack([int(x) for x in row]) for row in edges]):
        a, b = (numbers(kind, words) for words in operands)
        for result, expected in zip(kernel(*operands), (a * b, a + b), strict=True):
            assert_equal(result, to_words([int(x % x0) for x in expected], kind.bits))


@pytest.fixture(
    scope="module",
    params=[(2783, 2**125 - 9), (2783, 2**135), (31, 2**70 + 2)],
    ids=["125", "135", "31"],
)
def fv(request):
    scheme = rs.CyclotomicFV(*request.param)
    return scheme, scheme.client()


def test_a_slot_is_a_remainder_by_a_factor_of_phi(fv):
    scheme, client = fv
    phi = flint.nmod_poly(flint.fmpz_poly.cyclotomic(scheme.index), 2)
    factors = [factor for factor, _ in phi.factor()[1]]
    assert scheme.slots == len(factors) == {2783: 22, 31: 6}[scheme.index]
    units = client._slots.pack(np.eye(scheme.slots, dtype=np.uint64))
    remainders = [[flint.nmod_poly(unit.tolist(), 2) % f for f in factors] for unit in units]
    places = [row.index(1) for row in remainders]
    assert sorted(places) == list(range(scheme.slots))
    assert all(row.count(0) == scheme.slots - 1 for row in remainders)


def test_fv_encrypts_four_messages_under_one_key(target, fv):
    scheme, client = fv
    bits = np.random.default_rng(0).integers(2, size=(4, scheme.slots))
    operands = client._encryption(bits)
    kernel = build(target, scheme.encrypt, [kind for kind, _ in operands])
    result = kernel(*(words for _, words in operands))
    key, m, u, e = (numbers(*operand) for operand in operands)
    expected = e + [[cyclotomic_product(part, each, scheme.index) for part in key] for each in u]
    expected[:, 0] += m * (scheme.modulus // 2)
    assert_equal(result, to_words(expected % scheme.modulus, scheme.ciphertext().bits))
    assert (client.decrypt(result) == bits).all()


def test_fv_computes(target, fv):
    scheme, client = fv
    kind, q, index = scheme.ciphertext(), scheme.modulus, scheme.index
    kernel = build(
        target,
        lambda x, y, key: scheme.add(scheme.multiply(x, y, key), x),
        [kind, kind, scheme.key],
    )
    a, b = np.random.default_rng(1).integers(2, size=(2, scheme.slots))
    operands = client.encrypt(a), client.encrypt(b), client.relinearization_key()
    result = kernel(*operands)
    assert (client.decrypt(result) == a & b ^ a).all()
    assert (client.decrypt(kernel(result, result, operands[2])) == 0).all()

    x, y, key = (numbers(kind, words) for words in operands)
    (x00, x01), (x10, x11) = ([cyclotomic_product(u, v, index) for v in y] for u in x)
    d = (4 * np.array([x00, x01 + x10, x11]) + q) // (2 * q) % q
    switched = sum(
        np.array([cyclotomic_product(d[2] >> 32 * i & 2**32 - 1, part, index) for part in pair])
        for i, pair in enumerate(key)
    )
    assert_equal(result, to_words((d[:2] + switched + x) % q, kind.bits))

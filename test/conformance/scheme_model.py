"""The schemes by their definitions, on integers of any size: the oracle where SEAL has no answer.

BFV's product is taken over the integers, so there is no auxiliary base here. Key switching has
any number of special primes.
"""

import math
from collections.abc import Callable, Sequence

import flint
import numpy as np

import oracle
from oracle import Integers, Residues, crt_sum
from seal_oracle import Words
from setting import Setting

_M_TILDE = 2**32


def evaluate(operation: str, setting: Setting, inputs: Sequence[Words]) -> Words:
    a, b = (Residues(setting.level, inputs[min(i, len(inputs) - 1)]) for i in (0, 1))
    key = inputs[-1]
    results: dict[str, Callable[[], Residues]] = {
        "add": lambda: a + b,
        "subtract": lambda: a - b,
        "multiply": lambda: _multiply(setting, a, b),
        "square": lambda: _multiply(setting, a, a),
        "relinearize": lambda: _relinearize(setting, a, key),
        "multiply_relinearize": lambda: _relinearize(setting, _multiply(setting, a, b), key),
        "rotate": lambda: _map(setting, a, key),
        "conjugate": lambda: _map(setting, a, key),
        "rescale": lambda: _divide(setting, a, 1),
        "mod_switch": lambda: (
            oracle.take_limbs(a, 0, -1) if setting.scheme == "ckks" else _divide(setting, a, 1)
        ),
    }
    return results[operation]().words


def _multiply(setting: Setting, a: Residues, b: Residues) -> Residues:
    if setting.scheme != "bfv":
        return oracle.stack([a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[1] * b[1]])
    ring, n = a.ring, setting.n
    a0, a1, b0, b1 = (flint.fmpz_poly(part.tolist()) for c in (a, b) for part in _lift(c))
    parts = (a0 * b0, a0 * b1 + a1 * b0, a1 * b1)
    d = np.array([[int(p[i] - p[n + i]) for i in range(n)] for p in parts], object) * setting.t
    w = (d - crt_sum(oracle.residues(d, ring, ring.moduli))) // math.prod(ring.moduli)
    return oracle.residues(w, ring, ring.moduli)


def _lift(x: Residues) -> Integers:
    y, product = crt_sum(x * _M_TILDE), math.prod(x.ring.moduli)
    r = oracle.centred(-y * pow(product, -1, _M_TILDE), _M_TILDE)
    lifted: Integers = (y + r * product) // _M_TILDE
    return lifted


def _relinearize(setting: Setting, c: Residues, key: Words) -> Residues:
    return c[:2] + _switch_key(setting, c[2], key)


def _map(setting: Setting, c: Residues, key: Words) -> Residues:
    c0, c1 = oracle.automorphism(c, setting.galois_element)
    k0, k1 = _switch_key(setting, c1, key)
    return oracle.stack([c0 + k0, k1])


def _switch_key(setting: Setting, c: Residues, key: Words) -> Residues:
    size = len(setting.special_moduli)
    moduli = c.ring.moduli + setting.special_moduli
    digits = oracle.ntt(oracle.raise_digits(_coefficients(c), moduli, size, balanced=size > 1))
    sums = np.empty((2, len(moduli), setting.n), np.uint64)
    for limb, q in enumerate(moduli):
        key_limb = key[: len(digits.words), :, setting.key.moduli.index(q)].astype(object)
        sums[:, limb] = (digits.words[:, np.newaxis, limb].astype(object) * key_limb).sum(0) % q
    total = Residues(digits.ring, sums)
    return _divide(setting, total if c.ring.form == "eval" else oracle.intt(total), size)


def _divide(setting: Setting, x: Residues, count: int) -> Residues:
    kept, last = oracle.take_limbs(x, 0, -count), _coefficients(oracle.take_limbs(x, -count))
    p = math.prod(last.ring.moduli)
    if setting.scheme == "bgv":
        assert setting.t is not None
        s = crt_sum(last)
        delta = s + -s * pow(p, -1, setting.t) % setting.t * p
    else:
        delta = crt_sum(last, balanced=True)
    excess = oracle.residues(delta, x.ring, kept.ring.moduli)
    difference = kept - (oracle.ntt(excess) if x.ring.form == "eval" else excess)
    return oracle.scale_limbs(difference, [pow(p, -1, q) for q in kept.ring.moduli])


def _coefficients(x: Residues) -> Residues:
    return oracle.intt(x) if x.ring.form == "eval" else x

"""One multiplication over several logical devices. The unsplit kernels are compared with SEAL."""

import numpy as np
import pytest

import ringsmith as rs
from harness import assert_equal
from ringsmith._api import measurement

CASES = {
    "bfv": ("bfv.multiply_relinearize", [0] * 4, {"plain_modulus": 257, "special_bits": [50]}),
    "hybrid": ("ckks.multiply_relinearize", [0] * 2, {"special_bits": [50, 50], "limbs": 2}),
    "bgv": ("bgv.multiply", [0] * 3, {"form": "coeff", "storage": "u32"}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_split_changes_no_bit(target, case):
    recipe, gpus, options = CASES[case]
    whole = rs.compile(recipe, n=64, bits=[30] * 3, target=target.name, **options)
    split = rs.split(whole, gpus)
    a, b, *key = measurement.random_inputs(whole)
    assert_equal(split(a, b, *key), whole(a, b, *key))
    x, y, *resident_key = map(split.upload, [a, b, *key])
    results = [split(x, y, *resident_key), split(y, y, *resident_key), split(x, a, *key)]
    expected = [whole(a, b, *key), whole(b, b, *key), whole(a, a, *key)]
    assert_equal(np.array(results), np.array(expected))


def test_what_cannot_be_split(mac):
    settings = {"n": 16, "bits": [30], "target": "cpu"}
    for kernel, gpus, cause in [
        (mac, [0, 0], "only a scheme's multiply"),
        (rs.compile("ckks.add", **settings), [0, 0], "only a scheme's multiply"),
        (rs.compile("ckks.multiply", batch=2, **settings), [0, 0], "`map` spreads"),
        (rs.compile("ckks.multiply", **settings), [0] * 5, "4 polynomials"),
        (mac, [], "gpus must be"),
    ]:
        with pytest.raises(rs.ParameterError, match=cause):
            rs.split(kernel, gpus)

"""Kinds of fault that users of other HE libraries have met, where no other test has the case."""

import math

import numpy as np
import pytest

import oracle
import ringsmith as rs
import scheme_oracle
from harness import OPERATIONS, assert_equal
from operands import fill, ring_of
from ringsmith._runtime import binding
from ringsmith._runtime.bare_kernel import executor_of
from ringsmith._runtime.device_arrays import address_of
from setting import Setting


@pytest.mark.parametrize("scheme", ["bfv", "bgv", "ckks"])
def test_the_largest_residues_of_60_bit_primes_through_a_product_and_a_key_switch(target, scheme):
    setting = Setting.of(scheme, 128, [60] * 3, [60])
    target.check_scheme("multiply_relinearize", setting, checked=True)


def test_integers_around_half_of_each_modulus_and_of_their_product(target):
    *sources, p, q = rs.primes(32, [60, 50, 30, 59, 40])
    ring, whole = rs.Ring(32, sources), math.prod(sources)
    centres = [0, whole // 2, *(modulus // 2 for modulus in sources), whole - sources[0] // 2]
    values = np.resize(np.array([c + d for c in centres for d in range(-2, 3)], object), ring.n)
    words = np.array([values % modulus for modulus in sources], np.uint64)

    def conversions(m, a):
        return (
            m.fast_convert_basis(a, [p, q]),
            m.centred_convert_basis(a, [p, q]),
            m.exact_convert_basis(a, [p, q]),
            m.convert_to_multiple(a, [p, q], 2**32, centred=True),
            m.convert_to_multiple(a, [p, q], 65537),
        )

    kernel = rs.compile(
        lambda a: conversions(OPERATIONS, a), [ring], target=target.name, device=target.device
    )
    expected = conversions(oracle, oracle.Residues(ring, words))
    assert_equal(np.array(kernel(words)), np.array([result.words for result in expected]))


def test_no_cap_on_digits_or_limbs_without_a_gpu():
    """test_schemes.py has this at N = 2^16, on a GPU."""
    setting = Setting.of("ckks", 64, [60] + [50] * 29, [60] * 3)
    kernel = rs.compile("ckks.multiply_relinearize", target="cpu", **setting.keywords)
    _, inputs = next(iter(setting.rounds("multiply_relinearize", None)))
    assert_equal(kernel(*inputs), scheme_oracle.evaluate("multiply_relinearize", setting, inputs))


@pytest.mark.in_process
def test_a_permutation_onto_its_own_input_is_refused_or_right(target):
    ring = ring_of(64, 50).eval
    kernel = rs.compile(lambda a: rs.automorphism(a, 3), [ring], target=target.name)
    a = fill(ring)
    execution = binding.Execution(executor_of(kernel).module(), threads=1)
    room = kernel.upload(np.stack([a, a]))
    for shift in (0, 16):
        with pytest.raises(rs.InputError, match="output 0 overlaps input 0"):
            execution.launch([address_of(room), address_of(room) + shift])
    # The command line may write over its input, since it has read it by then.
    np.save(path := target.folder / "a.npy", a)
    np.save(path, kernel(path))
    assert_equal(np.load(path), oracle.automorphism(oracle.Residues(ring, a), 3).words)


def test_forms_do_not_mix_in_an_mlir_file(tmp_path):
    (tmp_path / "mixed.mlir").write_text(
        """#ring = #poly.ring<n = 16, moduli = [97]>
        func.func @f(%a: !poly.coeff<#ring>, %b: !poly.eval<#ring>) -> !poly.coeff<#ring> {
          %sum = poly.add %a, %b : !poly.coeff<#ring>
          return %sum : !poly.coeff<#ring>
        }"""
    )
    with pytest.raises(rs.CompileError, match=r"mixed\.mlir:3:\d+: .*coeff.*eval"):
        rs.compile(tmp_path / "mixed.mlir", target="cpu")


def test_the_keys_of_a_matrix_product_are_known_without_a_device_or_a_client():
    n, limbs = 1 << 16, 3
    context = rs.CKKS(n, bits=[60] + [50] * (limbs - 1), special_bits=[60], scale=2**50)
    matrix = np.random.default_rng(0).random((4, 4))
    facts = rs.compile(lambda x: matrix @ x, [context.ciphertext()], target="emulator").description
    assert len(facts["keys"]) >= 2
    assert {key["bytes"] for key in facts["keys"]} == {limbs * 2 * (limbs + 1) * n * 8}
    assert facts["peak_bytes"] > facts["key_bytes"] == sum(key["bytes"] for key in facts["keys"])

"""BFV, BGV and CKKS against SEAL, and hybrid key switching against the big-integer model."""

import math

import numpy as np
import pytest

import oracle
import ringsmith as rs
from bench import runner
from harness import Target
from operands import GOLDILOCKS, fill
from ringsmith._driver import compiler
from seal_client import Client
from seal_oracle import Words
from setting import SCHEMES, Setting

MAX_LAUNCHES = 10
# The others are these with another Galois element or operand, or treat every limb alike.
ACROSS_LIMBS = ("multiply", "relinearize", "rotate", "mod_switch", "rescale")
OTHERS = (
    *("add", "subtract", "negate", "square", "conjugate", "multiply_relinearize"),
    *("add_plain", "subtract_plain", "multiply_plain"),
)
LEVELS = [
    (scheme, operation, limbs, chain)
    for scheme in SCHEMES
    for operations, chain in ((ACROSS_LIMBS, 3), (OTHERS, 2))
    for operation in operations
    for limbs in range(2 if operation in {"mod_switch", "rescale"} else 1, chain + 1)
    if operation != "rescale" or scheme == "ckks"
]
# Table 6 of Shen et al., "CARM: CUDA-accelerated RNS multiplication": log N, limbs, and a width.
CARM = [(12, 2, 36), (13, 4, 43), (14, 8, 48), (15, 16, 55), (16, 32, 55), (17, 32, 55)]


def require_gpu(target: Target) -> None:
    if target.on_host:
        pytest.skip("a size for a GPU")


@pytest.mark.parametrize(("scheme", "operation", "limbs", "chain"), LEVELS)
def test_every_operation_at_every_level(
    target: Target, scheme: str, operation: str, limbs: int, chain: int
) -> None:
    steps = [1, -2, 7][limbs - 1] if operation == "rotate" else None
    setting = Setting.of(scheme, 16 << limbs, [60, 40, 50][:chain], [60], limbs=limbs, steps=steps)
    target.check_scheme(operation, setting, checked=limbs == chain)


@pytest.mark.parametrize(
    ("scheme", "operation", "t"),
    [
        ("bfv", "multiply", 2**60 - 1),
        ("bfv", "add_plain", 2),
        ("bfv", "add_plain", 2**59),
        ("bfv", "multiply_plain", 2**45),
        ("bgv", "multiply_plain", 2**60 - 1),
        ("bgv", "relinearize", 2**32),
        ("bgv", "mod_switch", 2**60 - 1),
    ],
)
def test_plain_moduli_of_any_kind(target: Target, scheme: str, operation: str, t: int) -> None:
    target.check_scheme(operation, Setting.of(scheme, 32, [40, 50, 30], [55], t=t), checked=True)


@pytest.mark.parametrize("operation", ["multiply_relinearize", "mod_switch", "multiply_plain"])
def test_bgv_in_coefficient_form(target: Target, operation: str) -> None:
    target.check_scheme(operation, Setting.of("bgv", 64, [50, 50], [50], form="coeff"))


def test_a_rotation_by_no_steps(target: Target) -> None:
    target.check_scheme("rotate", Setting.of("ckks", 16, [50], [50], steps=0))


@pytest.mark.parametrize("operation", ["add_plain", "rescale"])
def test_ciphertexts_of_three_parts(target: Target, operation: str) -> None:
    target.check_scheme(operation, Setting.of("ckks", 32, [50, 40], parts=3))


@pytest.mark.parametrize(("scheme", "operation"), [("bfv", "multiply_plain"), ("bgv", "conjugate")])
def test_a_batch_shares_its_key(target: Target, scheme: str, operation: str) -> None:
    target.check_scheme(operation, Setting.of(scheme, 64, [50] * 3, [50], limbs=2), batch=3)


def test_32_bit_storage(target: Target) -> None:
    setting = Setting.of("bfv", 256, [30, 31, 28], [31])
    target.check_scheme("multiply_relinearize", setting, storage="u32", checked=True)


def test_primes_too_wide_for_seal(target: Target) -> None:
    p, q = rs.primes(32, [62, 62])
    target.check_scheme("multiply_relinearize", Setting("bfv", 32, (p, GOLDILOCKS), (q,)))


@pytest.mark.parametrize("special", [1, 2, 3, 4])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_hybrid_key_switching_takes_few_launches(scheme: str, special: int) -> None:
    line = f"{scheme}.multiply_relinearize --n 16384 --bits 48x8 --special-bits 48x{special}"
    program = runner.program(f"{line} --plain-modulus 65537", "sm_90")
    assert compiler.describe(*program)["kernels"] <= MAX_LAUNCHES


@pytest.mark.parametrize("scheme", SCHEMES)
def test_transforms_of_two_passes_take_few_launches(target: Target, scheme: str) -> None:
    setting = Setting.of(scheme, 1 << 14, [60, 60, 60], [60])
    kernel = target.check_scheme("multiply_relinearize", setting)
    assert kernel.description["kernels"] <= MAX_LAUNCHES


@pytest.mark.parametrize(
    ("scheme", "operation", "special", "limbs"),
    [
        ("ckks", "relinearize", 2, 5),
        ("ckks", "rotate", 3, 4),
        ("bgv", "relinearize", 3, 2),
        ("bgv", "rotate", 2, 3),
        ("bfv", "relinearize", 6, 5),
        ("bfv", "rotate", 2, 4),
    ],
)
def test_hybrid_key_switching(
    target: Target, scheme: str, operation: str, special: int, limbs: int
) -> None:
    steps = -5 if operation == "rotate" else None
    setting = Setting.of(
        scheme, 256, [60, 50, 50, 30, 50], [60] * special, limbs=limbs, steps=steps
    )
    target.check_scheme(operation, setting, checked=True)


def hybrid_relinearization_key(client: Client) -> Words:
    """Digit j encrypts zero under the client's secret s, plus P s^2 on the digit's own limbs."""
    setting, ring = client.setting, client.setting.key
    size, first = len(setting.special_moduli), rs.Ring(setting.n, setting.moduli[:1])
    # The file ends with a limb for each of SEAL's primes.
    stored = client.keys.secret_key().to_string()[-8 * setting.n * (len(setting.moduli) + 1) :]
    limb = oracle.intt(oracle.Residues(first, np.frombuffer(stored, "<u8", setting.n)[np.newaxis]))
    s = oracle.ntt(oracle.centred_convert_basis(limb, ring.moduli))

    uniform = oracle.Residues(ring, fill(ring)[:, 1])
    small = np.random.default_rng(0).integers(-8, 9, (ring.axes[0], setting.n)).astype(object)
    error = oracle.ntt(oracle.residues(small, ring, ring.moduli))
    zeros = error * ((setting.t or 1) if setting.scheme == "bgv" else 1) - uniform * s
    p, data = math.prod(setting.special_moduli), len(setting.moduli)
    bodies = [
        zero + oracle.scale_limbs(s * s, [p * (i // size == j) for i in range(data)] + [0] * size)
        for j, zero in enumerate(zeros)
    ]
    return oracle.stack([oracle.stack(bodies), uniform], axis=1).words


@pytest.mark.parametrize("scheme", SCHEMES)
def test_hybrid_key_switching_decrypts_correctly(target: Target, scheme: str) -> None:
    client = Client(Setting.of(scheme, 64, [50] * 4, [55, 55], limbs=3))
    x, y = np.arange(32), np.arange(32)[::-1]
    a, b = (client.evaluator.mod_switch_to_next(client.encrypt(v)).to_string() for v in (x, y))
    kernel = target.compile_scheme("multiply_relinearize", client.setting)
    assert client.decrypt(kernel(a, b, hybrid_relinearization_key(client))) == (x * y).tolist()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("log_n", "limbs", "bits"), CARM)
def test_the_parameters_of_carm(
    target: Target, scheme: str, log_n: int, limbs: int, bits: int
) -> None:
    require_gpu(target)
    setting = Setting.of(scheme, 1 << log_n, [bits] * limbs, [bits], t=786433)
    target.check_scheme("multiply", setting)
    if log_n <= 15:
        kernel = target.check_scheme("multiply_relinearize", setting)
        assert kernel.description["kernels"] <= MAX_LAUNCHES


@pytest.mark.parametrize("operation", [*ACROSS_LIMBS[1:], *OTHERS])
@pytest.mark.parametrize(("log_n", "limbs", "bits"), CARM)
def test_the_other_operations_at_the_parameters_of_carm(
    target: Target, operation: str, log_n: int, limbs: int, bits: int
) -> None:
    """Over the six sets, an operation meets each scheme at the top level and at a lower one."""
    require_gpu(target)
    turn = log_n + (*ACROSS_LIMBS, *OTHERS).index(operation)
    scheme = "ckks" if operation == "rescale" else SCHEMES[turn % len(SCHEMES)]
    level = limbs // 2 + 1 if turn % 2 else limbs
    steps = -3 if operation == "rotate" else None
    setting = Setting.of(
        scheme, 1 << log_n, [bits] * limbs, [bits], t=786433, limbs=level, steps=steps
    )
    target.check_scheme(operation, setting)


def test_30_limbs_and_3_special_primes(target: Target) -> None:
    require_gpu(target)
    setting = Setting.of("ckks", 1 << 16, [60] + [50] * 29, [60] * 3)
    kernel = target.check_scheme("multiply_relinearize", setting)
    assert kernel.description["kernels"] <= MAX_LAUNCHES

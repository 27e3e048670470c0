"""Programs on OpenFHE's and Lattigo's files give their slots, and in manual mode their residues."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import recordings
import ringsmith as rs
from bench.libraries.__main__ import main as benchmark
from other_libraries import SETTINGS, N, client, every_operation, read
from ringsmith._formats.interop import native
from slot_model import Slots, random_program, random_values

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def encrypted(theirs, context, count, seed=0):
    generator = np.random.default_rng(seed)
    values = [random_values(context, generator, context.slots) for _ in range(count)]
    return values, [theirs.peer.encrypt(v) for v in values]


def assert_decrypts(ciphertext, expected, context, tolerance=1e-6):
    found, t = ciphertext.decrypt(), context.plain_modulus
    if t:
        assert (found % t).tolist() == (np.array(expected, object) % t).tolist()
    else:
        size = max(1, np.abs(expected).max())
        np.testing.assert_allclose(found, np.real(expected), rtol=0, atol=tolerance * size)


@pytest.mark.parametrize("name", [n for n in SETTINGS if "lattigo" in n or "manual" in n])
def test_manual_mode_gives_the_librarys_residues(name, target):
    theirs = client(name)
    context = theirs.context(manual=True)
    (*_, weights), (x, y, _) = encrypted(theirs, context, 3)

    def function(x, y):
        return every_operation(context, x, y, weights)

    program = rs.compile(
        function, [context.ciphertext()] * 2, target=target.name, device=target.device
    )
    answers = program(bytes(x), bytes(y), keys=theirs.keys)
    for number, (answer, expected) in enumerate(zip(answers, function(x, y), strict=True)):
        # The library reads the answer and writes it again, so the writer is tested too.
        found, wanted = (read(bytes(c), context) for c in (theirs.peer.load(answer), expected))
        assert np.array_equal(found.residues, wanted.residues), number
        assert found.type.scale == pytest.approx(wanted.type.scale, rel=1e-15), number


@pytest.mark.parametrize("name", recordings.NAMES)
def test_manual_mode_gives_the_residues_that_were_recorded(name, target):
    ours, theirs = recordings.replayed(
        recordings.SAVED / name, target=target.name, device=target.device
    )
    assert ours == theirs


@pytest.mark.parametrize("scheme", ["ckks", "bgv"])
def test_manual_mode_gives_the_file_of_openfhes_default_technique(scheme, target):
    theirs = client(f"openfhe-{scheme}-extended")
    context = theirs.context(manual=True)
    _, (x, y) = encrypted(theirs, context, 2)

    def product(a, b):
        a, b = (c.rescale() if scheme == "ckks" else c.mod_switch() for c in (a, b))
        return (a * b).relinearize()

    def function(x, y):
        first = product(x, y)
        return x.rotate(1), first, product(first, first)

    program = rs.compile(
        function, [context.ciphertext()] * 2, target=target.name, device=target.device
    )
    first = (x * y).relinearize()
    expected = x.rotate(1), first, (first * first).relinearize()
    for answer, wanted in zip(program(bytes(x), bytes(y), keys=theirs.keys), expected, strict=True):
        found, wanted = read(answer, context), read(bytes(wanted), context)  # noqa: PLW2901
        assert np.array_equal(found.residues, wanted.residues)
        assert found.type == wanted.type


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", SETTINGS)
def test_the_client_decrypts_a_random_program(name, seed):
    theirs = client(name)
    context = theirs.context()
    function = random_program(context, seed + 2 * list(SETTINGS).index(name), length=9, depth=3)
    types = [context.ciphertext(), context.ciphertext(), context.plaintext()]
    program = rs.compile(function, types, target="emulator")
    values, (x, y, _) = encrypted(theirs, context, 3, seed)
    answers = program(bytes(x), bytes(y), values[2], keys=theirs.keys)
    tolerance = 1e-3 if context.scale == 2**30 else 1e-6
    for answer, model in zip(answers, function(*(Slots(context, v) for v in values)), strict=True):
        assert_decrypts(theirs.peer.load(answer), model.values, context, tolerance)


@pytest.mark.parametrize("name", [n for n in SETTINGS if "manual" not in n][1:])
def test_the_client_goes_on_computing_with_an_answer(name):
    """Its own ciphertexts are on the answer's level or above, and have either degree."""
    theirs = client(name)
    context = theirs.context()
    (a, b, weights), (x, y, _) = encrypted(theirs, context, 3)

    def function(x, y):
        return x + y, x.rotate(1), x * y, x * weights, 3 * x * y + x

    program = rs.compile(function, [context.ciphertext()] * 2, target="emulator")
    answers = program(bytes(x), bytes(y), keys=theirs.keys)
    a, b = Slots(context, a), Slots(context, b)
    product = (x * y).relinearize()
    for answer, model in zip(map(theirs.peer.load, answers), function(a, b), strict=True):
        assert_decrypts((answer * y).relinearize(), (model * b).values, context)
        if "openfhe" in name:  # Lattigo leaves it to its user to make the scales of a sum agree.
            assert_decrypts(answer + x, (model + a).values, context)
            assert_decrypts(product + answer, (a * b + model).values, context)


@pytest.mark.parametrize("technique", ["extended", "flexible"])
def test_a_bgv_answer_leaves_the_client_the_rest_of_its_depth(technique):
    """The primes have no bits to spare only at a real N."""
    theirs = client(f"openfhe-bgv-{technique}", RingDim=2048, MultiplicativeDepth=4, steps=(1,))
    context = theirs.context()
    (values, weights), (x, _) = encrypted(theirs, context, 2)

    def function(x):
        return x + x.rotate(1), x * weights, x * x + x, 3 * x * x + x * weights, x * x * x + x

    program = rs.compile(function, [context.ciphertext()], target="emulator")
    answers, models = program(bytes(x), keys=theirs.keys), function(Slots(context, values))
    codec = native.Codec(native.read_parameters(theirs.file("relin")))
    for least, answer, model in zip((4, 3, 3, 3, 2), answers, models, strict=True):
        power, stated = theirs.peer.load(answer), codec.read_ciphertext(answer)
        left = stated.residues.shape[1] - stated.scale_degree
        assert left >= least
        for _ in range(left):
            power = (power * power).relinearize()
        assert_decrypts(power, (model ** (1 << left)).values, context)


def test_a_program_has_all_the_depth_that_a_bgv_clients_product_leaves():
    """At this N, OpenFHE's default primes hold only the noise of centred modulus switches."""
    sizes = {"RingDim": 16384, "MultiplicativeDepth": 6, "NumLargeDigits": None}
    theirs = client("openfhe-bgv-extended", **sizes, steps=(), conjugates=False)
    context = theirs.context()
    (values,), (x,) = encrypted(theirs, context, 1)
    square = bytes((x * x).relinearize())
    found = read(square, context).type
    kind = context.ciphertext(limbs=found.limbs, correction_factor=found.correction_factor)
    program = rs.compile(lambda x: (x**32).lowest_level(), [kind], target="emulator")
    answer = theirs.peer.load(program(square, keys=theirs.path("relin")))
    assert_decrypts(answer, (Slots(context, values) ** 64).values, context)


@pytest.mark.parametrize("name", ["lattigo-3", "openfhe-ckks-extended"])
def test_a_client_with_few_slots(name):
    theirs = client(name, **{"BatchSize": 4} if "openfhe" in name else {})
    context = theirs.context(**{"slots": 4} if "lattigo" in name else {})
    matrix, values = np.arange(16).reshape(4, 4) / 16, np.array([1, 2, 3, 4]) / 4
    program = rs.compile(
        lambda x: (x.rotate(-1) * [1, 2] + x.sum(), matrix @ x),
        [context.ciphertext()],
        target="emulator",
    )
    first, second = program(bytes(theirs.peer.encrypt(values)), keys=theirs.keys)
    assert_decrypts(theirs.peer.load(first), np.array([1, 0.5, 0, 0]) + 2.5, context)
    assert_decrypts(theirs.peer.load(second), matrix @ values, context)
    with pytest.raises(rs.InputError, match=r"it has 16 slots, but the program has 4; .* slots=16"):
        program(bytes(theirs.peer.encrypt(np.ones(N // 2))), keys=theirs.keys)

    whole = theirs.context(slots=np.int64(N // 2))
    program = rs.compile(lambda x: x + np.ones(2), [whole.ciphertext()], target="emulator")
    answer = theirs.peer.load(program(bytes(theirs.peer.encrypt(values))))
    assert_decrypts(answer, np.tile(values, N // 8) + (np.arange(N // 2) < 2), whole)


def test_lattigos_key_sets_single_keys_and_plaintexts():
    theirs = client("lattigo-3")
    context = theirs.context()
    (a, b), (x, _) = encrypted(theirs, context, 2)
    steps = 1 - N // 4
    program = rs.compile(
        lambda x, plain: (x * x * plain).rotate(steps),
        [context.ciphertext(), context.plaintext()],
        target="emulator",
    )
    plain = type(x)(theirs.peer, theirs.peer.call("encode", b.tolist(), x.number))
    for keys in (theirs.path("keys"), [theirs.file("relin"), theirs.file("first-rotation")]):
        answer = theirs.peer.load(program(bytes(x), bytes(plain), keys=keys))
        assert_decrypts(answer, np.roll(a * a * b, -steps), context)
    with pytest.raises(rs.InputError, match="missing key for rotation by -7"):
        program(bytes(x), b, keys=theirs.path("relin"))


@pytest.mark.parametrize("name", ["lattigo-1", "lattigo-3"])
def test_lattigos_key_for_lower_levels(name):
    theirs = client(name)
    context = theirs.context(manual=True)
    (a,), (x,) = encrypted(theirs, context, 1)
    theirs.peer.call("save_relin", {"LevelQ": 2}, "short.bin")
    low, top = (
        rs.compile(lambda x: (x * x).relinearize(), [kind], target="emulator")
        for kind in (context.ciphertext(limbs=3, scale=2**45), context.ciphertext())
    )
    answer = low(bytes(x.mod_switch().mod_switch()), keys=theirs.path("short"))
    assert_decrypts(theirs.peer.load(answer), a * a, context)
    with pytest.raises(rs.InputError, match="too short: it serves 3 limbs"):
        top(bytes(x), keys=theirs.path("short"))


@pytest.mark.parametrize("name", ["lattigo-3", "openfhe-ckks-extended", "openfhe-bgv-extended"])
def test_ringsmiths_own_client_and_simulate_follow_the_conventions(name):
    context = client(name).context()
    own, (values,) = context.client(insecure=True), encrypted(client(name), context, 1)[0]
    unit = 1 if context.plain_modulus else 1j

    def function(x):
        return (x * unit * values).rotate(3) + np.ones((2, 3), int) @ x

    program = rs.compile(function, [context.ciphertext()], target="emulator")
    assert [key["name"] for key in program.description["keys"]].count("rotation by 3") == 1
    found = own.decrypt(program(own.encrypt(values), keys=own.evaluation_keys(program)))
    report = rs.simulate(function, [context.ciphertext()], values)
    expected = function(Slots(context, values)).values.astype(found.dtype)
    np.testing.assert_allclose(report.results[0], expected, atol=1e-9)
    assert np.abs(found - expected).max() <= report.errors[0] < 1e-6


def test_an_answer_that_openfhe_would_misread_is_warned_of():
    for name, doubt in ("fixed", "will decrypt 1.5 times"), ("flexible", "must not compute"):
        theirs = client(f"openfhe-ckks-{name}")
        context = theirs.context(manual=True)
        program = rs.compile(
            lambda x: x.with_scale(1.5 * x.type.scale), [context.ciphertext()], target="emulator"
        )
        with pytest.warns(UserWarning, match=doubt):
            program(bytes(theirs.peer.encrypt(np.ones(N // 2))))


@pytest.mark.parametrize("name", ["lattigo-3", "openfhe-bgv-extended"])
def test_a_bundle_a_signature_and_a_pickle_keep_the_conventions(name, ringsmith):
    theirs = client(name)
    context = theirs.context()
    (values,), (x,) = encrypted(theirs, context, 1)
    program = rs.compile(lambda x: x.rotate(2), [context.ciphertext()], target="emulator")
    program.save("turn.rsk")
    program.signature.save("signature.json")
    for copy in rs.Signature.load("signature.json").context, pickle.loads(pickle.dumps(context)):
        assert (copy, copy.ciphertext()) == (context, context.ciphertext())
    assert "rotation by 2" in ringsmith("inspect turn.rsk").succeeded()
    Path("x.bin").write_bytes(bytes(x))
    ringsmith(f"run turn.rsk x.bin {theirs.path('rotations')} -o y.bin").succeeded()
    answer = theirs.peer.load(Path("y.bin").read_bytes())
    assert_decrypts(answer, Slots(context, values).rotate(2).values, context)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"scheme": "bfv", "ScalingTechnique": None, "conjugates": False},
            "is for BFV; only CKKS and BGV",
        ),
        ({"KeySwitchTechnique": "BV"}, "uses BV key switching"),
    ],
)
def test_a_context_of_openfhe_that_is_not_read_is_named(changes, message):
    with pytest.raises(rs.InputError, match=message):
        client("openfhe-bgv-manual", **changes).context()


def test_files_that_do_not_belong_together_are_refused():
    name = "openfhe-ckks-extended"
    openfhe, other, lattigo = client(name), client(name, steps=(1,)), client("lattigo-3")
    x, y = (bytes(each.peer.encrypt(np.ones(N // 2))) for each in (openfhe, lattigo))
    square, theirs = (
        rs.compile(lambda x: x * x, [each.context().ciphertext()], target="emulator")
        for each in (openfhe, lattigo)
    )
    for options in {"Compressed": True}, {"BaseTwoDecomposition": 20, "LevelP": 0}, {"LevelP": 0}:
        lattigo.peer.call("save_relin", options, f"{next(iter(options))}.bin")
    context, folder = openfhe.path("context"), openfhe.peer.folder
    for call, message in [
        (lambda: square(x, keys=other.keys), "come from different clients"),
        (lambda: square(y, keys=openfhe.keys), "of Lattigo, but the program is for another"),
        (lambda: theirs(y, keys=openfhe.keys), "of OpenFHE, but the program is for another"),
        (lambda: square(x, keys=openfhe.path("public")), "holds a public or secret key"),
        (lambda: theirs(y, keys=lattigo.path("Compressed")), "a compressed key; call its Expand"),
        (lambda: theirs(y, keys=lattigo.path("BaseTwoDecomposition")), "BaseTwoDecomposition"),
        (lambda: theirs(y, keys=lattigo.path("LevelP")), "a key for other parameters"),
        (lambda: rs.from_openfhe(folder / "context.json"), "is JSON; serialize it as BINARY"),
        (lambda: rs.from_openfhe(lattigo.path("parameters")), "not a file of OpenFHE, but of Lat"),
        (lambda: rs.from_openfhe(openfhe.keys[0], context), "holds a context, not keys"),
        (lambda: rs.from_seal(context), "a file of OpenFHE; read it with ringsmith.from_openfhe"),
        (lambda: square(b"some text"), "nor one of SEAL, TenSEAL, OpenFHE or Lattigo"),
        (lambda: square(x, keys=b"some text"), "nor one of SEAL"),
        (lambda: rs.from_lattigo(b"{}"), "parameters is not a file of Lattigo"),
        (lambda: rs.from_openfhe(context, client("openfhe-ckks-fixed").keys[0]), "another context"),
        (lambda: rs.from_openfhe(context, slots=3), "a power of two up to N/2, not 3"),
        (lambda: rs.compile("poly.ntt", n=16, bits=[30], target="emulator")(x), "only a function"),
    ]:
        with pytest.raises(rs.Error, match=message):
            call()


def test_openfhes_context_without_keys_serves_a_program_that_needs_none():
    theirs = client("openfhe-ckks-extended")
    context = rs.from_openfhe(theirs.file("context"))
    (values,), (x,) = encrypted(theirs, context, 1)
    program = rs.compile(lambda x: x * 0.5 + 1, [context.ciphertext()], target="emulator")
    assert_decrypts(theirs.peer.load(program(bytes(x))), values / 2 + 1, context)
    with pytest.raises(rs.CompileError, match="give from_openfhe a file of keys"):
        rs.compile(lambda x: x * x, [context.ciphertext()], target="emulator")


def test_the_benchmark_checks_its_results(capsys):
    client("lattigo-3"), client("openfhe-ckks-extended")  # Skips without them.
    assert benchmark(["--log-n=6", "--depth=4", "--target=emulator", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)) == 6

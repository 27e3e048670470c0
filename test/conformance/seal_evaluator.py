"""SEAL's own operations on any residues, which need not be encryptions or keys."""

import functools
import struct
from collections.abc import Sequence

import seal

import seal_oracle
from seal_oracle import Native, Words, array_record, ciphertext_file, record
from setting import BINARY, KEYED, Setting


def takes(setting: Setting) -> bool:
    moduli = setting.moduli + setting.special_moduli
    return len(setting.special_moduli) <= 1 and max(moduli) >> seal_oracle.MAX_BITS == 0


def apply(
    evaluator: Native,
    operation: str,
    inputs: Sequence[Native],
    scheme: str,
    steps: int | None = None,
) -> Native:
    """The SEAL call that a recipe stands for."""
    if operation == "multiply_relinearize":
        return evaluator.relinearize(evaluator.multiply(*inputs[:2]), inputs[2])
    if operation == "rotate":
        rotate = evaluator.rotate_vector if scheme == "ckks" else evaluator.rotate_rows
        return rotate(inputs[0], steps, inputs[1])
    names = {
        "subtract": "sub",
        "subtract_plain": "sub_plain",
        "mod_switch": "mod_switch_to_next",
        "rescale": "rescale_to_next",
        "conjugate": "complex_conjugate" if scheme == "ckks" else "rotate_columns",
    }
    return getattr(evaluator, names.get(operation, operation))(*inputs)


def evaluate(operation: str, setting: Setting, inputs: Sequence[Words]) -> Words | None:
    """None if the result is zero beyond its first part, which SEAL refuses to give."""
    level = setting.level
    whole_chain = operation in {"mod_switch", "rescale"} or level.moduli != setting.moduli
    context, evaluator = _context(setting, whole_chain=whole_chain)
    data = context.first_context_data()
    for _ in setting.moduli[len(level.moduli) :]:
        data = data.next_context_data()
    parms_id, in_ntt_form = data.parms_id(), level.form == "eval"

    # Loading transforms a BGV ciphertext in coefficient form.
    objects = [
        context.from_cipher_str(ciphertext_file(parms_id, words, in_ntt_form=in_ntt_form))
        for words in inputs[: 1 + (operation in BINARY)]
    ]
    if operation in KEYED:
        objects.append(_key(context, operation, setting, inputs[-1]))
    elif operation.endswith("_plain"):
        identity = parms_id if setting.scheme == "ckks" else [0] * 4
        header = struct.pack("<5Qd", *identity, inputs[1].size, 1.0)
        objects.append(context.from_plain_str(record(header + array_record(inputs[1]))))
    if operation == "multiply_plain" and objects[0].is_ntt_form() and not in_ntt_form:
        evaluator.transform_from_ntt_inplace(objects[0])
    try:
        result = apply(evaluator, operation, objects, setting.scheme, setting.steps)
    except RuntimeError as error:
        if "transparent" not in str(error):
            raise
        return None
    if result.is_ntt_form() and not in_ntt_form:
        evaluator.transform_from_ntt_inplace(result)
    return seal_oracle.rows_of(result, setting.n).reshape(result.size(), -1, setting.n)


@functools.lru_cache(maxsize=1)
def _context(setting: Setting, *, whole_chain: bool) -> tuple[Native, Native]:
    """Where the setting has no special prime or plain modulus, the result depends on none."""
    spare = seal_oracle.primes(setting.n, [57] * 8)
    special = setting.special_moduli or (next(p for p in spare if p not in setting.moduli),)
    moduli = setting.moduli + special
    parameters = seal_oracle.make_parameters(setting.scheme, setting.n, moduli, setting.t or 2)
    context = seal_oracle.make_context(parameters, whole_chain=whole_chain)
    return context, seal.Evaluator(context)


def _key(context: Native, operation: str, setting: Setting, words: Words) -> Native:
    parms_id = context.key_context_data().parms_id()
    digits = [ciphertext_file(parms_id, digit, in_ntt_form=True) for digit in words]
    galois = operation in {"rotate", "conjugate"}
    slots, place = (setting.n, setting.galois_element // 2) if galois else (1, 0)
    empty = struct.pack("<Q", 0)
    body = [struct.pack("<5Q", *parms_id, slots), empty * place, struct.pack("<Q", len(digits))]
    file = record(b"".join([*body, *digits, empty * (slots - place - 1)]))
    return context.from_galois_str(file) if galois else context.from_relin_str(file)

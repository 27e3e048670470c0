"""A client can put anything in the header of a file that it sends, and make the checksum right."""

import copy
import hashlib
import json
import time

import pytest

import ringsmith as rs
from ringsmith._client import storage

ODD_VALUES = [None, True, -1, 0, 1, 3, 2**63, 10**400, 0.5, 1e308, float("inf"), float("nan")]
ODD_VALUES += ["", "ckks", "\ud800\n", [], [[]], [0] * 100_000, {}, {"n": 1}]
CONTEXTS = [
    rs.CKKS(16, bits=[50, 30], special_bits=[50], scale=2**30),
    rs.BGV(16, bits=[50, 30], special_bits=[50], plain_modulus=97),
]


def places(value, path=()):
    yield path
    keys = range(len(value)) if isinstance(value, list) else value
    for key in keys if isinstance(value, list | dict) else ():
        yield from places(value[key], (*path, key))


def mutants(data):
    magic, version, length = storage._PREFIX.unpack_from(data)
    start = storage._PREFIX.size
    header, words = [json.loads(data[start : start + length])], data[start + length : -32]
    for *parents, last in places(header[0], (0,)):
        for value in ODD_VALUES:
            holder = changed = copy.deepcopy(header)
            for key in parents:
                holder = holder[key]
            holder[last] = value
            text = json.dumps(changed[0]).encode()
            body = storage._PREFIX.pack(magic, version, len(text)) + text + words
            checksum = hashlib.blake2b(body, digest_size=32).digest()
            yield f"{[*parents, last]} = {value!r:.20}", body + checksum


@pytest.mark.parametrize("context", CONTEXTS, ids=["ckks", "bgv"])
def test_a_program_answers_or_refuses_at_once(context):
    program = rs.compile(lambda x: x * x, [context.ciphertext()], target="cpu")
    client = context.client(insecure=True)
    files = [bytes(client.encrypt([1, 2])), bytes(client.evaluation_keys(program))]
    refused = 0
    for position, file in enumerate(files):
        for change, mutant in mutants(file):
            x, keys = [*files[:position], mutant, *files[position + 1 :]]
            start = time.process_time()
            try:
                bytes(program(x, keys=keys))
            except rs.Error as error:
                refused += 1
                message = str(error)
                assert (len(message) < 2000, message.isprintable()) == (True, True), change
            assert time.process_time() - start < 1, change
    assert refused > 300

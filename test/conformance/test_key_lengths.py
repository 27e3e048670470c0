"""On every target, a program takes its own short keys and longer ones."""

import pytest

import ringsmith as rs


@pytest.mark.parametrize("special", [1, 2], ids=["seal", "hybrid"])
def test_short_and_whole_keys_give_the_same_slots(target, special):
    context = rs.BGV(32, bits=[40] * 5, special_bits=[41] * special, plain_modulus=193)
    client, low = context.client(insecure=True), context.ciphertext(limbs=3)
    program = rs.compile(lambda x: x.rotate(1), [low], target=target.name, device=target.device)
    short, whole = client.evaluation_keys(program.signature), client.evaluation_keys(program)
    assert len(bytes(short)) < len(bytes(whole))
    x = client.encrypt([1, 2, 3], low)
    for keys in (short, whole, bytes(short), bytes(whole)):
        for y in (program(x, keys=keys), *program.map([x], keys=keys)):
            assert client.decrypt(y)[:3].tolist() == [2, 3, 0]

"""A whole HE program: compiled once, then run by a server on what a client encrypts.

It writes into the current folder.
"""

import numpy as np

import ringsmith as rs

ckks = rs.CKKS(n=16384, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40)
program = rs.compile(lambda x: (x * x).rotate(1) * 0.5 + x, [ckks.ciphertext()])

client = ckks.client()
keys = client.evaluation_keys(program)
values = np.linspace(-1, 1, ckks.slots)
y = client.decrypt(program(client.encrypt(values), keys=keys))
assert np.allclose(y, np.roll(values * values, -1) * 0.5 + values, atol=1e-5)

# The same with a client and a server that share only files.
program.save("program.rsk")
client.save("secret.key")
keys.save("evaluation.keys")
client.encrypt(values).save("request")

server = rs.load("program.rsk")
server("request", keys="evaluation.keys").save("answer")

answer = rs.Client.load("secret.key").decrypt(rs.Ciphertext.load("answer"))
assert np.allclose(answer, y, atol=1e-5)


# Manual mode does what it is told, and gives the bits of the same calls in SEAL.
def cube_plus(x: rs.Encrypted, y: rs.Encrypted) -> rs.Encrypted:
    square = (x * x).relinearize().rescale()
    cube = (square * x.mod_switch()).relinearize().rescale()
    return cube.with_scale(2**40) + y.mod_switch().mod_switch()


manual = rs.CKKS(n=16384, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40, manual=True)
by_hand = rs.compile(cube_plus, [manual.ciphertext(), manual.ciphertext()])
x = client.encrypt(values)
assert np.allclose(client.decrypt(by_hand(x, x, keys=keys)), values**3 + values, atol=1e-4)
print(f"All {ckks.slots} slots are correct")

"""Integers of any width, and CMNT, a toy scheme that is made of them."""

import random

import ringsmith as rs

modulus = 3**20_000
factor = rs.Integers(below=modulus)
kernel = rs.compile(lambda a, b: (a * b + 1) % modulus, [factor, factor])

a, b = random.randrange(modulus), random.randrange(modulus)
assert factor.unpack(kernel(factor.pack(a), factor.pack(b))) == (a * b + 1) % modulus

client = rs.CMNT.client()
cmnt = client.scheme
bits = cmnt.ciphertext().array(4)
half_adder = rs.compile(lambda x, y: (cmnt.add(x, y), cmnt.multiply(x, y)), [bits, bits])
total, carry = half_adder(client.encrypt([0, 0, 1, 1]), client.encrypt([0, 1, 0, 1]))

assert client.decrypt(total).tolist() == [0, 1, 1, 0]
assert client.decrypt(carry).tolist() == [0, 0, 0, 1]
print("The product and the half adder are correct")

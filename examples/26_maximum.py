"""Finds the maximum of an encrypted column. The compiler places the bootstraps."""

import numpy as np

import ringsmith as rs

ckks = rs.CKKS.bootstrappable(n=1024, levels=13, slots=8)  # Only n=65536 and above is secure.
kind = ckks.ciphertext(interval=(0, 200))
larger = rs.subroutine(np.maximum)


def maximum(column: rs.Encrypted) -> rs.Encrypted:
    for steps in (1, 2, 4):
        column = larger(column, column.rotate(steps)).within(0, 200)
    return column


ages = [34, 71, 18, 102, 56, 9, 88, 45]
report = rs.simulate(maximum, [kind], ages)
print(report)

program = rs.compile(maximum, [kind], target="emulator")  # For one small call, it compiles fastest.
client = ckks.client(insecure=True)
result = program(client.encrypt(ages, kind), keys=client.evaluation_keys(program))
found = client.decrypt(result)

assert np.abs(found - max(ages)).max() < report.errors[0] < 0.1
print(f"The maximum, {found[0]:.2f}, is correct")

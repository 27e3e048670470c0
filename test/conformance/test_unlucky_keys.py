"""BGV's noise budget holds for the secret keys under which products are noisiest."""

import warnings

import numpy as np
import pytest

import ringsmith as rs

N = 64


@pytest.mark.parametrize("squarings", [2, 3])
def test_the_budget_holds_for_the_worst_of_a_hundred_keys(squarings):
    """The noise gathers at the root nearest to 1, so the secret's size there decides it."""
    context = rs.BGV(N, bits=[50] * 4, special_bits=[50], plain_modulus=257, manual=True)
    secrets = np.random.default_rng(1).integers(-1, 2, (100, N))
    worst = max(secrets, key=lambda s: abs(s @ np.exp(1j * np.pi * np.arange(N) / N)))
    client = rs.Client(context, (worst + 1).astype(np.uint64), "unlucky")

    def power(x):
        for _ in range(squarings):
            x = (x * x).relinearize()
        return x

    program = rs.compile(power, [context.ciphertext()], target="emulator")
    double = rs.compile(lambda x: x + x, program.results, target="emulator")
    x = program(client.public_key().encrypt(2), keys=client.evaluation_keys(program))
    budget = program.description["noise_budget_bits"]
    for _ in range(budget):
        x = double(x)
    assert client.decrypt(x)[0] == pow(2, 2**squarings + budget, 257)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(2 + 2**squarings):
            x = double(x)
    with pytest.raises(rs.InputError, match="noise"):
        client.decrypt(x)

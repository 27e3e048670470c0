"""A client reads one of a server's 65,536 numbers under BFV. The server never learns which."""

import numpy as np
import numpy.typing as npt

import ringsmith as rs

ROWS, COLUMNS = 8, 8192
table = np.random.default_rng(0).integers(2**16, size=(ROWS, COLUMNS))


def function(
    column: rs.Encrypted, bit0: rs.Encrypted, bit1: rs.Encrypted, bit2: rs.Encrypted
) -> rs.Encrypted:
    """Each bit of the row's number halves the rows. `column` is 1 in one slot and 0 elsewhere."""
    rows = list(table)
    for bit in (bit0, bit1, bit2):
        rows = [low + bit * (high - low) for low, high in zip(rows[::2], rows[1::2], strict=True)]
    return (column * rows[0]).sum()


def query(index: int) -> list[npt.ArrayLike]:
    row, column = divmod(index, COLUMNS)
    return [np.arange(COLUMNS) == column, row & 1, row >> 1 & 1, row >> 2]


context = rs.BFV.propose(function, plain_modulus=65537)
inputs = query(54321)


def main() -> None:
    program = rs.compile(function, [context.ciphertext()] * 4)
    client = context.client()
    result = program(*map(client.encrypt, inputs), keys=client.evaluation_keys(program))
    value = client.decrypt(result)[0]

    assert value == table.flat[54321]
    print(f"{context}\nEntry 54321 is {value}, which is correct")


if __name__ == "__main__":
    main()

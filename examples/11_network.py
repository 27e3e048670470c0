"""A network of two layers reads 128 encrypted images of digits at once, under CKKS.

The data is Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak, as the package
`scikit-learn` ships it. The network is trained in the clear on the other 1,669 images.
"""

from typing import Annotated

import numpy as np
import numpy.typing as npt
from sklearn.datasets import load_digits

import ringsmith as rs

Array = npt.NDArray[np.float64]
PIXELS, HIDDEN, CLASSES = 64, 32, 10


def train(images: Array, labels: npt.NDArray[np.int64]) -> list[Array]:
    """Gradient descent on the cross-entropy. The activation is a square."""
    generator = np.random.default_rng(0)
    w1, w2 = generator.normal(0, 0.1, (HIDDEN, PIXELS)), generator.normal(0, 0.1, (CLASSES, HIDDEN))
    b1, b2 = np.zeros(HIDDEN), np.zeros(CLASSES)
    for _ in range(300):
        hidden = images @ w1.T + b1
        odds = np.exp(hidden**2 @ w2.T + b2)
        d2 = (odds / odds.sum(axis=1, keepdims=True) - np.eye(CLASSES)[labels]) / len(images)
        d1 = d2 @ w2 * 2 * hidden
        for array, gradient in zip(
            (w1, b1, w2, b2), (d1.T @ images, d1.sum(0), d2.T @ hidden**2, d2.sum(0)), strict=True
        ):
            array -= 0.2 * gradient  # noqa: PLW2901 - in place
    return [w1, b1, w2, b2]


context = rs.CKKS(n=16384, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40)
BATCH = context.slots // PIXELS

images, labels = load_digits(return_X_y=True)
images /= 16
w1, b1, w2, b2 = train(images[BATCH:], labels[BATCH:])
inputs = [images[:BATCH].ravel()]


def for_each_image(bias: Array) -> Array:
    return np.tile(np.pad(bias, (0, PIXELS - len(bias))), BATCH)


def function(x: Annotated[rs.Encrypted, context.ciphertext()]) -> rs.Encrypted:
    """Each image has a block of 64 slots, whose first 10 become its scores."""
    hidden = w1 @ x + for_each_image(b1)
    return w2 @ (hidden * hidden) + for_each_image(b2)


def main() -> None:
    program = rs.compile(function, [context.ciphertext()])
    client = context.client()
    result = program(client.encrypt(inputs[0]), keys=client.evaluation_keys(program))
    scores = client.decrypt(result).reshape(BATCH, PIXELS)[:, :CLASSES]

    expected = (images[:BATCH] @ w1.T + b1) ** 2 @ w2.T + b2
    error = np.abs(scores - expected).max()
    assert error < 1e-3
    assert np.array_equal(scores.argmax(axis=1), expected.argmax(axis=1))
    right = np.sum(scores.argmax(axis=1) == labels[:BATCH])
    print(f"{right} of {BATCH} digits are correct, as in the clear; the error is {error:.0e}")


if __name__ == "__main__":
    main()

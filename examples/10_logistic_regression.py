"""Logistic regression on the encrypted records of 256 patients, under CKKS.

The data is Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, as the package
`scikit-learn` ships it. The model is trained in the clear on the other 313 patients.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import ringsmith as rs

BLOCK = 32  # slots for each patient's 30 features
REACH = 16  # The polynomial follows the sigmoid for scores up to this size.

context = rs.CKKS(n=16384, bits=[60, 40, 40, 40, 40], special_bits=[60], scale=2**40)

train, test, train_labels, test_labels = train_test_split(
    *load_breast_cancer(return_X_y=True), test_size=context.slots // BLOCK, random_state=0
)
scaler = StandardScaler().fit(train)
model = LogisticRegression(C=0.03).fit(scaler.transform(train), train_labels)
weights = np.tile(np.pad(model.coef_[0], (0, BLOCK - 30)), len(test)) / REACH
bias = model.intercept_[0] / REACH

grid = np.linspace(-1, 1, 1001)
sigmoid = np.polynomial.polynomial.polyfit(grid, 1 / (1 + np.exp(-REACH * grid)), [0, 1, 3, 5, 7])

inputs = [np.pad(scaler.transform(test), ((0, 0), (0, BLOCK - 30))).ravel()]


def function(x: rs.Encrypted) -> rs.Encrypted:
    """The first slot of each block becomes that patient's probability of a benign tumour."""
    score = (x * weights).sum(BLOCK) + bias
    return score.polynomial(sigmoid)


def main() -> None:
    program = rs.compile(function, [context.ciphertext()])
    client = context.client()
    result = program(client.encrypt(inputs[0]), keys=client.evaluation_keys(program))
    probabilities = client.decrypt(result)[::BLOCK]

    scores = model.decision_function(scaler.transform(test))
    assert np.abs(scores).max() < REACH
    error = np.abs(probabilities - np.polynomial.polynomial.polyval(scores / REACH, sigmoid)).max()
    assert error < 1e-4
    assert np.array_equal(probabilities > 0.5, scores > 0)
    right = np.sum((probabilities > 0.5) == test_labels)
    print(
        f"{right} of {len(test)} diagnoses are correct, as in the clear; the error is {error:.0e}"
    )


if __name__ == "__main__":
    main()

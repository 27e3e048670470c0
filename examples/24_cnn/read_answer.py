"""The client decrypts its scores. To check them, this example also runs the model in the clear."""

import numpy as np
from onnx.reference import ReferenceEvaluator

import ringsmith as rs

scores = rs.Client.load("client/secret.key").decrypt(rs.Ciphertext.load("client/answer"))

(expected,) = ReferenceEvaluator("server/cnn.onnx").run(
    None, {"images": np.load("client/images.npy")}
)
error = np.abs(scores - expected).max()
assert error < 1e-2
right = np.sum(scores.argmax(axis=1) == np.load("client/labels.npy"))
print(
    f"{right} of {len(scores)} digits are correct; the scores are within {error:.0e} of the clear"
)

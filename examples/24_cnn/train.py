"""Trains a small network in the clear, and writes it as PyTorch's exporter would.

The data is Optical Recognition of Handwritten Digits, by Alpaydin and Kaynak, as the package
`scikit-learn` ships it. The client gets the first 32 images, which are not trained on.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from sklearn.datasets import load_digits

BATCH, FILTERS, CLASSES = 32, 8, 10

pixels, labels = load_digits(return_X_y=True)
images = (pixels / 16).reshape(-1, 1, 8, 8).astype(np.float32)
windows = np.lib.stride_tricks.sliding_window_view(images[BATCH:, 0], (4, 4), (1, 2))
patches = windows[:, ::2, ::2].reshape(-1, 9, 16)

generator = np.random.default_rng(0)
filters = generator.normal(0, 0.2, (FILTERS, 16))
dense = generator.normal(0, 0.1, (CLASSES, FILTERS * 9))
for _ in range(200):  # Gradient descent on the cross-entropy.
    hidden = np.tanh(filters @ patches.swapaxes(1, 2))
    odds = np.exp(hidden.reshape(len(hidden), -1) @ dense.T)
    errors = (odds / odds.sum(1, keepdims=True) - np.eye(CLASSES)[labels[BATCH:]]) / len(odds)
    before = (errors @ dense).reshape(hidden.shape) * (1 - hidden**2)
    dense -= 0.5 * errors.T @ hidden.reshape(len(hidden), -1)
    filters -= 0.5 * (before @ patches).sum(0)

weights = {"filters": filters.reshape(FILTERS, 1, 4, 4), "dense": dense}
graph = helper.make_graph(
    [
        helper.make_node("Conv", ["images", "filters"], ["convolved"], strides=[2, 2]),
        helper.make_node("Tanh", ["convolved"], ["hidden"]),
        helper.make_node("Flatten", ["hidden"], ["features"]),
        helper.make_node("Gemm", ["features", "dense"], ["scores"], transB=1),
    ],
    "cnn",
    [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, (BATCH, 1, 8, 8))],
    [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, (BATCH, CLASSES))],
    [numpy_helper.from_array(array.astype(np.float32), name) for name, array in weights.items()],
)
onnx.save(helper.make_model(graph), "server/cnn.onnx")
np.save("server/samples.npy", images[BATCH:])
np.save("client/images.npy", images[:BATCH])
np.save("client/labels.npy", labels[:BATCH])

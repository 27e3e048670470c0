"""What a scheme's recipe must give: SEAL's answer where it has one, otherwise the model's."""

from collections.abc import Sequence

import numpy as np

import scheme_model
import seal_evaluator
from seal_oracle import Words
from setting import KEYED, Setting


def evaluate(operation: str, setting: Setting, inputs: Sequence[Words]) -> Words:
    """The inputs may have a batch."""
    if inputs[0].ndim == 4:
        count = len(inputs) - (operation in KEYED)
        items = zip(*inputs[:count], strict=True)
        return np.stack([evaluate(operation, setting, [*item, *inputs[count:]]) for item in items])
    if seal_evaluator.takes(setting):
        result = seal_evaluator.evaluate(operation, setting, inputs)
        if result is not None:
            return result
    return scheme_model.evaluate(operation, setting, inputs)

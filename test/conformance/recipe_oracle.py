"""What a kernel must give that was compiled from a recipe on the command line."""

from collections.abc import Sequence

import numpy as np

import oracle
import ringsmith as rs
import scheme_oracle
from ringsmith._runtime.bare_kernel import bundle_of
from ringsmith._runtime.binding import Array
from seal_oracle import Words
from setting import Setting


def evaluate(arguments: str, kernel: rs.Kernel, inputs: Sequence[Array]) -> Words:
    """`arguments` are those of `ringsmith compile`, starting with the recipe."""
    recipe, description = arguments.split(maxsplit=1)[0], kernel.description
    words = [array.astype(np.uint64, copy=False) for array in inputs]
    metadata = description.get("metadata")
    if metadata and recipe not in {"bgv.multiply", "ckks.multiply"}:
        setting = Setting(
            metadata["scheme"],
            metadata["n"],
            tuple(metadata["moduli"]),
            tuple(metadata["special_moduli"]),
            metadata["plain_modulus"],
            limbs=metadata["limbs"],
            steps=metadata["steps"],
            form=metadata["form"],
        )
        return scheme_oracle.evaluate(metadata["operation"], setting, words)
    ring = rs.Ring(
        description["n"],
        bundle_of(kernel).inputs[0].moduli,
        roots=description["roots"] if "--roots" in arguments else None,
        cyclic=description["cyclic"],
    )
    ring = ring.eval if description["inputs"][0]["form"] == "eval" else ring
    if recipe == "poly.fast_convert_basis":
        basis = bundle_of(kernel).outputs[0].moduli
        return oracle.fast_convert_basis(oracle.Residues(ring, words[0]), basis).words
    return oracle.recipe(recipe, ring, words)

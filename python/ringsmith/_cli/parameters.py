"""The options that describe a ring and its operands."""

import argparse
import re

from ringsmith._api.parameters import NAMES, Parameters
from ringsmith._poly.ring import MAX_LIMBS


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("parameters")
    group.add_argument(
        "--seal-parameters",
        metavar="FILE",
        help="take the degree and all the moduli from SEAL's EncryptionParameters",
    )
    group.add_argument("--n", type=integer, help="the degree: a power of two from 16 to 131072")
    data = group.add_mutually_exclusive_group()
    data.add_argument("--moduli", type=_integers, metavar="Q0,Q1,...", help="the primes")
    data.add_argument(
        "--bits", type=_widths, metavar="60,50x23", help="pick primes of these widths as SEAL does"
    )
    special = group.add_mutually_exclusive_group()
    special.add_argument(
        "--special-moduli",
        type=_integers,
        metavar="P0,P1,...",
        help="primes for key switching: one for SEAL's, more for hybrid",
    )
    special.add_argument(
        "--special-bits", type=_widths, metavar="60x2", help="widths that follow those of --bits"
    )
    group.add_argument(
        "--plain-modulus", type=positive, metavar="T", help="the plain modulus of BFV and BGV"
    )
    group.add_argument(
        "--limbs", type=positive, metavar="L", help="compile for the level of the first L primes"
    )
    group.add_argument(
        "--steps", type=integer, metavar="K", help="slots to rotate by: left, or right if negative"
    )
    group.add_argument(
        "--parts", type=positive, metavar="P", help="polynomials in a ciphertext (default: 2)"
    )
    group.add_argument(
        "--to-moduli", type=_integers, metavar="P0,P1,...", help="the basis to convert to"
    )
    group.add_argument(
        "--roots",
        type=_integers,
        metavar="R0,R1,...",
        help="a primitive 2N-th root of unity (N-th if cyclic) for each prime; default: the least",
    )
    group.add_argument(
        "--cyclic", action="store_true", default=None, help="work modulo X^N - 1, not X^N + 1"
    )
    group.add_argument("--form", choices=("eval", "coeff"), help="the form of the inputs")
    group.add_argument(
        "--batch", type=positive, metavar="B", help="a first axis on every operand but keys"
    )
    for flag, metavar, text in (
        ("--operand-bits", "BITS", "the width of the factors of bigint.multiply"),
        ("--log-q", "BITS", "the level of HEAAN's ciphertexts (default: --log-big-q)"),
        ("--log-big-q", "BITS", "HEAAN's largest modulus; a key is modulo its square"),
        ("--index", "M", "the index of a cyclotomic polynomial"),
        ("--modulus", "Q", "any modulus of cyclotomic.multiply, up to 2^512"),
    ):
        group.add_argument(flag, type=integer, metavar=metavar, help=text)


def given(arguments: argparse.Namespace) -> Parameters:
    return Parameters(**{name: getattr(arguments, name) for name in NAMES}, as_flags=True)


def integer(text: str) -> int:
    """Decimal, or hexadecimal after 0x."""
    try:
        return int(text, 16 if text.strip().lower().startswith("0x") else 10)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an integer") from None


def positive(text: str) -> int:
    value = integer(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {value}")
    return value


def _items(text: str) -> list[str]:
    return re.split(r"\s*,\s*|\s+", text.strip())


def _integers(text: str) -> list[int]:
    return [integer(item) for item in _items(text)]


def _widths(text: str) -> list[int]:
    widths: list[int] = []
    for item in _items(re.sub(r"\s*[xX]\s*", "x", text)):
        match = re.fullmatch(r"([0-9]{1,9})(?:x([0-9]{1,9}))?", item)
        if not match or (count := int(match[2] or 1)) == 0:
            raise argparse.ArgumentTypeError(f"{item!r} is not a width such as 60 or 50x23")
        if len(widths) + count > MAX_LIMBS:
            raise argparse.ArgumentTypeError(f"a ring has at most {MAX_LIMBS} moduli")
        widths += [int(match[1])] * count
    return widths

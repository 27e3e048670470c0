"""The options that describe a ring and its operands."""

import argparse
import re

from ringsmith._errors import ParameterError
from ringsmith._ring import MAX_LIMBS, Ring, pick_primes

_RING_OPTIONS = ("n", "moduli", "bits", "special_moduli", "special_bits", "roots", "cyclic", "form")


def configure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("parameters")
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
        help="primes for key switching, which --bits then passes over",
    )
    special.add_argument(
        "--special-bits", type=_widths, metavar="60x2", help="widths that follow those of --bits"
    )
    group.add_argument(
        "--plain-modulus", type=positive, metavar="T", help="accepted; no recipe depends on it"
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
        "--batch", type=positive, metavar="B", help="put an axis of this extent on every operand"
    )


def ring(arguments: argparse.Namespace) -> Ring:
    """The ring that the options describe, in coefficient form."""
    if arguments.n is None:
        raise ParameterError(f"{arguments.what} needs --n, the degree")
    special = arguments.special_moduli or []
    moduli = arguments.moduli
    if arguments.bits:
        widths = arguments.bits + (arguments.special_bits or [])
        moduli = pick_primes(arguments.n, widths, special)[: len(arguments.bits)]
    if moduli is None:
        raise ParameterError(f"{arguments.what} needs --moduli or --bits")
    result = Ring(arguments.n, moduli, roots=arguments.roots, cyclic=bool(arguments.cyclic))
    if special:
        Ring(result.n, special, cyclic=result.cyclic)
        if repeated := set(special) & set(moduli):
            raise ParameterError(f"modulus {min(repeated)} is repeated as a special modulus")
    return result


def refuse_ring(arguments: argparse.Namespace) -> None:
    """For a program that has all its types: an option that would be ignored is a mistake."""
    for name in _RING_OPTIONS:
        if getattr(arguments, name) is not None:
            option = "--" + name.replace("_", "-")
            raise ParameterError(f"{arguments.what} states its own types, so {option} is not used")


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

"""The programs on integers that are known by name."""

from collections.abc import Callable

from ringsmith._api.parameters import NAMES, Parameters
from ringsmith._base.errors import ParameterError
from ringsmith._driver.compiler import Source
from ringsmith._wide import cyclotomic
from ringsmith._wide.heaan import HEAAN
from ringsmith._wide.integers import Integers, number
from ringsmith._wide.tracer import trace
from ringsmith._wide.values import Int, wrap

MAX_OPERAND_BITS = 1 << 22

Recipe = tuple[Callable[..., Int], list[Integers]]


def _bigint(given: Parameters, batch: tuple[int, ...]) -> Recipe:
    bits = number(given.operand_bits, given.spell("operand_bits"), least=1, most=MAX_OPERAND_BITS)
    factor = Integers(bits).array(*batch)
    product = Integers(2 * 64 * factor.shape[-1])
    return lambda a, b: wrap(a * b, product), [factor, factor]


def _heaan(given: Parameters, batch: tuple[int, ...]) -> Recipe:
    scheme = HEAAN(given.n or 0, given.log_big_q or 0)
    ciphertext = scheme.ciphertext(given.log_q).array(*batch)
    return scheme.multiply, [ciphertext, ciphertext, scheme.key]


def _cyclotomic(given: Parameters, batch: tuple[int, ...]) -> Recipe:
    ring, q = cyclotomic.Cyclotomic(given.index), cyclotomic.check_modulus(given.modulus)
    polynomial = Integers(below=q).array(*batch, ring.degree)
    return lambda a, b: ring.multiply(a, b) % q, [polynomial, polynomial]


# Each recipe's function, its required parameters and its optional parameters.
RECIPES = {
    "bigint.multiply": (_bigint, ("operand_bits",), ("batch",)),
    "heaan.multiply": (_heaan, ("n", "log_big_q"), ("log_q", "batch")),
    "cyclotomic.multiply": (_cyclotomic, ("index", "modulus"), ("batch",)),
}


def source(name: str, given: Parameters) -> Source:
    recipe, needed, optional = RECIPES[name]
    if option := given.first_of(other for other in NAMES if other not in needed + optional):
        raise ParameterError(f"{name} does not take {option}")
    for parameter in needed:
        if getattr(given, parameter) is None:
            raise given.missing(name, parameter)
    program, types = recipe(given, (given.batch,) if given.batch else ())
    return Source(trace(program, name, types), name)

"""The programs that are known by name."""

import difflib
import functools
import operator
from dataclasses import dataclass

from ringsmith._api import wide_recipes as wide
from ringsmith._api.parameters import Parameters, Primes
from ringsmith._base.errors import ParameterError
from ringsmith._driver import compiler
from ringsmith._driver.compiler import Options, Source
from ringsmith._poly.conversions import fast_convert_basis
from ringsmith._poly.ring import Form, Ring, with_form
from ringsmith._poly.values import Program, intt, ntt, trace
from ringsmith._schemes import SCHEMES, Scheme, rlwe
from ringsmith._schemes.conventions import Conventions
from ringsmith._schemes.operation import Role, SchemeOperation

_MAX_PARTS = 16
# Parameters that only some recipes take.
_OWN = ("steps", "parts", "to_moduli", "roots", "cyclic")


@dataclass(frozen=True)
class _Polynomial:
    """A recipe on bare polynomials."""

    program: Program
    arity: int
    forms: tuple[Form, ...]  # that the inputs may have; the first is the default
    own: tuple[str, ...] = ("roots", "cyclic")


@dataclass(frozen=True)
class _Homomorphic:
    """A recipe that is a method of a scheme."""

    inputs: tuple[Role, ...]
    own: tuple[str, ...] = ()
    parts: int = 2


_POLYNOMIAL = {
    "poly.ntt": _Polynomial(ntt, 1, ("coeff",)),
    "poly.intt": _Polynomial(intt, 1, ("eval",)),
    "poly.multiply": _Polynomial(operator.mul, 2, ("coeff", "eval")),
    "poly.fast_convert_basis": _Polynomial(
        fast_convert_basis, 1, ("coeff",), ("to_moduli", "roots", "cyclic")
    ),
}
_HOMOMORPHIC = {
    "add": _Homomorphic(("ciphertext", "ciphertext"), ("parts",)),
    "subtract": _Homomorphic(("ciphertext", "ciphertext"), ("parts",)),
    "negate": _Homomorphic(("ciphertext",), ("parts",)),
    "multiply": _Homomorphic(("ciphertext", "ciphertext")),
    "square": _Homomorphic(("ciphertext",)),
    "add_plain": _Homomorphic(("ciphertext", "plaintext"), ("parts",)),
    "subtract_plain": _Homomorphic(("ciphertext", "plaintext"), ("parts",)),
    "multiply_plain": _Homomorphic(("ciphertext", "plaintext"), ("parts",)),
    "relinearize": _Homomorphic(("ciphertext", "relin_key"), parts=3),
    "multiply_relinearize": _Homomorphic(("ciphertext", "ciphertext", "relin_key")),
    "rotate": _Homomorphic(("ciphertext", "galois_key"), ("steps",)),
    "conjugate": _Homomorphic(("ciphertext", "galois_key")),
    "mod_switch": _Homomorphic(("ciphertext",), ("parts",)),
    "rescale": _Homomorphic(("ciphertext",), ("parts",)),
}
RECIPES = (
    *_POLYNOMIAL,
    *wide.RECIPES,
    *(f"{s}.{name}" for s in SCHEMES for name in _HOMOMORPHIC if name != "rescale" or s == "ckks"),
)
SUMMARY = (
    f"{', '.join([*_POLYNOMIAL, *wide.RECIPES])}, ckks.rescale, "
    f"and for each of {', '.join(SCHEMES)}: "
    + ", ".join(f"SCHEME.{name}" for name in _HOMOMORPHIC if name != "rescale")
)


def hint(name: str) -> str:
    """What to tell a user who asked for a recipe that does not exist."""
    close = difflib.get_close_matches(name, RECIPES, n=1, cutoff=0.93)
    return f"did you mean {close[0]}?" if close else f"the recipes are {SUMMARY}"


def source(name: str, given: Parameters, options: Options) -> Source:
    """Trace a recipe. The options decide only choices that never show in a result."""
    if name not in RECIPES:
        raise ParameterError(f"{name} is not a recipe; {hint(name)}")
    if name in _POLYNOMIAL:
        return _polynomial(name, given)
    if name in wide.RECIPES:
        return wide.source(name, given)
    try:
        return _homomorphic(name, given, options)
    except rlwe.NoPlainModulusError:
        raise given.missing(name, "plain_modulus") from None


def _check(name: str, given: Parameters, own: tuple[str, ...], forms: tuple[Form, ...]) -> Form:
    """Refuse parameters that would be ignored, and give the form of the inputs."""
    if option := given.first_of(other for other in _OWN if other not in own):
        raise ParameterError(f"{name} does not take {option}")
    for required in ("steps", "to_moduli"):
        if required in own and getattr(given, required) is None:
            raise given.missing(name, required)
    form = given.form or forms[0]
    if form not in forms:
        raise ParameterError(f"{name} does not take {given.spell('form')} {form}")
    return form


def _polynomial(name: str, given: Parameters) -> Source:
    recipe = _POLYNOMIAL[name]
    form = _check(name, given, recipe.own, recipe.forms)
    ring = with_form(given.chain(name).level, form)
    program = recipe.program
    if given.to_moduli is not None:
        basis = Ring(ring.n, given.to_moduli, cyclic=ring.cyclic)
        program = functools.partial(program, moduli=basis)
    return Source(trace(program, name, [ring] * recipe.arity, given.batch), name)


def _homomorphic(name: str, given: Parameters, options: Options) -> Source:
    family, _, method = name.partition(".")
    recipe, kind = _HOMOMORPHIC[method], SCHEMES[family]
    form = _check(name, given, recipe.own, kind.forms)
    chain = given.chain(name)
    keys = [i for i, role in enumerate(recipe.inputs) if role.endswith("key")]
    _check_chain(name, given, chain, has_key=bool(keys))
    parts = given.parts or recipe.parts
    if not 2 <= parts <= _MAX_PARTS:
        raise ParameterError(f"a ciphertext has 2 to {_MAX_PARTS} parts, not {parts}")

    t = None if family == "ckks" else chain.plain_modulus
    scheme = kind(chain.data, chain.special_moduli, t, compiler.cheap_prime_bits(options))
    element = _galois_element(method, chain.data.n, given.steps)
    program = (
        functools.partial(scheme.apply_galois, g=element) if element else getattr(scheme, method)
    )
    types = [_type(role, scheme, with_form(chain.level, form), parts) for role in recipe.inputs]
    operation = SchemeOperation(
        scheme=scheme.name,
        operation=method,
        n=chain.data.n,
        moduli=list(chain.data.moduli),
        special_moduli=list(chain.special_moduli),
        plain_modulus=t,
        limbs=len(chain.level.moduli),
        form=form,
        inputs=list(recipe.inputs),
        steps=given.steps,
        galois_element=element,
    )
    return Source(trace(program, name, types, given.batch, keys), name, operation.to_metadata())


def _check_chain(name: str, given: Parameters, chain: Primes, *, has_key: bool) -> None:
    family, _, method = name.partition(".")
    if chain.scheme not in {None, family}:
        raise ParameterError(
            f"the SEAL parameters are for {chain.scheme}, so {name} cannot use them"
        )
    if has_key and not chain.special_moduli:
        if chain.scheme:
            raise ParameterError(f"{name} needs a special prime, but the SEAL parameters have none")
        raise given.missing(name, "special_moduli", "special_bits")
    if method in {"mod_switch", "rescale"} and len(chain.level.moduli) == 1:
        raise ParameterError(
            f"{name} drops a limb, so it needs at least two; this is the last level"
        )


def _galois_element(method: str, n: int, steps: int | None) -> int | None:
    if steps is not None:
        return rlwe.rotation_element(n, steps, Conventions().generator)
    return rlwe.conjugation_element(n) if method == "conjugate" else None


def _type(role: Role, scheme: Scheme, level: Ring, parts: int) -> Ring:
    if role == "ciphertext":
        return level.array(parts)
    return scheme.plaintext_type(level) if role == "plaintext" else scheme.key_type

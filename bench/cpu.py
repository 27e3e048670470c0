"""Times a CPU: one thread beside SEAL in the same run, and many threads beside one."""

import argparse
import functools
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np

import ringsmith as rs
import seal_oracle
from bench import runner
from ringsmith import _runtime, _timing
from ringsmith._runtime import Array
from seal_client import Client
from setting import Setting

# The data primes at each log N, as in table 6 of the CARM paper.
_LIMBS = {12: 2, 13: 4, 14: 8, 15: 16}
_ROUNDS = 5
_ROUND_SECONDS = 0.02


# Makes some calls, and gives their mean time in microseconds.
Rival = Callable[[int], float]


def _time_in_turns(*rivals: Rival) -> list[float]:
    """The median time of each."""
    counts = [max(1, round(_ROUND_SECONDS * 1e6 / rival(1))) for rival in rivals]
    rounds = [[r(count) for r, count in zip(rivals, counts, strict=True)] for _ in range(_ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


@contextmanager
def _calls(
    kernel: rs.Kernel, inputs: Sequence[Array], threads: int
) -> Iterator[tuple[Rival, Array]]:
    """A kernel as a rival, and the array that holds its output afterwards."""
    module, (output,) = kernel._module(), kernel._new_outputs()
    execution = _runtime.Execution(module, threads)
    with ExitStack() as memory:
        addresses = [memory.enter_context(module.resident(x)) for x in (*inputs, output)]
        execution.time(addresses, 1)  # The first call pays for paging.
        yield functools.partial(execution.time, addresses), output
        module.download(output, addresses[-1])


def _beside_seal(setting: Setting, kernel: rs.Kernel) -> runner.Row:
    """Both multiply the same two encryptions, and relinearize by the same key."""
    client = Client(setting)
    slots = np.arange(setting.n // 2) % 5
    a, b, key = client.encrypt(slots), client.encrypt(slots[::-1]), client.keys.create_relin_keys()
    expected = client.evaluator.relinearize(client.evaluator.multiply(a, b), key)

    def seal(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            client.evaluator.relinearize_inplace(client.evaluator.multiply(a, b), key)
        return (time.perf_counter() - start) * 1e6 / calls

    inputs = kernel._request([each.to_string() for each in (a, b, key)]).host_arrays
    with _calls(kernel, inputs, 1) as (ours, output):
        seal_us, us = _time_in_turns(seal, ours)
    if not np.array_equal(output.ravel(), seal_oracle.rows_of(expected, setting.n).ravel()):
        return {"error": "the output differs from SEAL's"}
    return {"median_us": us, "rival_us": seal_us, "speedup": seal_us / us, "error": None}


def _beside_one_thread(kernel: rs.Kernel, threads: int) -> runner.Row:
    inputs = _timing.random_inputs(kernel)
    with (
        _calls(kernel, inputs, 1) as (one, alone),
        _calls(kernel, inputs, threads) as (many, shared),
    ):
        one_us, us = _time_in_turns(one, many)
    if not np.array_equal(alone, shared):
        return {"error": "the output depends on the threads"}
    return {"median_us": us, "rival_us": one_us, "speedup": one_us / us, "error": None}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["cpu"], metavar="T")
    parser.add_argument("--log-n", nargs="*", type=int, choices=_LIMBS, default=[13, 14, 15])
    parser.add_argument("--bits", nargs="+", type=int, default=[50, 60], help="of the primes")
    parser.add_argument("--threads", type=int, default=runner.CORES, help="1 skips that part")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)

    def build(setting: Setting, target: str, batch: int | None = None) -> rs.Kernel:
        recipe = f"{setting.scheme}.multiply_relinearize"
        return rs.compile(recipe, **setting.keywords, batch=batch, target=target, cache=False)

    settings = {
        f"{scheme} 2^{log_n} {bits}x{_LIMBS[log_n]}": Setting.of(
            scheme, 1 << log_n, [bits] * _LIMBS[log_n], [bits]
        )
        for scheme in ("bfv", "ckks")
        for bits in options.bits
        for log_n in options.log_n
    }
    cases = [(name, target) for name in settings for target in options.targets]
    with ThreadPoolExecutor(runner.CORES) as pool:
        kernels = list(pool.map(lambda case: build(settings[case[0]], case[1]), cases))
    rows = [
        {"case": name, "target": target, "rival": "SEAL", **_beside_seal(settings[name], kernel)}
        for (name, target), kernel in zip(cases, kernels, strict=True)
    ]
    if options.threads > 1:
        target, batch = options.targets[0], 2 * options.threads
        for scheme in ("bfv", "ckks"):
            kernel = build(Setting.of(scheme, 1 << 13, [50] * 4, [50]), target, batch)
            name = f"{scheme} 2^13 50x4, batch {batch}, {options.threads} threads"
            rows.append(
                {
                    "case": name,
                    "target": target,
                    "rival": "one thread",
                    **_beside_one_thread(kernel, options.threads),
                }
            )
    return runner.report(
        rows, ("case", "target", "median_us", "rival", "rival_us", "speedup"), options
    )


if __name__ == "__main__":
    sys.exit(main())

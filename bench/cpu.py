"""Times a CPU: one thread beside SEAL in the same run, and many threads beside one."""

import argparse
import functools
import itertools
import json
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
from ringsmith._api import measurement
from ringsmith._runtime import binding
from ringsmith._runtime.bare_kernel import bundle_of, executor_of
from ringsmith._runtime.binding import Array
from ringsmith._serving.kernel import request_of
from seal_client import Client
from setting import Setting

# The data primes at each log N, as in table 6 of the CARM paper.
_LIMBS = {12: 2, 13: 4, 14: 8, 15: 16}
_SCHEMES = ("bfv", "ckks")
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
    module, (output,) = executor_of(kernel).module(), bundle_of(kernel).new_outputs()
    execution = binding.Execution(module, threads)
    with ExitStack() as memory:
        addresses = [memory.enter_context(module.resident(x)) for x in (*inputs, output)]
        execution.time(addresses, 1)  # The first call pays for paging.
        yield functools.partial(execution.time, addresses), output
        module.download(output, addresses[-1])


def _compare(
    case: str,
    rival: str,
    theirs: Rival,
    kernels: Sequence[rs.Kernel],
    *,
    inputs: Sequence[Array],
    expected: Array,
    threads: int = 1,
) -> list[runner.Row]:
    with ExitStack() as stack:
        ours, outputs = zip(
            *(stack.enter_context(_calls(k, inputs, threads)) for k in kernels), strict=True
        )
        rival_us, *times = _time_in_turns(theirs, *ours)
    rows = []
    for kernel, output, us in zip(kernels, outputs, times, strict=True):
        row = {"case": case, "target": kernel.description["target"], "rival": rival}
        if np.array_equal(output.ravel(), expected.ravel()):
            row |= {"median_us": us, "rival_us": rival_us, "speedup": rival_us / us, "error": None}
        else:
            row |= {"error": f"the output differs from that of {rival}"}
        print(json.dumps(row), file=sys.stderr)
        rows.append(row)
    return rows


def _beside_seal(case: str, setting: Setting, kernels: Sequence[rs.Kernel]) -> list[runner.Row]:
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

    inputs = request_of(kernels[0], [each.to_string() for each in (a, b, key)]).host_arrays
    words = seal_oracle.rows_of(expected, setting.n)
    return _compare(case, "SEAL", seal, kernels, inputs=inputs, expected=words)


def _beside_one_thread(case: str, kernel: rs.Kernel, threads: int) -> list[runner.Row]:
    inputs = measurement.random_inputs(kernel)
    with _calls(kernel, inputs, 1) as (alone, _):
        return _compare(
            case,
            "one thread",
            alone,
            [kernel],
            inputs=inputs,
            expected=kernel(*inputs),
            threads=threads,
        )


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["cpu"], metavar="T")
    parser.add_argument("--schemes", nargs="+", choices=_SCHEMES, default=_SCHEMES)
    parser.add_argument("--log-n", nargs="*", type=int, choices=_LIMBS, default=[13, 14, 15])
    parser.add_argument("--bits", nargs="+", type=int, default=[50, 60], help="of the primes")
    parser.add_argument("--threads", type=int, default=runner.CORES, help="1 skips that part")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(argv)
    settings = {
        f"{scheme} 2^{log_n} {bits}x{_LIMBS[log_n]}": Setting.of(
            scheme, 1 << log_n, [bits] * _LIMBS[log_n], [bits]
        )
        for scheme, bits, log_n in itertools.product(options.schemes, options.bits, options.log_n)
    }

    def build(setting: Setting, target: str, batch: int | None = None) -> rs.Kernel:
        recipe = f"{setting.scheme}.multiply_relinearize"
        return rs.compile(recipe, **setting.keywords, batch=batch, target=target, cache=False)

    batch = 2 * options.threads
    with ThreadPoolExecutor(runner.CORES) as pool:
        single = {
            case: [pool.submit(build, setting, target) for target in options.targets]
            for case, setting in settings.items()
        }
        batched = {
            f"{scheme} 2^13 50x4, batch {batch}, {options.threads} threads": pool.submit(
                build, Setting.of(scheme, 1 << 13, [50] * 4, [50]), options.targets[0], batch
            )
            for scheme in options.schemes
            if options.threads > 1
        }
    rows = []
    for case, kernel in batched.items():
        rows += _beside_one_thread(case, kernel.result(), options.threads)
    for case, kernels in single.items():
        rows += _beside_seal(case, settings[case], [kernel.result() for kernel in kernels])
    columns = ("case", "target", "median_us", "rival", "rival_us", "speedup")
    return runner.report(rows, columns, options)


if __name__ == "__main__":
    sys.exit(main())

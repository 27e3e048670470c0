"""One run of the tuner: compile the default, explore, confirm, and compile the winner."""

import functools
import json
import math
import os
import statistics
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent import futures
from dataclasses import dataclass, replace

from ringsmith._base.errors import BundleError, CompileError, DeviceError, ParameterError
from ringsmith._driver import cached_build, compiler, saved_schedules, schedule_files
from ringsmith._driver.compiler import Options, ScheduleText, Source
from ringsmith._driver.schedule_files import Schedule
from ringsmith._driver.tuning import confirm, cost
from ringsmith._driver.tuning.clock import Clock
from ringsmith._driver.tuning.progress import Progress
from ringsmith._driver.tuning.rig import Rig, batch_us
from ringsmith._driver.tuning.search import Candidate, Search
from ringsmith._runtime import binding

DEFAULT_BUDGET = 60.0
_RECORD_VERSION = 1
# A candidate's compile is abandoned after this multiple of the default's, or these seconds if more.
_PATIENCE, _LEAST_PATIENCE_SECONDS = 5, 5.0
# The default was timed on a quiet machine, so a schedule within this factor of it may yet win.
_CLOSE = 1.05
_RETIMED_BELOW_US = 20_000
# For starting and leaving the process, and for writing the files.
_SPARE_SECONDS = 0.5


@dataclass(frozen=True)
class Tuned:
    bundle: bytes
    schedule: Schedule
    default_us: float
    best_us: float


def tune(
    source: Source,
    options: Options,
    *,
    budget: float = DEFAULT_BUDGET,
    threads: int = 1,
    cache: bool = True,
    progress: bool = True,
) -> Tuned:
    """Find a fast schedule. One in the options is a starting point."""
    if not isinstance(budget, int | float) or not 0 < budget < math.inf:
        raise ParameterError(f"the budget must be a positive number of seconds, not {budget!r}")
    threads = binding.check_threads(threads)
    options = replace(options, target=_runnable(options.target))
    clock = Clock(budget)
    with clock.catching_interrupt():
        report = Progress(clock, sys.stderr if progress else None)
        return _Tuner(source, options, clock, report).run(threads, cache=cache)


def _runnable(name: str) -> str:
    target = compiler.resolve_target(name)
    if target == "emulator":
        raise ParameterError("cannot tune on the emulator: its times say nothing about a GPU's")
    if target.startswith("sm_") and binding.gpu_architecture() is None:
        raise DeviceError(f"cannot tune for {target}: tuning runs the code, and there is no GPU")
    return target


class _Tuner:
    def __init__(self, source: Source, options: Options, clock: Clock, progress: Progress) -> None:
        self._source, self._options = source, options
        self._clock, self._progress = clock, progress
        self._on_gpu = options.target.startswith("sm_")
        self._stopped = threading.Event()
        self._known_warnings: list[str] = []
        # A running mean of what it takes to load, check and time a candidate.
        self._trial_seconds = 0.0

    def run(self, threads: int, *, cache: bool) -> Tuned:
        given = self._given_start()
        twiddles = self._options.twiddles or given.get("twiddles")
        self._options = replace(self._options, twiddles=twiddles)
        fixed = {"twiddles": twiddles} if twiddles else {}
        starts = [given]
        if cache and (remembered := saved_schedules.lookup(self._source, self._options)):
            starts.append(schedule_files.choices(json.loads(remembered.text)))
        self._progress.say(f"tuning {self._source.name} for {self._options.target}")
        default = self._compile_default(fixed)
        try:
            rig = Rig(binding.Bundle(default.bundle), threads)
        except (BundleError, DeviceError) as error:
            raise DeviceError(f"cannot tune for {self._options.target} here: {error}") from None
        with rig:
            started = time.monotonic()
            rig.check(rig.default, default.schedule)
            default.us, default.outcome = rig.measure(rig.default), "timed"
            self._trial_seconds = time.monotonic() - started
            self._progress.say(f"the default takes {default.us:.1f} us")
            search = Search(default, starts, fixed=fixed)
            self._explore(search, rig)
            best, launch_us = self._confirm(search, rig)
        schedule = schedule_files.stamped(best.schedule, default.description["fingerprint"])
        # A run too short to try the remembered schedule must not replace it.
        if cache and all(start.outcome for start in search.starts):
            saved_schedules.store(self._source, self._options, schedule)
        bundle = self._compile_winner(schedule, _record(search, best, launch_us))
        self._progress.finish(default, best)
        return Tuned(bundle, schedule, default.us, best.us)

    def _given_start(self) -> Schedule:
        options = schedule_files.upgraded(self._source, self._options)
        if options.schedule is None:
            return {}
        compiler.describe(self._source, options, abandon=self._stopped.is_set)
        return schedule_files.choices(json.loads(ScheduleText.of(options.schedule).text))

    def _compile_default(self, schedule: Schedule) -> Candidate:
        started = time.monotonic()
        options = replace(self._options, schedule=schedule)
        bundle, self._known_warnings = compiler.attempt(
            self._source, options, abandon=self._stopped.is_set
        )
        seconds = time.monotonic() - started
        description = binding.Bundle(bundle).describe()
        return Candidate(schedule, description=description, bundle=bundle, compile_seconds=seconds)

    def _compile_winner(self, schedule: Schedule, record: dict[str, object]) -> bytes:
        source = replace(self._source, metadata={**(self._source.metadata or {}), "tuning": record})
        options = replace(self._options, schedule=schedule)
        bundle, messages = compiler.attempt(source, options, abandon=self._stopped.is_set)
        for message in messages:
            warnings.warn(message, stacklevel=5)
        return cached_build.completed(bundle, source, options, cache=False)

    def _explore(self, search: Search, rig: Rig) -> None:
        """Compile on every core. A GPU is timed meanwhile, and a CPU only while none compiles."""
        workers = max(1, len(os.sched_getaffinity(0)) - self._on_gpu)
        until = futures.FIRST_COMPLETED if self._on_gpu else futures.ALL_COMPLETED
        running: dict[futures.Future[None], Candidate] = {}
        with futures.ThreadPoolExecutor(workers) as pool:
            try:
                while self._clock.has((reserve := self._reserve(search)) + self._trial_seconds):
                    # A CPU's round ends when its slowest compile does, so it has a few per core.
                    room = workers * (1 if self._on_gpu else 2) - len(running)
                    waiting = self._trial_seconds * (1 if self._on_gpu else room)
                    if self._clock.has(reserve + waiting + search.default.compile_seconds):
                        best = search.ranking()[0]
                        for candidate in filter(None, (search.propose() for _ in range(room))):
                            job = (candidate, search.default, best, reserve + waiting)
                            running[pool.submit(self._compile, *job)] = candidate
                    if not running:
                        return
                    done = futures.wait(running, return_when=until).done
                    self._retime(search.default, rig)
                    ready = [future for future in running if future in done]
                    for future in ready[:1] if self._on_gpu else ready:
                        future.result()
                        self._try(running.pop(future), search, rig)
            finally:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)
                self._stopped.clear()

    def _retime(self, default: Candidate, rig: Rig) -> None:
        """A first timing that was disturbed, or on a cold GPU, would make every move a winner."""
        if default.us < _RETIMED_BELOW_US and self._clock.has(0):
            default.us = min(default.us, rig.time(rig.default, default.us))

    def _reserve(self, search: Search) -> float:
        """The seconds to keep for confirming the winner and compiling it with its record."""
        finalists = [search.default, *search.ranking()[: confirm.FINALISTS]]
        round_seconds = (confirm.FINALISTS + 1) * batch_us(search.default.us) * 1e-6
        confirming = min(confirm.ROUNDS * round_seconds, self._clock.budget / 8)
        confirming = max(confirming, (confirm.LEAST_ROUNDS + 2) * round_seconds)
        return confirming + _finishing_seconds(finalists)

    def _compile(
        self, candidate: Candidate, default: Candidate, best: Candidate, reserve: float
    ) -> None:
        """Give a candidate its bundle or its outcome, or neither if it is abandoned."""
        patience = max(_PATIENCE * default.compile_seconds, _LEAST_PATIENCE_SECONDS)
        limit = time.monotonic() + patience

        def abandon() -> bool:
            return (
                self._stopped.is_set() or time.monotonic() > limit or not self._clock.has(reserve)
            )

        if abandon():
            return
        options = replace(self._options, schedule=candidate.schedule)
        try:
            description = compiler.describe(self._source, options, abandon=abandon)
            if cost.is_hopeless(description, best.description, best.us):
                candidate.outcome = "pruned"
                return
            started = time.monotonic()
            bundle, messages = compiler.attempt(self._source, options, abandon=abandon)
        except CompileError as error:
            if time.monotonic() > limit:
                candidate.outcome = "pruned"
            elif not abandon():
                candidate.outcome = "illegal"
                if not isinstance(error, compiler.ScheduleError):
                    message = f"the compiler failed on {json.dumps(candidate.schedule)}: {error}"
                    warnings.warn(message, stacklevel=1)
            return
        # A warning of its own means that the code is not known to be constant-time.
        if messages and not self._known_warnings:
            candidate.outcome = "illegal"
            return
        candidate.description, candidate.bundle = description, bundle
        candidate.compile_seconds = time.monotonic() - started

    def _try(self, candidate: Candidate, search: Search, rig: Rig) -> None:
        """Check a compiled candidate, and then time it."""
        best = search.ranking()[0]
        if candidate.bundle and self._clock.has(self._reserve(search) + self._trial_seconds):
            started = time.monotonic()
            try:
                execution = rig.load(candidate.bundle)
            except DeviceError:
                candidate.outcome = "illegal"
            else:
                rig.check(execution, candidate.schedule)
                candidate.us, candidate.outcome = rig.measure(execution, best.us), "timed"
            self._trial_seconds = (self._trial_seconds + time.monotonic() - started) / 2
            # Only the finalists are loaded again.
            for loser in search.ranking()[confirm.FINALISTS :]:
                loser.bundle = b""
        self._progress.update(search, improved=candidate.us < best.us)

    def _confirm(self, search: Search, rig: Rig) -> tuple[Candidate, list[float]]:
        """The winner and the time of each of its launches. Finalists get their new times."""
        default = search.default
        fastest = search.ranking()[: confirm.FINALISTS]
        rivals = [c for c in fastest if c is not default and c.us < _CLOSE * default.us]
        finalists = [default, *rivals]
        executions = [rig.default, *(rig.load(rival.bundle) for rival in rivals)]
        timers = [functools.partial(rig.time, each, default.us) for each in executions]
        if rivals:
            self._progress.say("confirming the fastest against the default")
            for timer in timers[1:]:
                timer()
            finishing = _finishing_seconds(finalists)
            end = self._clock.budget - finishing
            if self._clock.interrupted:
                end = min(end, self._clock.elapsed + 1)
            times = confirm.interleave(timers, lambda: self._clock.elapsed < end)
            for finalist, own in zip(finalists, times, strict=True):
                finalist.us = statistics.median(own)
        index = confirm.winner(times) if rivals else 0
        best = finalists[index]
        return best, rig.time_launches(executions[index], best.us, best.description["kernels"])


def _finishing_seconds(finalists: Sequence[Candidate]) -> float:
    return 1.2 * max(finalist.compile_seconds for finalist in finalists) + _SPARE_SECONDS


def _record(search: Search, best: Candidate, launch_us: Sequence[float]) -> dict[str, object]:
    """What the bundle remembers of its tuning."""
    candidates = [
        {
            "schedule": candidate.schedule,
            "us": round(candidate.us, 3) if candidate.outcome == "timed" else None,
            "outcome": candidate.outcome,
        }
        for candidate in search.candidates
        if candidate.outcome
    ]
    return {
        "version": _RECORD_VERSION,
        "default_us": round(search.default.us, 3),
        "best_us": round(best.us, 3),
        "launch_us": [round(us, 3) for us in launch_us],
        "candidates": candidates,
    }

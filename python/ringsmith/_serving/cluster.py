"""Serves requests on the workers of a Ray cluster, and runs a lost worker's requests again."""

import functools
import importlib
import math
import os
import pickle
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from ringsmith._base import files, text
from ringsmith._base.errors import DeviceError, Error, ParameterError
from ringsmith._base.progress import counted
from ringsmith._runtime.bare_kernel import bundle_of, executor_of
from ringsmith._serving.batches import check_requests, numbered, without_number
from ringsmith._serving.kernel import Kernel

# One request travels to a worker while it computes another.
_AT_A_WORKER = 2
# For each worker, how many requests may be read beyond the oldest that has no result yet.
_READ_AHEAD = 4
_MOST_ATTEMPTS = 4
_MOST_WORKERS = 4096


class _Service:
    """A worker. It keeps one `map` going, so that the keys stay on its device."""

    def __init__(self, kernel: Kernel, shared: tuple[Any, ...], options: dict[str, Any]) -> None:
        self._kernel = kernel
        self._inbox: deque[Any] = deque()
        self._start = functools.partial(
            kernel.map, self._requests(), *shared, streams=1, progress=False, **options
        )
        self._results: Iterator[Any] | None = None

    def ready(self) -> None:
        """Returns once the worker has the kernel on its device."""
        executor_of(self._kernel).module()

    def serve(self, request: object) -> bytes | Error:
        """An array from Ray's store would be read-only and occupy it, so a result is a pickle."""
        self._inbox = deque([request])
        try:
            self._results = self._results or self._start()
            return pickle.dumps(next(self._results))
        except DeviceError:
            raise  # The worker's fault and not the request's, so it counts as lost.
        except Error as error:
            self._results = None
            return without_number(error)

    def _requests(self) -> Iterator[Any]:
        while True:
            yield self._inbox.pop()


@dataclass
class _Job:
    request: Any  # a reference into Ray's store
    attempts: int = 0
    outcome: bytes | Exception | None = None


@dataclass
class _Worker:
    actor: Any
    starting: Any  # a reference that is ready when the worker is; then None
    overdue: float  # when to say that it has not started
    failed_starts: int  # of the workers that it replaces, in a row
    jobs: dict[Any, _Job] = field(default_factory=dict)  # by the references of their results


class Cluster:
    """A kernel and what its requests share, held by workers of the Ray cluster at hand.

    workers: how many. The default is one for each GPU, or each machine if the kernel is for a CPU.
    patience: the seconds to wait for a worker to start: then a warning, or an error if none runs.
    options: more keywords for each worker's `Kernel.map`, such as `threads` or `keys`.
    """

    def __init__(
        self,
        kernel: Kernel,
        *shared: object,
        workers: int | None = None,
        patience: float = 120,
        **options: object,
    ) -> None:
        self._ray = ray = _connected_ray()
        self._session = _session(ray)
        if not isinstance(kernel, Kernel):
            raise ParameterError(f"a cluster serves a Kernel, not {type(kernel).__name__}")
        needs_gpu = bundle_of(kernel).needs_gpu
        if workers is None:
            machines = sum(node["Alive"] for node in ray.nodes())
            workers = int(ray.cluster_resources().get("GPU", 0)) if needs_gpu else machines
            if workers == 0:
                raise DeviceError("the kernel is for a GPU, but the Ray cluster has none")
        if not isinstance(workers, int | np.integer) or not 1 <= workers <= _MOST_WORKERS:
            raise ParameterError(f"workers must be from 1 to {_MOST_WORKERS}, not {workers!r}")
        if taken := {"gpus", "streams", "progress"} & options.keys():
            raise ParameterError(f"a cluster's worker has one device and one stream, not {taken}")
        shared, options = _portable(shared), {key: _portable(v) for key, v in options.items()}
        if options.get("threads") is None:
            options["threads"] = 1  # `map` would take every core to copy for a GPU.
        kernel.map((), *shared, **options)  # type: ignore[arg-type] # Refuses bad ones here.
        self._patience = patience
        # Ray sends each argument to a machine once, however many workers start there.
        self._arguments = [ray.put(argument) for argument in (kernel, shared, options)]
        self._service = ray.remote(
            num_gpus=int(needs_gpu),
            num_cpus=int(cast("int", options["threads"])),
            scheduling_strategy="SPREAD",
        )(_Service)
        self._workers = [self._new_worker() for _ in range(workers)]
        self._why_empty = "the cluster has been closed"

    def map(self, requests: Iterable[Any], *, progress: bool = True) -> Iterator[Any]:
        """Yield what `Kernel.map` would, in order. One may be running at a time."""
        check_requests(requests)
        results = self._serve(iter(requests))
        return counted(results, "requests", requests) if progress else results

    def close(self) -> None:
        """Stop the workers, unless `ray.shutdown` has."""
        self._forget_lost_session()
        while self._workers:
            self._ray.kill(self._workers.pop().actor)

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _new_worker(self, failed_starts: int = 0) -> _Worker:
        actor = self._service.remote(*self._arguments)
        overdue = time.monotonic() + self._patience
        return _Worker(actor, actor.ready.remote(), overdue, failed_starts)

    def _forget_lost_session(self) -> None:
        """After a shutdown, nearly any call of Ray's would start it again."""
        if self._workers and _session(self._ray) != self._session:
            self._workers, self._why_empty = [], "the cluster has ended with ray.shutdown()"

    def _serve(self, requests: Iterator[Any]) -> Iterator[Any]:
        self._forget_lost_session()
        jobs: deque[_Job] = deque()
        read, is_reading = 0, True
        while self._workers:
            while is_reading and len(jobs) < _READ_AHEAD * len(self._workers):
                try:
                    request = next(requests)
                    with numbered(read):
                        jobs.append(_Job(self._ray.put(_portable(request))))
                except StopIteration:
                    is_reading = False
                    break
                except Exception as error:  # noqa: BLE001 - It is raised in its turn.
                    is_reading = False
                    jobs.append(_Job(None, outcome=error))
                read += 1
            if not jobs:
                return
            while jobs[0].outcome is None:
                self._assign(jobs)
                self._wait()
            yield _result(read - len(jobs), jobs.popleft())
            self._forget_lost_session()
        raise DeviceError(self._why_empty)

    def _assign(self, jobs: Iterable[_Job]) -> None:
        running = [worker for worker in self._workers if worker.starting is None]
        assigned = {id(job) for worker in running for job in worker.jobs.values()}
        for job in (job for job in jobs if job.outcome is None and id(job) not in assigned):
            worker = min(running, key=lambda worker: len(worker.jobs), default=None)
            if worker is None or len(worker.jobs) == _AT_A_WORKER:
                return
            job.attempts += 1
            worker.jobs[worker.actor.serve.remote(job.request)] = job

    def _wait(self) -> None:
        """Wait until some worker has started, answered or been lost."""
        awaited = {
            reference: index
            for index, worker in enumerate(self._workers)
            for reference in (worker.jobs if worker.starting is None else [worker.starting])
        }
        is_idle = all(worker.starting is not None for worker in self._workers)
        done, _ = self._ray.wait(list(awaited), timeout=self._patience if is_idle else None)
        if not done:
            raise DeviceError(f"Ray has started no worker in {self._patience:g} seconds")
        worker = self._workers[awaited[done[0]]]
        try:
            outcome = self._ray.get(done[0])
        except self._ray.exceptions.RayError as error:
            self._replace(awaited[done[0]], error)
            return
        if worker.starting is None:
            worker.jobs.pop(done[0]).outcome = outcome
        worker.starting = None
        self._report_overdue()

    def _report_overdue(self) -> None:
        for worker in self._workers:
            is_late = worker.starting is not None and time.monotonic() > worker.overdue
            if is_late and not self._ray.wait([worker.starting], timeout=0)[0]:
                worker.overdue = math.inf
                _warn(
                    f"a worker has not started in {self._patience:g} seconds; "
                    "the Ray cluster may lack the CPUs or the GPU for it"
                )

    def _replace(self, index: int, error: Exception) -> None:
        """Start another worker, unless several in a row have failed to start."""
        lost = self._workers.pop(index)
        self._ray.kill(lost.actor)
        reason = text.excerpt(str(error).strip().splitlines()[-1])
        for job in lost.jobs.values():
            if job.attempts == _MOST_ATTEMPTS:
                job.outcome = DeviceError(f"{job.attempts} workers were lost on it: {reason}")
        failed_starts = 0 if lost.starting is None else lost.failed_starts + 1
        if failed_starts < _MOST_ATTEMPTS:
            self._workers.insert(index, self._new_worker(failed_starts))
            what = "failed to start" if failed_starts else "was lost"
            _warn(f"a worker {what}, and another is started: {reason}")
        elif self._workers:
            _warn(
                f"a worker failed to start {failed_starts} times, so the cluster goes on with "
                f"{len(self._workers)}: {reason}"
            )
        else:
            self._why_empty = f"the workers do not start: {reason}"
            raise DeviceError(self._why_empty)


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=2)


def _session(ray: Any) -> tuple[str, str] | None:  # noqa: ANN401
    """What tells one connection to Ray from the next. Each new cluster numbers its jobs anew."""
    if not ray.is_initialized():
        return None
    context = ray.get_runtime_context()
    return context.get_node_id(), context.get_job_id()


def _result(number: int, job: _Job) -> object:
    if isinstance(job.outcome, bytes):
        return pickle.loads(job.outcome)
    assert job.outcome is not None
    if job.request is None:  # It could not be read, and its error says so.
        raise job.outcome
    with numbered(number):
        raise job.outcome


def _portable(value: Any) -> Any:  # noqa: ANN401
    """Files are read here, since a worker may be on another machine."""
    if isinstance(value, str | os.PathLike):
        return files.read_binary(value)
    if isinstance(value, tuple | list):
        return type(value)(map(_portable, value))
    return np.asarray(value) if isinstance(value, memoryview) and value.ndim > 1 else value


def _connected_ray() -> Any:  # noqa: ANN401
    try:
        ray = importlib.import_module("ray")
    except ImportError:
        raise Error("a cluster needs Ray: pip install 'ringsmith[ray]'") from None
    if not ray.is_initialized():
        raise DeviceError("connect to a Ray cluster first, with ray.init(address=...)")
    return ray

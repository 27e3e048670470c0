"""Serving on a Ray cluster of one machine, which speaks only over loopback."""

import itertools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from operands import fill

ROOT = Path(__file__).parents[2]


def start(ray):
    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=0,
        object_store_memory=100 << 20,
        include_dashboard=False,
        log_to_driver=False,
    )
    assert ray.get_runtime_context().gcs_address.startswith("127.0.0.1:")


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    # Without this file, or with its API server, Ray asks the clouds' metadata services where it is.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On any system: use loopback.
        assert "ray" not in sys.modules, "Ray reads those variables when it is imported"
        ray = pytest.importorskip("ray")
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **_options: None)
        start(ray)
        yield ray
        ray.shutdown()


class Deadly:
    """A request that ends the process that reads it as an array."""

    def __array__(self, *_, **_options):
        os._exit(1)


class Unlucky:
    """A request on which the device of the first worker to get it fails."""

    def __init__(self, words, marker):
        self.words, self.marker = words, marker

    def __array__(self, *_, **_options):
        if not self.marker.exists():
            self.marker.touch()
            raise rs.DeviceError("the GPU has fallen off the bus")
        return self.words


class OnlyOnce:
    """An operand with which only the first worker to get it can start."""

    def __init__(self, words, marker):
        self.words, self.marker = words, marker

    def __setstate__(self, state):
        vars(self).update(state)
        self.marker.touch(exist_ok=False)

    def __array__(self, *_, **_options):
        return self.words


def serve_until(cluster, request, expected, caught, warning):
    deadline = time.monotonic() + 120
    for result in cluster.map(itertools.repeat(request), progress=False):
        assert np.array_equal(result, expected)
        assert time.monotonic() < deadline
        if any(warning in str(each.message) for each in caught):
            return
        time.sleep(0.05)


def workers_that_never_start_are_reported(mac, key, request, marker):
    expected = mac(request, key)
    with rs.Cluster(mac, OnlyOnce(key, marker), workers=2) as cluster:
        with pytest.warns(RuntimeWarning, match="failed to start.*File exists") as caught:
            serve_until(
                cluster, request, expected, caught, "4 times, so the cluster goes on with 1"
            )
        assert len(cluster._workers) == 1
    with rs.Cluster(mac, OnlyOnce(key, marker)) as cluster:
        for _ in range(2):
            with pytest.raises(rs.DeviceError, match=r"workers do not start.*File exists"):
                next(cluster.map([request]))
    with rs.Cluster(mac, key, workers=2, threads=2) as cluster:
        next(cluster.map([request]))
        for worker in cluster._workers:
            worker.overdue -= 120
        with pytest.warns(RuntimeWarning, match="has not started in 120 seconds"):
            next(cluster.map([request]))


def a_worker_reserves_the_threads_that_it_uses(ray, kernel):
    for given, threads in [({}, 1), ({"threads": None}, 1), ({"threads": 3}, 3)]:
        with rs.Cluster(kernel, workers=1, **given) as cluster:
            assert ray.get(cluster._arguments[-1])["threads"] == threads
            assert cluster._service._default_options["num_cpus"] == threads


def a_shutdown_ends_a_cluster(ray, mac, key, requests):
    results = rs.Cluster(mac, key).map(requests)
    next(results)
    closed, used, stale = (rs.Cluster(mac, key) for _ in range(3))
    ray.shutdown()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ray, "init", lambda *_, **_options: pytest.fail("Ray is started again"))
        closed.close()
        for answers in (results, used.map(requests)):
            with pytest.raises(rs.DeviceError, match=r"ended with ray\.shutdown"):
                next(answers)
    start(ray)
    stale.close()


def results_survive_killed_workers(ray, cluster, requests, expected):
    results = []
    for result in cluster.map(requests):
        results.append(result)
        if len(results) in (5, 25):
            # The second time, every worker goes at once.
            victims = [worker for worker in cluster._workers if worker.starting is None]
            ask = lambda actor: actor.__ray_call__.remote(lambda _: os.getpid())  # noqa: E731
            pids = ray.get([ask(worker.actor) for worker in victims[: len(results) // 5]])
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
    assert np.array_equal(results, expected)
    assert results[0].flags.writeable


def errors_come_in_their_turn(cluster, good, expected):
    for bad, kind, cause in [
        (good[:1], rs.InputError, "^request 2: input 0 has shape"),
        ("absent.npy", rs.FileError, "^request 2: cannot read absent.npy"),
        (Deadly(), rs.DeviceError, "^request 2: 4 workers were lost on it"),
    ]:
        results = []
        with pytest.raises(kind, match=cause):
            results.extend(cluster.map([good, good, bad, good]))
        assert np.array_equal(results, [expected] * 2)


def a_program_is_served_with_its_keys(folder):
    bgv = rs.BGV(16, bits=[50, 50], special_bits=[50], plain_modulus=97)
    program = rs.compile(lambda x: x * x, [bgv.ciphertext()], target="cpu")
    client = bgv.client(insecure=True)
    client.evaluation_keys(program).save(folder / "keys")
    with rs.Cluster(program, keys=folder / "keys") as cluster:
        squares = cluster.map(client.encrypt([x]) for x in range(5))
        assert [client.decrypt(square)[0] for square in squares] == [0, 1, 4, 9, 16]


@pytest.mark.filterwarnings("ignore:a worker")
def test_a_cluster(ray, ring, mac, tmp_path):
    """One test, since each process of pytest would start a cluster of its own."""
    key, *requests = (fill(ring, seed=seed) for seed in range(41))
    expected = [mac(request, key) for request in requests]
    np.save(tmp_path / "key.npy", key)
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])

    with rs.Cluster(mac, tmp_path / "key.npy", workers=2) as cluster:
        (tmp_path / "key.npy").unlink()  # Later workers get the keys from Ray's store.
        with pytest.warns(RuntimeWarning, match="a worker was lost"):
            results_survive_killed_workers(ray, cluster, requests, expected)
        errors_come_in_their_turn(cluster, requests[0], expected[0])
        (answer,) = cluster.map([Unlucky(requests[0], tmp_path / "failed")])
        assert np.array_equal(answer, expected[0])
        assert (tmp_path / "failed").exists()
    with pytest.raises(rs.DeviceError, match="closed"):
        next(cluster.map(requests))

    a_program_is_served_with_its_keys(tmp_path)

    workers_that_never_start_are_reported(mac, key, requests[0], tmp_path / "started")

    for_a_gpu = rs.compile(rs.ntt, [rs.Ring(16, [97])], target="sm_90")
    with pytest.raises(rs.DeviceError, match="has none"):
        rs.Cluster(for_a_gpu)
    a_worker_reserves_the_threads_that_it_uses(ray, for_a_gpu)
    starved = rs.Cluster(mac, key, threads=3, patience=0.2)
    with starved, pytest.raises(rs.DeviceError, match=r"no worker in 0\.2 seconds"):
        next(starved.map(requests))

    example = [ROOT / "examples/16_cluster/serve.py", ray.get_runtime_context().gcs_address]
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert b"correct" in subprocess.check_output([sys.executable, *example], env=variables)

    a_shutdown_ends_a_cluster(ray, mac, key, requests)

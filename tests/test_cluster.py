"""`app run --ray` on a local cluster of two workers, bound to loopback."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest
from support import APP, BASICS, load, save

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(monkeypatch, small):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # with this, Ray keeps to loopback on Linux too
    import ray

    options = {"num_cpus": 2, "num_gpus": 0, "include_dashboard": False, "object_store_memory": 80 * 2**20}
    yield ray.init(address="local", _node_ip_address="127.0.0.1", **options).address_info["gcs_address"]
    ray.shutdown()


def test_results_are_whole_and_in_order_though_a_worker_dies(cluster, tmp_path):
    from ray._private.state import actors

    assert cluster.startswith("127.0.0.1:")
    prompts = save(tmp_path / "p.json", [f"Add {n} and {n + 100}" for n in range(80)])
    files = ["-f", save(tmp_path / "f.json", BASICS), "-i", prompts, "-o", "o.json"]
    with subprocess.Popen([APP, "run", *files, "--ray", cluster, "--threads", "1"], stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"[17/"))
        workers = [actor["Pid"] for actor in actors().values() if actor["State"] == "ALIVE"]
        with suppress(ProcessLookupError):
            os.kill(workers[0], signal.SIGKILL)
        said = process.stderr.read().decode()
    assert (process.returncode, len(workers)) == (0, 2), said
    assert "worker died" in said
    assert [row["parameters"] for row in load(tmp_path / "o.json")] == [{"a": n, "b": n + 100} for n in range(80)]

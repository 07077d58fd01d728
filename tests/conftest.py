import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Look up a public data file that lies beside the checkout, or skip the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"the public data file {name} is not beside the checkout")
        return SHARED / name

    return find


@pytest.fixture(scope="session")
def command():
    """Run the command line in a process of its own."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "tightknit_jobs.cli", *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, timeout=600, **options)

    return run


@pytest.fixture(scope="session")
def client():
    """Two worker processes on loopback. Their nannies restart one that a test kills."""
    from distributed import Client, LocalCluster

    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with local, Client(local, set_as_default=False) as connected:
        yield connected

"""Against the Slurm that `make slurm-test` starts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.serving import tables_in, wait_for
from tests.jobs.rigs import write_partitioned_job

ROOT = Path(__file__).parents[2]
PROFILE = ROOT / "configs/clusters/slurm.toml"

pytestmark = pytest.mark.skipif("TEST_SLURM" not in os.environ, reason="run it with `make slurm-test`")


@pytest.fixture
def environment(tmp_path):
    """Workers' keys go in the home folder. The namespace has no interface but loopback."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "HOME": str(tmp_path), "DASK_JOBQUEUE__SLURM__INTERFACE": "lo"}


def test_the_script_and_the_profile_give_the_local_result(tmp_path, command, environment):
    assert command("run", write_partitioned_job(tmp_path, "local")).returncode == 0
    line = [
        "sbatch",
        "--wait",
        "--output=log",
        ROOT / "deploy/slurm/run.sbatch",
        write_partitioned_job(tmp_path),
    ]
    done = subprocess.run([*line, "--cluster", PROFILE], cwd=tmp_path, env=environment, timeout=600)
    assert done.returncode == 0, (tmp_path / "log").read_text()
    assert tables_in(tmp_path / "out/latest") == tables_in(tmp_path / "local/latest") != {}
    logs = [file.read_text() for file in tmp_path.glob("slurm-*.out")]
    assert [("Registered to" in log, "tls://" in log) for log in logs] == [(True, True)] * 2
    wait_for(lambda: not subprocess.check_output(["squeue", "--noheader"]), 60)
    assert not list(tmp_path.glob(".tightknit-*"))


def test_what_the_queue_refuses_reaches_the_user(tmp_path, command, environment):
    (tmp_path / "wrong.toml").write_text(PROFILE.read_text() + 'queue = "nowhere"\n')
    refused = command("demo", "--cluster", tmp_path / "wrong.toml", env=environment, cwd=tmp_path)
    assert (refused.returncode, "invalid partition" in refused.stderr) == (2, True)
    assert "Traceback" not in refused.stderr

import time

import psutil
import pytest

from benchmarks.serving import wait_for
from tests.jobs.rigs import write_certificate
from tightknit import InputError
from tightknit.runtime import connect, crew
from tightknit.runtime.connect import connected
from tightknit.runtime.opening import open_runtime

TLS = '[tls]\nca = "{0}/cert.pem"\ncert = "{0}/cert.pem"\nkey = "{0}/key.pem"\n'


def test_a_local_cluster_listens_on_loopback_only_and_admits_only_its_certificate(tmp_path, monkeypatch):
    def profile(text):
        (tmp_path / "cluster.toml").write_text(text)
        return tmp_path / "cluster.toml"

    for folder in ("ours", "theirs"):
        write_certificate(tmp_path / folder)
    before = set(psutil.Process().children(recursive=True))
    with connected(profile('type = "local"\n' + TLS.format("ours")), 1) as client:
        started = set(psutil.Process().children(recursive=True)) - before
        sockets = [each for process in (psutil.Process(), *started) for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        existing = f'type = "scheduler"\naddress = "{client.scheduler.address}"\n'
        with connected(profile(existing + TLS.format("ours")), None) as second:
            assert second.submit(abs, -1).result() == 1
        monkeypatch.setattr(connect, "_CONNECT_SECONDS", 0.5)
        with (
            pytest.raises(InputError, match="certificates"),
            connected(profile(existing + TLS.format("theirs")), None),
        ):
            pass


def test_a_wrong_keyword_is_an_input_error(tmp_path):
    (tmp_path / "cluster.toml").write_text('type = "local"\n[options]\nmemory_limit = "plenty"')
    with pytest.raises(InputError, match="did not start"), connected(tmp_path / "cluster.toml", 1):
        pass


def test_a_cluster_that_loses_all_its_workers_does_not_hang(tmp_path, monkeypatch):
    monkeypatch.setattr(crew, "LOOK_EVERY_SECONDS", 0.02)
    monkeypatch.setattr(crew, "_DESERTED_SECONDS", 0.4)
    (tmp_path / "cluster.toml").write_text('type = "local"')
    with open_runtime(tmp_path / "cluster.toml", 1) as runtime:
        assert runtime.map(time.sleep, [0.6]) == [None]
        runtime.client.cluster.scale(0)
        wait_for(lambda: not runtime.client.nthreads())
        with pytest.raises(OSError, match="lost all its workers"):
            runtime.map(abs, [1])

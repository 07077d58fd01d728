"""What the checks against real programs share."""

import shutil
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.planted import dense_groups, write_edges


def needs(*programs):
    absent = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(absent), reason=f"needs {', '.join(absent)} on the PATH")


@contextmanager
def running(*line, **options):
    process = subprocess.Popen(list(map(str, line)), **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(3)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def write_certificate(folder):
    """A certificate for localhost that is its own authority, and its key."""
    folder.mkdir(exist_ok=True)
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(signed.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )
    return folder / "cert.pem", folder / "key.pem"


def write_partitioned_job(folder, output="out", sweeps=20, model="rib"):
    """A job on a graph of several partitions, so that every worker gets some."""
    write_edges(folder / "edges.txt", *dense_groups("undirected", 20_000, 200_000, 5, seed=1)[:2])
    steps = f'[mine]\n[fit]\nmodel = "{model}"\nsweeps = {sweeps}\nchains = 1\n'
    (folder / "job.toml").write_text(
        f'name = "a"\noutput = "{output}"\n[graph]\ninput = "edges.txt"\n{steps}'
    )
    return folder / "job.toml"

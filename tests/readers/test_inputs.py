import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import tightknit as tk
from tests.readers.reading import edges, pairs, read
from tightknit.errors import InputError
from tightknit.readers.inputs import input_files

CONTENT = b"from,to\na,b\nb,c\n"


def zipped(*contents):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return stream.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("extension", PACKERS)
def test_compressed_files_whole_and_cut_short(write, extension):
    assert edges(read(write(PACKERS[extension](CONTENT), f"e.csv.{extension}"))) == pairs("ab bc")
    long = PACKERS[extension]("".join(f"{n} {n * n % 9973}\n" for n in range(9000)).encode())
    with pytest.raises(InputError, match=r"(?i)truncated"):
        read(write(long[: len(long) // 2], f"cut.txt.{extension}"))


def test_a_failed_ingest_leaves_no_store(write, tmp_path):
    with pytest.raises(InputError, match="truncated"):
        tk.ingest(write(gzip.compress(CONTENT)[:-9], "e.gz"), tmp_path / "store", quiet=True)
    assert not (tmp_path / "store").exists()


def test_the_store_remembers_the_reading(write, tmp_path):
    summary = tk.ingest(write(CONTENT + b"c,b\n"), tmp_path / "store", quiet=True).data.reading["summary"]
    assert "merged 1 repeat" in summary
    assert tk.info(tmp_path / "store", quiet=True)["reading"]["summary"] == summary


@pytest.mark.parametrize(
    ("parts", "options"),
    [
        (["from,to\na,b\n", "from,to\nb,c\n", "from,to\n", ""], {}),
        (["from,to\na,b\n", "b,c\n"], {}),
        (["from,to\na,b\n", "b,c\n"], {"header": True}),
        (["from,to\na,b\n", "TO;note;FROM\nc;x;b\n"], {}),
        (["a,b\n", "b,c\n"], {}),
        (["a,b\n", "a,b\nb,c\n"], {}),
        (["user,friend\na,b\n", "user,friend\nb,c\n"], {}),
        (["user,friend\na,b\n", "b,c\n"], {}),
    ],
)
def test_folders_and_globs_of_parts(write, tmp_path, parts, options):
    files = [write(part, f"parts/part-{number}.csv") for number, part in enumerate(parts)]
    for name in ("_SUCCESS", ".part-0.csv.crc", "README.txt"):
        write("no part of the table", f"parts/{name}")
    for source in (tmp_path / "parts", tmp_path / "parts" / "part-*.csv", [*files, files[0]]):
        assert list(map(str, input_files(source))) == list(map(str, files))
        assert edges(read(source, kind="directed", **options)) == pairs("ab bc")


def test_parts_must_be_of_one_table(write):
    with pytest.raises(InputError, match=r"nodes\.csv does not have the columns of edges\.csv"):
        read([write(CONTENT), write("id,label\n1,Ann\n", "nodes.csv")])


def test_absent_inputs(tmp_path, write):
    for source, message in (("none.csv", "no file"), ("*.csv", "No file matches"), ("", "no input files")):
        with pytest.raises(InputError, match=message):
            read(tmp_path / source)
    with pytest.raises(InputError, match="holds 2 files"):
        read(write(zipped(CONTENT, CONTENT), "both.zip"))
    assert edges(read(write(CONTENT, "copy [2]/e.csv"))) == pairs("ab bc")


def test_standard_input(command):
    done = command("info", "-", "--json", input=CONTENT.decode())
    assert json.loads(done.stdout)["edges"] == 2


def test_text_is_read_without_pandas(write):
    code = (
        "import sys; from tightknit.readers.reading import *; from tightknit.runtime.threads import SERIAL\n"
        "read_graph(sys.argv[1], ReadOptions(), SERIAL); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", code, write("from,to,weight\na,b,1\n")]) == 0


@pytest.fixture
def bucket(monkeypatch):
    """A bucket on an S3 server that runs on loopback."""
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "ENDPOINT_URL": "http://127.0.0.1:{1}".format(*server.get_host_and_port()),
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    for name in ("AWS_ENDPOINT_URL_S3", "AWS_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")
    s3fs.S3FileSystem.clear_instance_cache()
    store = s3fs.S3FileSystem(endpoint_url=settings["ENDPOINT_URL"])
    store.mkdir("graphs")
    yield store
    store.rm("graphs", recursive=True)
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def test_inputs_stores_and_results_on_s3(bucket):
    frame = pd.DataFrame([(i, j) for i in range(8) for j in range(i)] + [(n, n + 1) for n in range(7, 60)])
    frame.columns = ["source", "target"]
    bucket.pipe("graphs/text/0.csv.gz", gzip.compress(frame[:40].to_csv(index=False).encode()))
    bucket.pipe("graphs/text/1.csv", frame[40:].to_csv(index=False).encode())
    bucket.pipe("graphs/edges.parquet", frame.to_parquet())
    for source in ("text", "text/*.csv*", "edges.parquet"):
        assert read(f"s3://graphs/{source}").fingerprint == read(frame).fingerprint
    with pytest.raises(InputError, match="no file"):
        read("s3://graphs/absent.csv")
    tk.ingest("s3://graphs/text", "s3://graphs/store", quiet=True)
    tk.mine("s3://graphs/store", out="s3://graphs/result", top=1, quiet=True)
    assert sorted(tk.load("s3://graphs/result").members["node"]) == list(range(8))


def test_what_windows_leaves_in_a_folder_is_no_part(write):
    write(b"\xd0\xcf\x11\xe0", "parts/Thumbs.db")
    write("[.ShellClassInfo]\n", "parts/desktop.ini")
    assert tk.read(write("source,target\na,b\nb,c\n", "parts/a.csv").parent, quiet=True).edges == 2


def test_a_part_is_not_passed_over_for_a_name_like_that_of_a_notice(write):
    for number, name in enumerate(("apple.csv", "licensees.csv", "meta.csv")):
        part = write(f"source,target\n0,{number + 1}\n", f"parts/{name}")
    write("Anyone may use this.", "parts/LICENSE.txt")
    assert read(part.parent).adjacency.edges == 3

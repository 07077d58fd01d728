"""Seeded write-then-read runs against plain Python sets, and a bounded fuzz of each parser."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from tests.readers.reading import edges, ids, read
from tightknit.errors import InputError
from tightknit.graph.build import from_pairs
from tightknit.readers.dialect import Dialect
from tightknit.readers.options import ReadOptions
from tightknit.readers.reading import read_graph
from tightknit.readers.side_tables import read_memberships
from tightknit.readers.text import Block
from tightknit.readers.text_rows import Grammar
from tightknit.runtime.threads import SERIAL

NAMERS = [
    lambda n: n,
    lambda n: n * 10**15 - 7,
    lambda n: f"{n:03}",
    lambda n: f"é{n}@example.org",
    lambda n: f'{n}, "the; {n}"\n|x',
    lambda n: str(n) if n else "last",
]


def expected_edges(kind, rows):
    kept = [(u, v) for u, v, weight in rows if weight and (u != v or kind == "bipartite")]
    return {(min(pair), max(pair)) for pair in kept} if kind == "undirected" else set(kept)


def random_table(rng, namer, count):
    rows = [
        (namer(rng.randrange(1, 200)), namer(rng.randrange(1, 200)), rng.randrange(4)) for _ in range(count)
    ]
    rows.append((namer(0), namer(0), 1))
    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=ending)
    writer.writerows([["Title"], []][: rng.randrange(3)])
    writer.writerow(map(rng.choice([str.upper, str.title]), ["source", "target", "weight"]))
    for row in rows:
        writer.writerows([row, []][: 1 + (rng.random() < 0.003)])
    return rows, text.getvalue()


@pytest.mark.parametrize("seed", range(18))
def test_a_table_in_many_parts_gives_its_edges(write, in_small_parts, seed):
    rng, kind = random.Random(seed), ["undirected", "directed", "bipartite"][seed // 6]
    rows, text = random_table(rng, NAMERS[seed % 6], 900)
    graph = read(write(text), kind=kind, workers=1 + seed % 2)
    assert edges(graph) == expected_edges(kind, rows)
    assert ids(graph) == sorted({node for row in rows for node in row[: 1 if kind == "bipartite" else 2]})
    counts = graph.reading["counts"]
    assert (
        counts["rows"]
        == len(rows)
        == graph.adjacency.edges + sum(counts[n] for n in ("repeats", "loops", "zero"))
    )
    rng.shuffle(rows)
    assert (
        read(pd.DataFrame(rows, columns=["from", "to", "weight"]), kind=kind).fingerprint == graph.fingerprint
    )


@pytest.mark.parametrize("namer", [NAMERS[0], NAMERS[4]])
def test_a_cluster_reads_the_same_graph(write, client, in_small_parts, namer):
    path = write(text := random_table(random.Random(0), namer, 600)[1])
    assert read(path, cluster=client, workers=None).fingerprint == read(path).fingerprint
    with pytest.raises(InputError, match=f"line {text.count(chr(10)) + 1:,} lacks"):
        read(write(text + "alone\n"), cluster=client, workers=None)


def test_a_window_over_many_parts(write, in_small_parts):
    rows = [(f"n{n % 97}", f"n{n % 89}", 1_700_000_000 + n * 37 % 1000) for n in range(1000)]
    path = write("from,to,at\n" + "".join(f"{u},{v},{at}\n" for u, v, at in rows))
    inside = [(u, v, at > 1_700_000_999 - 120) for u, v, at in rows]
    assert edges(read(path, kind="directed", time="at", window="2min")) == expected_edges("directed", inside)


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_the_adjacency_equals_a_dense_one(kind):
    rows, columns = np.random.default_rng(0).integers(40, size=(2, 300))
    dense = np.zeros((40, 40), bool)
    dense[rows, columns] = (rows != columns) | (kind == "bipartite")
    empty = np.zeros_like(dense)
    whole = dense | dense.T if kind == "undirected" else np.block([[empty, dense], [dense.T, empty]])
    adjacency = from_pairs(kind, (40, 40), rows, columns)
    assert (adjacency.degrees == whole.sum(axis=1)).all()
    assert (adjacency.indices() == whole.nonzero()[1]).all()


@pytest.mark.parametrize("separator", [",", "\t", " ", "::"])
def test_the_fast_parser_agrees_with_the_slow_one(separator):
    rng, fast = random.Random(1), 0
    pieces = ["a", "1", "b", "é"] * 9 + [" ", "\t", '"', '""', '"q"', "#", ",", ":", "\xa0", ""]
    grammar = Grammar("file", Dialect(separator), 3, [], None)
    for _ in range(1000):
        cells = ["".join(rng.choices(pieces, k=rng.randrange(1, 3))) for _ in range(6)]
        block = Block(f"{separator.join(cells[:3])}\n{separator.join(cells[3:])}\n".encode(), 1)
        positions = rng.choice([[0, 1], [0, 1, 2]])
        if columns := grammar._regular(block, positions):
            fast += 1
            slow = [[row[place].strip() for _, row in grammar.rows(block)] for place in positions]
            assert [column.to_pylist() for column in columns] == slow, block
    assert fast > 200


SAMPLES = {
    "csv": 'Title\nsource,target,weight,at\na,b,1.5,2024-01-02\n"b",c,0,2024-01-03\n'
    "# remark\nc,a,2,2024-01-04\n",
    "txt": "# FromNodeId ToNodeId\n1 2\n2 3\n3  1\n",
    "tsv": "\ta\tb\tc\na\t0\t1\tNA\nb\t1\t0\t1\nc\t0\t1\t0\n",
    "konect": "% bip positive\n% 3 2 2\n1 1 2 9\n1 2 1 9\n2 2 1 9\n",
    "mtx": "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 1\n",
    "dense.mtx": "%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n",
    "graph": "3 2 1\n2 5\n1 5 3 1\n2 1\n",
    "net": '*Vertices 3 1\n1 "a b"\n2 c\n3 d\n*Edges\n1 2 1\n*Edgeslist\n1 3\n*Matrix\n1 0\n',
    "gml": 'graph [ directed 1\nnode [ id 1 label "a" ] node [ id 2 label "b" ]\n'
    "edge [ source 1 target 2 weight 2 ] ]",
    "graphml": '<graphml><key id="w" for="edge" attr.name="weight"><default>1</default></key><graph>\n'
    '<node id="a"/>\n'
    '<edge source="a" target="b" directed="true"><data key="w">2</data></edge>\n</graph></graphml>',
    "gexf": '<gexf><graph><attributes class="edge"><attribute id="0" title="weight"/></attributes>\n'
    '<node id="1" label="x"/>\n'
    '<edge source="1" target="2"><attvalue for="0" value="1"/></edge>\n</graph></gexf>',
}
SPLINTERS = [
    *(bytes([byte]) for byte in b'\n\r\t ,;"#%*[]<>-.019e\0\xff'),
    b"9" * 25,
    b"nan",
    "²".encode(),
    b"\n\n",
]


def mutated(content, rng):
    for _ in range(rng.randrange(1, 4)):
        at, lines = rng.randrange(len(content) + 1), content.split(b"\n")
        content = rng.choice(
            [
                content[:at] + rng.choice(SPLINTERS) + content[at + rng.randrange(2) :],
                content[:at] + rng.choice(SPLINTERS) + content[at + rng.randrange(2) :],
                content[:at] + content[at + rng.randrange(1, 9) :],
                b"\n".join(rng.choices(lines, k=len(lines))),
                content[:at],
            ]
        )
    return content


def fuzz(path, sample, rng, rounds):
    """How many of the mutants are still graphs. The others must get an InputError."""
    choices = [{}] * 5 + [
        {"kind": "bipartite"},
        {"header": True},
        {"matrix": True},
        {"skip_incomplete": True},
    ]
    choices += [{"time": 4, "window": "2d", "where": "weight > 1"}, {"min_value": 1, "comments": False}]
    graphs = 0
    for _ in range(rounds):
        path.write_bytes(mutated(sample.encode(), rng))
        with suppress(InputError):
            adjacency = read_graph(path, ReadOptions(**rng.choice(choices)), SERIAL).adjacency
            assert 0 <= adjacency.indices().min() <= adjacency.indices().max() < adjacency.vertices
            graphs += 1
        with suppress(InputError):
            read_memberships(path)
    return graphs


@pytest.mark.parametrize("extension", SAMPLES)
def test_a_spoilt_file_is_a_graph_or_a_clear_error(tmp_path, extension):
    assert 0 < fuzz(tmp_path / f"spoilt.{extension}", SAMPLES[extension], random.Random(extension), 200) < 200

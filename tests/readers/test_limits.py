import gzip
import io

import openpyxl
import pytest
import scipy.sparse

from tests.readers.reading import read
from tightknit.errors import InputError

LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


def far_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content)
    return content.getvalue()


def huge_npz():
    content = io.BytesIO()
    scipy.sparse.save_npz(content, scipy.sparse.coo_array(([1], ([0], [1])), (10**9, 10**9)))
    return content.getvalue()


CASES = {
    "line.csv.gz": (lambda: gzip.compress(b"a," + b"b" * 30_000_000, 1), "longer than the limit"),
    "zeros.gz": (lambda: gzip.compress(bytes(10_000_000), 1), "not UTF-8"),
    "wide.csv": (lambda: "1," * 2_000_000 + "1\n", "limit of 100,000 columns"),
    "huge.mtx": (lambda: f"%%MatrixMarket matrix coordinate pattern general\n{10**12} 5 1\n1 2\n", "claims"),
    "many.mtx": (lambda: f"%%MatrixMarket matrix coordinate pattern general\n5 5 {10**15}\n1 2\n", "entries"),
    "dense.mtx": (lambda: "%%MatrixMarket matrix array real general\n999999 999999\n1\n", "claims"),
    "huge.net": (lambda: "*Vertices 2000000000\n*Edges\n1 2\n", "claims"),
    "huge.graph": (lambda: "2000000000 1\n2\n1\n", "claims"),
    "huge.npz": (huge_npz, "claims"),
    "far.xlsx": (far_cell, "limit for workbooks"),
    "deep.gml": (lambda: "graph [ " + "a [ " * 100_000, "nests deeper"),
    "deep.graphml": (lambda: "<graphml>" + "<a>" * 100_000, "nests deeper"),
    "tag.graphml": (lambda: '<graphml><node id="' + "x" * 40_000_000, "longer than the limit"),
    "laughs.graphml": (
        lambda: f'<!DOCTYPE g [<!ENTITY e0 "x">{LAUGHS}]><graphml>&e10;</graphml>',
        "entities",
    ),
    "outside.gexf": (lambda: '<!DOCTYPE g [<!ENTITY e SYSTEM "other.txt">]><gexf>&e;</gexf>', "entities"),
}


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_the_read_stops(write, name):
    make, message = CASES[name]
    with pytest.raises(InputError, match=message):
        read(write(make(), name))

from datetime import UTC, datetime

import pandas as pd
import pytest

from tests.readers.reading import edges, ids, pairs, read
from tightknit.errors import InputError

LOG = """from,to,status,amount,paid on,code
a,b,ok,5,2024-01-01 10:00,007
b,c,failed,50,2024-01-20 10:00,7
c,d,ok,500,2024-02-15 10:00,8
d,e,it's,,2024-02-19 10:00,9007199254740993
"""


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("status == 'ok'", "ab cd"),
        ("status = ok AND amount > 10", "cd"),
        ('Status != "ok"', "bc de"),
        ("amount >= 50 or status == 'it''s'", "bc cd de"),
        ("amount < 10 or amount > 10 and status == failed", "ab bc"),
        ("not (amount < 10 or amount > 100)", "bc de"),
        ("status in ('failed', 'lost')", "bc"),
        ("from not in [a, b]", "cd de"),
        ("amount == ''", "de"),
        ("code == '007'", "ab"),
        ("$4 == 50", "bc"),
        ("`paid on` <= 2024-01-20", "ab bc"),
        ("`paid on` > '2024-01-20'", "cd de"),
        ("amount > code", "bc cd"),
    ],
)
def test_where(read_text, where, expected):
    graph = read_text(LOG, where=where)
    assert edges(graph) == pairs(expected)
    assert ids(graph) == sorted(set(expected) - {" "})


@pytest.mark.parametrize(
    "where",
    [
        "status",
        "status ==",
        "state == 1",
        "status > 5",
        "(amount > 1",
        "status == 'ok",
        "__import__('os')",
        "(" * 5000,
    ],
)
def test_a_wrong_condition_is_refused(read_text, where):
    with pytest.raises(InputError, match="--where"):
        read_text(LOG, where=where)


def test_where_keeps_large_integers_apart(read_text):
    graph = read_text(
        "from,to,n\na,b,9007199254740992\nb,c,9007199254740993\n", where="n == 9007199254740993"
    )
    assert edges(graph) == pairs("bc")


def test_the_window_ends_at_the_latest_time_or_at_until(read_text):
    graph = read_text(LOG, time="paid on", window="30d")
    assert (ids(graph), edges(graph)) == (list("cde"), pairs("cd de"))
    assert "2 rows outside the 30d up to 2024-02-19 10:00:00" in graph.reading["summary"]
    assert edges(read_text(LOG, time=5, window="4 weeks", until="2024-02-15")) == pairs("bc cd")
    assert edges(read_text(LOG, time=5, until="2024-02-15T09:00")) == pairs("ab bc")


@pytest.mark.parametrize(
    "spell",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f+00:00",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d %b %Y",
        lambda time: int(time.timestamp()),
        lambda time: int(time.timestamp() * 1000),
        lambda time: int(time.timestamp()) * 10**9,
    ],
)
def test_times_in_any_spelling(read_text, spell):
    times = [datetime(2024, month, day, tzinfo=UTC) for month, day in ((1, 3), (2, 1), (2, 20))]
    cells = [time.strftime(spell) if isinstance(spell, str) else spell(time) for time in times]
    content = "from,to,at\na,b,{}\nb,c,{}\nc,d,{}\n".format(*cells)
    assert edges(read_text(content, time="at", window="20d")) == pairs("bc cd")


def test_zones_are_honoured(read_text):
    content = "from,to,at\na,b,2024-01-01T12:00:00+09:00\nb,c,2024-01-01T04:00:00Z\nc,d,2024-01-01 04:30\n"
    assert edges(read_text(content, time="at", window="1h")) == pairs("bc cd")


@pytest.mark.parametrize(
    ("early", "late", "layout"),
    [("02/01/2024", "01/02/2024", "%d/%m/%Y"), (45300, 45400, "excel"), (5, 10**6, "unix")],
)
def test_ambiguous_times_need_their_format(read_text, early, late, layout):
    content = f"from,to,at\na,b,{early}\nb,c,{late}\n"
    with pytest.raises(InputError, match=r"line 2.*--time-format"):
        read_text(content, time="at", window="7d")
    assert edges(read_text(content, time="at", window="7d", time_format=layout)) == pairs("bc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": "30d"}, "need --time"),
        ({"time": 5}, "needs --window"),
        ({"time": 5, "window": "3m"}, "no length of time"),
        ({"time": 5, "until": "soon"}, "--until"),
        ({"time": "status", "window": "1d"}, "line 2: 'ok' is not a time"),
        ({"time": 5, "until": "2020-01-01"}, "no edges.*4 rows outside"),
    ],
)
def test_wrong_time_options(read_text, options, message):
    with pytest.raises(InputError, match=message):
        read_text(LOG, **options)


def test_incomplete_rows_are_counted(read_text):
    content = "from,to,weight,at\na,b,1,2024-01-01\n,b,1,2024-01-01\nb,c,NA,2024-01-01\nc,d,1,\n"
    graph = read_text(content, skip_incomplete=True, time="at", window="1d")
    assert (ids(graph), graph.reading["counts"]["incomplete"]) == (["a", "b"], 3)


def test_typed_columns_and_folder_columns(tmp_path):
    frame = pd.DataFrame(
        {
            "account": [1, 2, 3, 4],
            "device": pd.Categorical(list("wxyz")),
            "at": pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo"),
            "ok": [True, True, False, True],
            "score": pd.array([0.7, 0.7, 0.9, 0.1], "float32"),
            "day": ["2024-01-01", "2024-01-02", "2024-01-02", "2024-01-02"],
        }
    )
    frame.to_parquet(tmp_path / "log", partition_cols=["day"])
    for source in (frame, tmp_path / "log"):
        assert edges(read(source, time="at", window="3d", where="ok == true")) == pairs("2x 4z")
        assert edges(read(source, time="day", window="1d", value="score", min_value=0.7)) == pairs("2x 3y")
        assert edges(read(source, where="score == 0.7")) == pairs("1w 2x")


@pytest.mark.parametrize("order", ["at weight user item", "user at item weight", "weight user at item"])
def test_weights_and_times_are_not_taken_for_end_points(read_text, order):
    cells = {"user": "a b c", "item": "x y z", "weight": "2 0 1", "at": "2024-05-13 2024-05-14 2024-05-15"}
    rows = [order.split(), *zip(*(cells[name].split() for name in order.split()), strict=True)]
    text = "".join(",".join(row) + "\n" for row in rows)
    assert edges(read_text(text, time="at", window="9d")) == {("a", "x"), ("c", "z")}
    with pytest.raises(InputError, match="'at' may only describe the row"):
        read_text(text)

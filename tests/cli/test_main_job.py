"""The command line, from a file to a result folder."""

import json
import socket

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import tightknit as tk
from tightknit_jobs.cli import commands


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def edges(tmp_path):
    path = tmp_path / "edges.csv"
    nx.to_pandas_edgelist(nx.les_miserables_graph())[["source", "target"]].to_csv(path, index=False)
    return path


def test_the_demo_shows_groups_by_name(command, tmp_path):
    done = command("demo", cwd=tmp_path)
    assert done.returncode == 0
    assert "Fantine" in done.stdout
    assert "77 nodes" in done.stderr
    assert not list(tmp_path.iterdir())


def test_ingest_info_and_mine(edges, tmp_path):
    store, out = tmp_path / "store", tmp_path / "out"
    assert run("ingest", edges, store).exit_code == 0
    facts = json.loads(run("info", store, "--json").stdout)
    assert (facts["kind"], facts["nodes"], facts["edges"]) == ("undirected", 77, 254)

    done = run("mine", store, "--out", out, "--json", "--quiet")
    assert (json.loads(done.stdout)["status"], done.stderr) == ("done", "")
    files = {"groups.parquet", "members.parquet", "graph.zarr", "model.zarr", "report.html", "manifest.json"}
    assert {file.name for file in out.iterdir()} == files
    assert (out / "graph.zarr/adjacency/indices/c/0").samefile(store / "adjacency/indices/c/0")
    pd.testing.assert_frame_equal(pd.read_parquet(out / "groups.parquet"), tk.mine(edges, quiet=True).groups)
    pd.testing.assert_frame_equal(pd.read_parquet(out / "members.parquet"), tk.load(out).members)


def test_an_existing_result_is_unchanged_refused_or_replaced(edges, tmp_path):
    mine = ("mine", edges, "--out", tmp_path / "out", "--json")
    run(*mine)
    assert json.loads(run(*mine, "--workers", 1).stdout)["status"] == "unchanged"
    assert run(*mine, "--top", 2).exit_code == 2
    assert len(tk.load(tmp_path / "out").groups) == 4
    assert run(*mine, "--top", 2, "--replace").exit_code == 0
    assert len(tk.load(tmp_path / "out").groups) == 2


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (None, (), "bad.csv"),
        ("", (), "no edges"),
        ("source,target\n", (), "no edges"),
        ("source,target\na,b\nc,\nb,d\n", (), "--skip-incomplete"),
        ("source,target\na,b\nb,c\n", ("--top", 0), "top"),
        ("source,target\na,b\nb,c\n", ("--q", "nan"), "'q'"),
        ("source,target\na,b\nb,c\n", ("--exact", "--around", "a"), "Leave one out"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(tmp_path, text, options, cause):
    if text is not None:
        (tmp_path / "bad.csv").write_text(text)
    done = run("mine", tmp_path / "bad.csv", "--out", tmp_path / "out", *options)
    assert (done.exit_code, done.stdout) == (2, "")
    [message] = done.stderr.splitlines()
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_an_unreachable_scheduler_is_named(edges, command):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        done = command("mine", edges, "--cluster", address)
    assert done.returncode == 2
    [message] = done.stderr.splitlines()
    assert address in message


@pytest.mark.parametrize("name", commands.list_commands(None))
def test_every_command_has_help(name):
    done = run(name, "--help")
    assert done.exit_code == 0
    assert f"Usage: commands {name}" in done.stdout

"""A commit leaves the old output or the new one, whole, wherever it stops."""

import os

import pytest

from tightknit.errors import InputError
from tightknit.storage.folder import open_folder, seal
from tightknit.storage.output import check_apart, writing

OLD = {"a.txt": "old", "deep/only-old.txt": "old"}
NEW = {"a.txt": "new", "other/only-new.txt": "new"}


def commit(path, files, replace=False):
    with writing(path, str(files), replace) as output:
        if not output.unchanged:
            for name, text in files.items():
                (output.staging / name).parent.mkdir(exist_ok=True)
                (output.staging / name).write_text(text)
            seal(output.staging, "graph", str(files), {})
    return output


def content(path):
    folder = open_folder(path)
    return {name: folder.read(name).decode() for name in folder.files}


def dies_at(step, work):
    """Run `work` in a child that ends abruptly before its `step`th change to a folder."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    steps = iter(range(step, -1, -1))

    def counted(call):
        return lambda *given, **named: call(*given, **named) if next(steps) else os._exit(9)

    try:
        for name in ("link", "unlink", "replace", "rmdir", "mkdir", "remove"):
            setattr(os, name, counted(getattr(os, name)))
        work()
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_leaves_the_old_or_the_new_and_a_rerun_finishes(tmp_path):
    seen = []
    for step in range(1000):
        out = tmp_path / str(step)
        commit(out, OLD)
        (out / "deep" / "mine.txt").write_text("the user's")
        died = dies_at(step, lambda out=out: commit(out, NEW, replace=True))
        seen.append(content(out))
        assert seen[-1] in (OLD, NEW)
        commit(out, NEW, replace=True)
        assert content(out) == NEW
        left = {str(file.relative_to(out)) for file in out.rglob("*") if file.is_file()}
        assert left == {*NEW, "manifest.json", "deep/mine.txt"}
        if not died:
            break
    assert seen[0] == OLD
    assert seen[-1] == NEW
    assert seen.count(NEW) > 5


def test_the_same_output_is_unchanged_and_another_is_refused(tmp_path):
    commit(tmp_path, OLD)
    assert commit(tmp_path, OLD).unchanged
    with pytest.raises(InputError, match="--replace"):
        commit(tmp_path, NEW)
    assert content(tmp_path) == OLD


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), writing(tmp_path / "out", "x") as output:
        (output.staging / "a.txt").write_text(str(1 / 0))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("replace", "cause"), [(False, "not a tightknit output"), (True, "in the way")])
def test_files_that_are_not_ours_stay(tmp_path, replace, cause):
    (tmp_path / "a.txt").write_text("the user's")
    with pytest.raises(InputError, match=cause):
        commit(tmp_path, NEW, replace)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the user's"]


def test_two_writers_exclude_each_other(tmp_path):
    with pytest.raises(InputError, match="Another command"), writing(tmp_path / "out", "x"):
        commit(tmp_path / "out", NEW)


@pytest.mark.parametrize("out", ["in", "in/deeper", ".", "link"])
def test_an_input_is_never_an_output(tmp_path, out):
    (tmp_path / "in").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "in")
    with pytest.raises(InputError, match="overlaps"):
        check_apart(tmp_path / out, [tmp_path / "in"])


def test_a_folder_of_results_is_not_called_incomplete(tmp_path):
    for name in ("graph.zarr", "mine"):
        commit(tmp_path / name, NEW)
    with pytest.raises(InputError, match=r"is not one itself. Give .*mine\.$"):
        open_folder(tmp_path)

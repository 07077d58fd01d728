import tomllib
from pathlib import Path

import pytest

from tightknit import InputError
from tightknit.runtime.profile import Profile, read_profile

CLUSTERS = Path(__file__).parents[2] / "configs/clusters"


@pytest.mark.parametrize("name", ["kubernetes", "local", "scheduler", "slurm"])
def test_the_example_profiles_are_valid(name):
    assert Profile.parse(tomllib.loads((CLUSTERS / f"{name}.toml").read_text())).type == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("type = slurm", "not valid TOML"),
        ('type = "cloud"', "'slurm'"),
        ('type = "local"\nworker = 2', "Did you mean 'workers'"),
        ('type = "scheduler"', "needs an address"),
        ('type = "slurm"\naddress = "inproc://a"', "leave out the address"),
        ('type = "scheduler"\naddress = "inproc://a"\ntls = {ca = "a", cert = "a", key = "a"}', "tls://"),
        ('type = "local"\ntls = {ca = "a", cert = "a", key = "a"}', "no such file"),
    ],
)
def test_a_wrong_profile_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "cluster.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_profile(tmp_path / "cluster.toml")

"""The models by name. Each is imported on first use."""

from importlib import import_module

from tightknit.models.sampler import Sampler

_HOME_OF = {
    "rib": ("blocks.samplers", "RIB"),
    "irm": ("blocks.samplers", "IRM"),
    "rdirm": ("blocks.rdirm", "RDIRM"),
    "epm": ("epm.sampler", "EPM"),
}


def sampler_of(model: str) -> type[Sampler]:
    module, name = _HOME_OF[model]
    sampler: type[Sampler] = getattr(import_module(f"tightknit.models.{module}"), name)
    return sampler

"""How much memory this process uses, and may use."""

import re
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
_STATUS = Path("/proc/self/status")
_MEMBERSHIP = Path("/proc/self/cgroup")


def resident_memory() -> int:
    return int(psutil.Process().memory_info().rss)


def peak_memory() -> int:
    """The most that this process has held so far, where the system says so."""
    found = re.search(r"VmHWM:\s*(\d+)", _STATUS.read_text()) if _STATUS.exists() else None
    return 1024 * int(found[1]) if found else resident_memory()


def memory_limit() -> int:
    """The machine's memory, or the tightest limit of a container, a batch job or a systemd unit."""
    limits = [int(psutil.virtual_memory().total)]
    for file in _limit_files():
        # A group without a limit has no such file, or "max" in it.
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files() -> list[Path]:
    """Of our control group and of all above it, since Slurm and systemd set limits halfway up."""
    files = []
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        groups = [group := Path(name.lstrip("/")), *group.parents]
        if not controllers:
            files += [_CGROUPS / each / "memory.max" for each in groups]
        elif "memory" in controllers.split(","):
            files += [_CGROUPS / "memory" / each / "memory.limit_in_bytes" for each in groups]
    return files

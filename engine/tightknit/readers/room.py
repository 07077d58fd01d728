"""Stop a read that cannot fit in memory, with a message, before the system kills it."""

from dataclasses import dataclass, field

from tightknit.errors import InputError
from tightknit.runtime.capacity import memory_limit, resident_memory
from tightknit.wording import in_bytes

BYTES_IN_MEMORY = 3 << 28


@dataclass(frozen=True)
class Room:
    """The memory that was free for this process when a read began."""

    limit: int = field(default_factory=memory_limit)
    start: int = field(default_factory=resident_memory)

    @property
    def free(self) -> int:
        return self.limit - self.start

    @property
    def for_pieces(self) -> int:
        """Beyond about this much, pieces and runs wait in the scratch folder."""
        return min(BYTES_IN_MEMORY, self.free // 8)

    def check_loaded(self, origin: str, more: int = 0) -> None:
        """What is loaded whole is copied at least once on its way to a graph."""
        needed = 2 * (resident_memory() - self.start + more)
        if needed > self.free:
            cure = "Save it as an edge list in CSV, which is read in parts"
            raise self.refusal(origin, needed, cure)

    def refusal(self, origin: str, needed: int, cure: str) -> InputError:
        return InputError(
            f"Reading {origin} needs more than {in_bytes(self.start + needed)} of memory, and may use "
            f"{in_bytes(self.limit)}. {cure}, or give it more memory."
        )

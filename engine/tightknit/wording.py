"""Small pieces of the sentences that users read."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], total: int) -> str:
    """A few names, and how many more there are."""
    return ", ".join(names) + (f" and {total - len(names):,} more" if total > len(names) else "")


def in_bytes(size: int) -> str:
    return f"{size / 1e9:,.2f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"

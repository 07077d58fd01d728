"""What was understood, merged and dropped, kept while reading and then said in a line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tightknit.errors import InputError
from tightknit.graph.adjacency import Adjacency
from tightknit.graph.names import Names
from tightknit.readers.listing import Declared, Listing, Part
from tightknit.readers.naming import squash
from tightknit.readers.options import ReadOptions
from tightknit.readers.plan import Plan, make_plan
from tightknit.readers.times import Window, spell_time
from tightknit.wording import counted

_FILES_NAMED = 100
_COUNTED = ("rows", "repeats", "loops", "zero", "below", "filtered", "outside", "incomplete")


class Account:
    first: Listing
    plan: Plan

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.counts = Counter[str]()
        self.files: list[str] = []
        self.nodes: list[tuple[Names, ...]] = []
        self.first_rows: list[tuple[Part, Plan]] = []
        self._kinds: set[Declared | None] = set()
        self._promised: list[int | None] = []
        self._window = ""

    def follow(self, listings: Iterable[Listing]) -> Iterator[tuple[Part, Plan]]:
        """The parts of all listings, which must agree on what their columns mean."""
        for listing in listings:
            self.files.append(listing.origin)
            if not listing.columns:
                continue
            plan = make_plan(listing, self.options)
            if not self._kinds:
                self.first, self.plan = listing, plan
            elif _meaning(listing, plan) != _meaning(self.first, self.plan):
                raise InputError(
                    f"{listing.origin} does not have the columns of {self.first.origin}. Give only the parts "
                    "of one table, or name the columns with --source and --target."
                )
            self._kinds.add(listing.kind)
            self._promised.append(listing.rows)
            self.nodes += [listing.nodes] if listing.nodes else []
            self.first_rows += [(listing.first_row[1], plan)] if listing.first_row else []
            yield from ((part, plan) for part in listing.parts)

    def take_header(self, names: list[str]) -> None:
        """The rows were read by position, so names that turn up now must not point elsewhere."""
        self.first.columns = names
        if make_plan(self.first, self.options) != self.plan:
            raise InputError(
                f"The first row of {self.first.origin} seems to name its columns. Pass --header."
            )

    @property
    def origin(self) -> str:
        return (
            self.files[0]
            if len(self.files) == 1
            else f"{self.files[0]} and {counted(len(self.files) - 1, 'more file')}"
        )

    @property
    def end_names(self) -> tuple[str, str]:
        return self.first.columns[self.plan.ends[0]], self.first.columns[self.plan.ends[1]]

    def declared(self) -> Declared | None:
        kinds = self._kinds - {None}
        if self.counts["directed"] or self.counts["undirected"]:
            kinds = {kind for kind in kinds if kind == "bipartite"} or {
                kind for kind in ("directed", "undirected") if self.counts[kind]
            }
        if len(kinds) > 1 and self.options.kind is None:
            raise InputError(
                f"{self.origin} has edges of several kinds. Pass --kind undirected to ignore directions, or "
                "--kind directed to take each undirected edge both ways."
            )
        return kinds.pop() if len(kinds) == 1 else None

    def check_rows(self) -> None:
        promised = sum(rows or 0 for rows in self._promised)
        if self._promised and None not in self._promised and promised != self.counts["rows"]:
            raise InputError(
                f"{self.origin} says that it has {promised:,} entries, and has {self.counts['rows']:,}. It "
                "is truncated or its header is wrong: copy it again, or correct the header."
            )

    def note_window(self, window: Window, latest: int) -> tuple[int, int]:
        after, until = window.bounds(latest)
        length = f"the {self.options.window} " if self.options.window else "the time "
        self._window = f"{length}up to {spell_time(until)}"
        return after, until

    def no_edges(self) -> InputError:
        dropped = self._dropped()
        cause = f": dropped {', '.join(dropped)}. Check the options" if dropped else ". Check the file"
        return InputError(f"There are no edges in {self.origin}{cause}.")

    def reading(self, adjacency: Adjacency, missing: int) -> dict[str, Any]:
        listing, (rows, columns) = self.first, adjacency.shape
        nodes = f"{rows:,} × {columns:,} nodes" if adjacency.kind == "bipartite" else counted(rows, "node")
        source, target = map(self._column, self.plan.ends)
        how = [listing.format] * bool(listing.format)
        if not listing.fixed or self.plan.ends != (0, 1):
            how += ["no header"] * (not listing.named) + [f"columns {source} and {target}"]
        what = f"{self.origin} ({', '.join(how)})" if how else self.origin
        clauses = [f"{adjacency.kind}, {nodes}, {counted(adjacency.edges, 'edge')}"]
        clauses += [counted(missing, "missing cell")] if missing else []
        clauses += (
            [f"merged {counted(self.counts['repeats'], 'repeat')}"] if self.counts["repeats"] > 0 else []
        )
        clauses += [f"dropped {', '.join(self._dropped())}"] if self._dropped() else []
        clauses += listing.notes
        if self.plan.weight is not None and (not listing.matrix or self.options.min_value is not None):
            clauses.append(f"the weights in column {self._column(self.plan.weight)} are otherwise ignored")
        elif listing.matrix and listing.weight is not None:
            clauses.append("any value but 0 is an edge")
        elif not listing.named and len(listing.columns) > 2:
            clauses.append("other columns are ignored")
        return {
            "summary": f"Read {what}: {'; '.join(clauses)}.",
            "files": self.files[:_FILES_NAMED],
            "format": listing.format,
            **(
                {}
                if listing.fixed or not all(self.end_names)
                else dict(zip(("source", "target"), self.end_names, strict=True))
            ),
            "counts": {name: max(0, self.counts[name]) for name in _COUNTED},
            "options": self.options.model_dump(
                mode="json", include=ReadOptions.model_fields.keys() - {"nodes"}, exclude_defaults=True
            ),
        }

    def _column(self, place: int) -> str:
        return " ".join(self.first.columns[place].split())[:60] or str(place + 1)

    def _dropped(self) -> list[str]:
        counts, least = self.counts, self.options.min_value
        reasons = {
            "zero": "of weight 0",
            "below": f"of weight below {least or 0:g}",
            "filtered": "by --where",
            "outside": f"outside {self._window}",
            "incomplete": "as incomplete",
        }
        loops = [counted(counts["loops"], "loop")] if counts["loops"] else []
        return loops + [
            f"{counted(counts[name], 'row')} {why}" for name, why in reasons.items() if counts[name]
        ]


def _meaning(listing: Listing, plan: Plan) -> tuple[object, ...]:
    return (
        listing.typed,
        *(squash(listing.columns[end]) for end in plan.ends),
        listing.named or len(listing.columns),
    )

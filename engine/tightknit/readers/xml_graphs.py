"""GraphML and GEXF of any version, streamed through expat. Entities are refused, and nothing is fetched."""

import re
from collections.abc import Callable
from xml.parsers import expat

from tightknit.errors import InputError
from tightknit.readers import limits
from tightknit.readers.inputs import Stream
from tightknit.readers.listing import Listing
from tightknit.readers.options import ReadOptions
from tightknit.readers.records import Attributes, Records
from tightknit.readers.text import chunks

Tag = dict[str, str]
Item = tuple[Attributes, int]

_DIRECTED = {"true": True, "1": True, "directed": True} | dict.fromkeys(
    ("false", "0", "undirected", "mutual"), False
)
_FORMATS = {"graphml": "GraphML", "gexf": "GEXF"}


def read_xml(stream: Stream, options: ReadOptions) -> Listing:
    parser = expat.ParserCreate("utf-8" if options.encoding else None)
    reader = _Reader(Records(stream.name, "", options), parser)
    fed = 0
    try:
        for chunk in chunks(stream, options.encoding):
            parser.Parse(chunk if fed else re.sub(rb"^(\xef\xbb\xbf)?\s+", b"", chunk))
            fed += len(chunk)
            if (
                fed - parser.CurrentByteIndex > 2 * limits.LINE_BYTES
                or reader.text_length > limits.LINE_BYTES
            ):
                raise reader.wrong(
                    f"holds a tag or a text longer than the limit of {limits.LINE_BYTES >> 20} MB"
                )
        parser.Parse(b"", True)
    except InputError:
        raise
    except KeyError as error:
        raise reader.wrong(f"lacks the attribute {error}") from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(
            f"{stream.name} is truncated, or not valid XML ({error}). Export the graph again."
        ) from None
    records = reader.records
    # Gephi and networkx take a node that only an edge names.
    records.nodes += sorted({*records.sources, *records.targets}.difference(records.nodes))
    return records.from_text()


class _Reader:
    def __init__(self, records: Records, parser: expat.XMLParserType) -> None:
        self.records, self.parser = records, parser
        self.inside: list[Item | None] = []
        """For each open element, the node or edge that it belongs to."""
        self.keys: dict[tuple[bool, str], str] = {}
        """Attributes' names, by whether they are the edges' and by id."""
        self.declared: list[tuple[Attributes, str]] = []
        self.directed: list[tuple[int, bool]] = []
        """The depth and default direction of each open graph."""
        self.graphs, self.of_edges = 0, False
        self.text: list[str] = []
        self.text_length, self.text_depth = 0, -1
        self.take_text: Callable[[str], None] = self.set_default
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self.refuse_declaration

    def wrong(self, cause: str) -> InputError:
        return InputError(
            f"{self.records.origin}, line {self.parser.CurrentLineNumber:,} {cause}. Export the graph again."
        )

    def refuse_declaration(self, *_: object) -> None:
        raise self.wrong("declares XML entities or defaults, which are not read")

    def start(self, name: str, tag: Tag) -> None:
        name, inside, records = name.rpartition(":")[2], self.inside, self.records
        if not inside:
            if name not in _FORMATS:
                raise self.wrong(f"starts <{name[:20]}>, and so is neither GraphML nor GEXF")
            records.format = _FORMATS[name]
        item = inside[-1] if inside else None
        if self.text_depth >= 0:
            pass
        elif name == "edge":
            item = self.edge(tag)
        elif name == "node":
            item = records.of_nodes, len(records.nodes)
            records.nodes.append(tag["id"])
            if tag.get("label"):
                item[0].set(item[1], "label", tag["label"])
        elif item and name in ("data", "attvalue", "NodeLabel"):
            self.value(item, name, tag)
        else:
            self.structure(name, tag)
            item = None if name == "graph" else item
        inside.append(item)
        if len(inside) > limits.NESTING:
            raise limits.too_deep(records.origin)

    def end(self, _: str) -> None:
        self.inside.pop()
        if len(self.inside) == self.text_depth:
            self.parser.CharacterDataHandler, self.text_depth = None, -1
            if text := "".join(self.text).strip():
                self.take_text(text)
        elif self.directed and len(self.inside) == self.directed[-1][0]:
            self.directed.pop()

    def edge(self, tag: Tag) -> Item:
        records = self.records
        if not self.directed:
            raise self.wrong("has an edge outside any graph")
        number, directed = len(records.sources), self.directed[-1][1]
        records.sources.append(tag.pop("source"))
        records.targets.append(tag.pop("target"))
        for name, value in tag.items():
            if name in ("directed", "type") and value.lower() in _DIRECTED:
                directed = _DIRECTED[value.lower()]
            elif name != "id":
                records.of_edges.set(number, name, value)
        if directed != records.directed:
            records.exceptions.append(number)
        return records.of_edges, number

    def value(self, item: Item, element: str, tag: Tag) -> None:
        attributes, number = item
        key = tag.get("key") or tag.get("for") or tag.get("id", "")
        name = (
            "label"
            if element == "NodeLabel"
            else self.keys.get((attributes is self.records.of_edges, key), key)
        )
        if element == "attvalue":
            attributes.set(number, name, tag["value"])
        elif attributes.wanted(name) is not None:
            self.collect(lambda text: attributes.set(number, name, text))

    def structure(self, name: str, tag: Tag) -> None:
        records = self.records
        if name == "graph":
            default = tag.get("edgedefault") or tag.get("defaultedgetype") or "undirected"
            if not self.directed:
                self.graphs, records.directed = self.graphs + 1, default.lower() == "directed"
            if self.graphs > 1:
                raise self.wrong("starts a second graph, and only one can be read")
            self.directed.append((len(self.inside), default.lower() == "directed"))
        elif name == "hyperedge":
            raise self.wrong("has a hyperedge, and only edges between two nodes can be read")
        elif name == "attributes":
            self.of_edges = tag.get("class") == "edge"
        elif name in ("key", "attribute"):
            title = tag.get("attr.name") or tag.get("title") or tag["id"]
            owners = {"node": [False], "edge": [True], "all": [False, True]}.get(tag.get("for", "all"), [])
            self.declared = []
            for of_edges in owners if name == "key" else [self.of_edges]:
                self.keys[of_edges, tag["id"]] = title
                self.declared.append((records.of_edges if of_edges else records.of_nodes, title))
        elif name == "default":
            self.collect(self.set_default)

    def set_default(self, text: str) -> None:
        for attributes, name in self.declared:
            attributes.defaults[name] = text

    def collect(self, take: Callable[[str], None]) -> None:
        """Hand the text of the element that starts here to `take`."""
        self.text, self.text_length, self.text_depth, self.take_text = [], 0, len(self.inside), take
        self.parser.CharacterDataHandler = self.add_text

    def add_text(self, text: str) -> None:
        self.text.append(text)
        self.text_length += len(text)

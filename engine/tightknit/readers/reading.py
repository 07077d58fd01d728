"""Turn any input into a graph."""

from typing import Any

from tightknit.graph.graph import GraphData
from tightknit.readers.assembly import assemble
from tightknit.readers.formats import file_listings, names_files
from tightknit.readers.matrix_tables import as_matrix_if_one
from tightknit.readers.options import ReadOptions
from tightknit.runtime.mapreduce import Runtime


def read_graph(source: Any, options: ReadOptions, runtime: Runtime) -> GraphData:
    """Read paths, URLs, globs, folders or "-" for standard input; or a table, matrix or networkx graph."""
    if names_files(source):
        listings = (as_matrix_if_one(listing, options) for listing in file_listings(source, options))
        graph = assemble(listings, options, runtime)
    else:
        from tightknit.readers.objects import object_listing

        graph = assemble([object_listing(source, options)], options, runtime)
    if options.nodes is None:
        return graph
    from tightknit.readers.node_tables import with_node_table

    return with_node_table(graph, options)

"""The formats that results are exported in, by their files' extensions."""

TABLE_EXTENSIONS = (".csv", ".parquet")
NETWORK_EXTENSIONS = (".graphml", ".gexf")
EXTENSIONS = (*TABLE_EXTENSIONS, *NETWORK_EXTENSIONS, ".gmt")

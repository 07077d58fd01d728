"""The graph: CSR, names, partitions and the Zarr store."""

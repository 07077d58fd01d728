"""Dask map-reduce, progress events, the jit wrapper and random streams."""

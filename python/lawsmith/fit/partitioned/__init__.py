"""Fits over all the partitions of a Dask DataFrame."""

"""The screen and the final fit over all the partitions of a Dask DataFrame."""

"""Folders that are committed atomically and checksummed, on disk or in an object store."""

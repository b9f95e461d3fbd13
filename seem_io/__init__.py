"""A file to arrays."""

from seem_io.loading import load

__all__ = ["load"]

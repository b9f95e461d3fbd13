"""Notes and refusals: how the user is told of a place in a file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

OUT_OF_MEMORY = "out of memory; use fewer rows, or --drop columns"


class Unclear(ValueError):
    """A cell that can be read in two ways. Its arguments are the cell, and the question."""


class Notes:
    """What a user should know about how a file was read: one list, in the order found."""

    def __init__(self) -> None:
        self._instances: dict[str, dict[str, None]] = {}

    def add(self, note: str, instance: str = "") -> None:
        """A note with `{}` in it is said once, with its first instances in that place."""
        instances = self._instances.setdefault(note, {})
        if instance:
            instances[instance] = None

    def __iter__(self) -> Iterator[str]:
        for note, instances in self._instances.items():
            yield note.format(listed(instances, 6, str, "; ")) if instances else note


def listed(items: Iterable[Any], most: int = 40, show: Callable = repr, comma: str = ", ") -> str:
    """The items for a message, with the middle left out if there are too many."""
    shown = list(map(show, items))
    if len(shown) > most:
        shown[most // 2 : -most // 2] = [f"... {len(shown) - most:,} more ..."]
    return comma.join(shown)


@contextmanager
def about(subject: Path | str) -> Iterator[None]:
    """Put the file's name on whatever goes wrong."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise ValueError(f"{subject}: {getattr(error, 'strerror', None) or error}") from error
    except MemoryError:
        raise ValueError(f"{subject}: {OUT_OF_MEMORY}") from None


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def is_closed(stream: Any) -> bool:
    return stream is None or getattr(stream, "closed", False)

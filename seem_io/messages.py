"""Notes and refusals: how the user is told of a place in a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

OUT_OF_MEMORY = "out of memory; use fewer rows, or give columns to --drop"
_THE_FRAME = "the frame"

# The argument of `load` for each flag. One that starts with another comes before that one.
_ARGUMENTS = {
    "--blank": "blank=",
    "--drop": "drop=",
    "--folds or folds=": "folds=",
    "--folds": "folds=",
    "--groups": "groups=",
    "--labelled-only": "labelled_only=True",
    "--missing": "missing=",
    "--no-shuffle": "shuffle=False",
    "--nominal": "nominal=",
    "--numeric": "numeric=",
    "--predict": "encode",
    "--scale range": "scale='range'",
    "--scale": "scale=",
    "--shuffle": "shuffle=True",
    "--targets": "targets=",
    "--test": "test=",
}
_IN_QUOTES = r"""(?<!\w)('(\\.|[^'\\])*'|"(\\.|[^"\\])*")"""  # as `repr` writes a user's text
_FLAG = rf"(?<!\S)(?P<flag>{'|'.join(_ARGUMENTS)})"
_SPACE_BEFORE_ITS_VALUE = r"""( (?=['"]|WORD))?"""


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
            if instances:
                note = note.format(listed(instances, 6, show=str, comma="; "))
            yield note


def listed(items: Iterable[Any], most: int = 40, show: Callable = repr, comma: str = ", ") -> str:
    """The items for a message, with the middle left out if there are too many."""
    shown = list(map(show, items))
    if len(shown) > most:
        first = shown[: most // 2]
        last = shown[len(first) - most :]
        shown = [*first, f"... {len(shown) - most:,} more ...", *last]
    return comma.join(shown)


def quoted_if_odd(name: str) -> str:
    """A name for a sentence: in quotes, unless it is one plain word."""
    return name if name.isidentifier() else repr(name)


def worded_for(source: Any, message: str) -> str:
    """A frame comes from a caller of `load`, who has arguments in place of flags."""
    if isinstance(source, Path | str):
        return message

    def as_an_argument(match: re.Match[str]) -> str:
        """Text in quotes is the user's own. It is matched only so that it stays as it is."""
        return _ARGUMENTS.get(match["flag"], match[0])

    return re.sub(f"{_IN_QUOTES}|{_FLAG}{_SPACE_BEFORE_ITS_VALUE}", as_an_argument, message)


def name_of(source: Any, if_in_memory: str = _THE_FRAME) -> str:
    return str(source) if isinstance(source, Path | str) else if_in_memory


@contextmanager
def about(source: Any, if_in_memory: str = _THE_FRAME) -> Iterator[str]:
    """Put the source's name on whatever goes wrong, and give that name for other messages."""
    name = name_of(source, if_in_memory)
    try:
        yield name
    except (ValueError, OSError) as error:
        message = getattr(error, "strerror", None) or str(error)
        raise ValueError(f"{name}: {worded_for(source, message)}") from error
    except MemoryError:
        raise ValueError(f"{name}: {worded_for(source, OUT_OF_MEMORY)}") from None


def counted(count: int | str, noun: str) -> str:
    return f"{count} {noun}" if str(count) == "1" else f"{count} {noun}s"


def printable(text: str) -> str:
    """With an escape, such as \\n, for each character that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def is_closed(stream: Any) -> bool:
    return stream is None or getattr(stream, "closed", False)

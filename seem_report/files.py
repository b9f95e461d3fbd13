"""Writing a file whole or not at all, and never over an input."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from seem_io.messages import about


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse now what `write_whole` would refuse after a long run."""
    with about(path):
        folder = path.resolve().parent
        if (path.exists() and not path.is_file()) or not folder.is_dir():
            raise ValueError("cannot write here; name a file in a folder that exists")
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise ValueError("this is an input, and would be overwritten; choose another name")
        try:
            tempfile.TemporaryFile(dir=folder).close()  # only a trial tells, whatever the cause
        except OSError as error:
            reason = error.strerror
            raise ValueError(f"cannot write in this folder ({reason}); choose another") from None


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, then move into place: a failure leaves what was there before."""
    with about(path):
        path = path.resolve()
        unfinished = path.with_name(f".seem-{os.getpid()}.partial")
        try:
            unfinished.write_bytes(content)
            if path.exists():
                unfinished.chmod(path.stat().st_mode)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

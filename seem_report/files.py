"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
import stat
import uuid
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from seem_io.messages import about

_WRITABLE = 0o222  # the bits of a mode that let anyone write
_PRIVATE = 0o600  # only its owner may read or write
_STREAMS = {1: "standard output", 2: "standard error"}


def check_output(path: Path, inputs: Iterable[Path], endings: Collection[str] = ()) -> None:
    """Refuse now what `write_whole` would refuse after a long run."""
    with about(path):
        if endings and path.suffix.lower() not in endings:
            raise ValueError(f"this name must end in {' or '.join(endings)}")
        path = _real(path)
        exists = os.path.lexists(path)  # a link is left only if it is part of a loop
        if (exists and not path.is_file()) or not path.parent.is_dir():
            raise ValueError("cannot write here; name a file in a folder that exists")
        if exists:
            _check_replaceable(path, inputs)
        try:
            trial = _neighbour(path)  # only a trial tells, whatever the cause
            trial.touch()
            trial.unlink()
        except OSError as error:
            reason = error.strerror
            raise ValueError(f"cannot write in this folder ({reason}); choose another") from None


def _check_replaceable(path: Path, inputs: Iterable[Path]) -> None:
    if any(other.exists() and path.samefile(other) for other in inputs):
        raise ValueError("this is an input, and would be overwritten; choose another name")
    for descriptor, stream in _STREAMS.items():
        with suppress(OSError):  # the stream is closed
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                raise ValueError(f"{stream} goes to this file; leave out -o, or name another")
    if not path.stat().st_mode & _WRITABLE:  # the trial below would not stop an administrator
        raise ValueError("this file is read-only; make it writable, or choose another name")
    try:
        path.open("ab").close()
    except OSError as error:
        reason = f"{error.strerror}; it may be open in another program"
        raise ValueError(f"cannot write this file ({reason}); close it, or name another") from None


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file, then move into place: a failure leaves what was there before."""
    with about(path):
        path = _real(path)
        unfinished = _neighbour(path)
        try:
            if path.exists():
                unfinished.touch(_PRIVATE)
                _copy_access(path, unfinished)
            unfinished.write_bytes(content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    """Let those read the new file who can read the old, or else only its owner."""
    before = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # only a member may give a file to a group
            os.chown(new, -1, before.st_gid)
            os.chown(new, before.st_uid, -1)  # and only an administrator to another owner
    if hasattr(os, "removexattr"):
        with suppress(OSError):  # it has inherited no list of readers from its folder
            os.removexattr(new, "system.posix_acl_access")
    if new.stat().st_gid == before.st_gid:
        shutil.copystat(old, new)
    elif before.st_mode & stat.S_IRGRP and before.st_mode & stat.S_IROTH:
        new.chmod(_PRIVATE | stat.S_IRGRP | stat.S_IROTH)  # everyone could read it


def _real(path: Path) -> Path:
    """The very file that is checked and written, with no link and no .. in its path."""
    return Path(os.path.realpath(path))


def _neighbour(path: Path) -> Path:
    """A name in the same folder that no other thread or process will choose."""
    return path.with_name(f".seem-{uuid.uuid4().hex}.partial")

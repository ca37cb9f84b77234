"""Reading and writing files: bounded reads, and writes that are atomic and durable."""

import os
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path

from lorebook.errors import BadFile, LorebookError, NotFound

MAX_ENTRY_BYTES = 1_000_000
LOCKED: ContextVar[tuple[Path, ...]] = ContextVar("locked", default=())
"""The state folders whose locks this thread holds. What a kill would leave behind is noted in the last."""

_NOTE = "writing"
_TEMPORARY = ".lorebook-{}.tmp"
_NONBLOCK = getattr(os, "O_NONBLOCK", 0)
_BINARY = getattr(os, "O_BINARY", 0)
# Windows refuses to rename over a file while a reader, an editor or a virus scanner has it open.
_BUSY_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0) if os.name == "nt" else ()


class Gone(BadFile, NotFound):
    """The file is not there, as happens to one that was listed just before a branch switch."""


def read_bytes(path: Path | str, limit: int = MAX_ENTRY_BYTES) -> bytes:
    try:
        # Opening a pipe would otherwise wait for a writer.
        with open(os.open(path, os.O_RDONLY | _NONBLOCK | _BINARY), "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise BadFile("it is not a regular file")
            if status.st_size > limit:
                raise BadFile(f"it is larger than the limit of {limit // 1_000_000} MB")
            return file.readall()
    except OSError as error:
        fault = Gone if isinstance(error, FileNotFoundError | NotADirectoryError) else BadFile
        raise fault(f"it cannot be read ({error.strerror})") from None


def decode(data: bytes) -> str:
    """The text with its byte order mark and line ends, which an edit must keep."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(f"line {line} is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise BadFile("it holds NUL bytes; save the file as UTF-8 text")
    return text


def refuse_large_entry(size: int) -> None:
    if size > MAX_ENTRY_BYTES:
        raise LorebookError("An entry may not be larger than 1 MB.")


def legible(data: bytes) -> str:
    """For a person to mend: what `decode` would refuse is spelt out, as in \\xe9."""
    return data.decode(errors="backslashreplace").replace("\0", "\\x00")


def read_text(path: Path | str, limit: int = MAX_ENTRY_BYTES) -> str:
    return decode(read_bytes(path, limit))


def digest(data: bytes | str) -> str:
    import hashlib

    return hashlib.blake2b(data.encode() if isinstance(data, str) else data, digest_size=8).hexdigest()


def stamp(status: os.stat_result, now: int) -> str:
    """Differs once the file has changed. Empty for a file so fresh that a second write might not show."""
    changed = status.st_ctime_ns if os.name == "posix" else status.st_mtime_ns
    tick = 20_000_000 if changed % 1_000_000_000 else 2_000_000_000
    return (
        ""
        if abs(now - changed) < tick
        else f"{status.st_mtime_ns} {changed} {status.st_size} {status.st_ino}"
    )


def folder_key(path: Path) -> str:
    """A short name for a folder that differs from place to place."""
    return f"{path.name}-{zlib.crc32(os.fsencode(path)):08x}"


def write(path: Path, content: str | bytes, runnable: bool = False) -> None:
    """After a crash at any point, `path` holds all of its old content or all of the new."""
    with writing_to(path), _temporary_beside(path) as temporary:
        make_folder(path.parent)
        with open(temporary, "xb", opener=partial(os.open, mode=0o777 if runnable else 0o666)) as file:
            with suppress(FileNotFoundError):  # before there is anything in it for others to read
                temporary.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        _rename(temporary, path)


def move(source: Path, target: Path) -> None:
    with writing_to(target):
        make_folder(target.parent)
        _rename(source, target)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """The system's own error names a temporary file or, for a full disk, none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"it cannot be written ({error.strerror})", str(path)) from None


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    temporary = path.with_name(_TEMPORARY.format(os.urandom(6).hex()))
    notes = [folder / _NOTE for folder in LOCKED.get()[-1:]]
    try:
        for note in notes:
            note.write_bytes(os.fsencode(temporary))
        yield temporary
    finally:
        with suppress(OSError):
            for each in (temporary, *notes):
                each.unlink(missing_ok=True)


def remove_leftover(folder: Path) -> None:
    """The temporary file of a writer that was killed while it held this folder's lock."""
    with suppress(OSError):
        noted = Path(os.fsdecode((folder / _NOTE).read_bytes()))
        if noted.match(_TEMPORARY.format("*")):
            noted.unlink(missing_ok=True)
        (folder / _NOTE).unlink()


def _rename(source: Path, target: Path) -> None:
    for pause in _BUSY_PAUSES:
        with suppress(PermissionError):
            os.replace(source, target)
            break
        time.sleep(pause)
    else:
        os.replace(source, target)
    for folder in {target.parent, source.parent}:
        with suppress(FileNotFoundError):  # git removes a folder once it is empty
            _sync(folder)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    # A rename lasts only once its folder is flushed. Windows cannot open a folder to do that.
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

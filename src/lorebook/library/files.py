"""Reading and writing files: bounded reads, and writes that are atomic and durable."""

import os
import stat
import zlib
from pathlib import Path

from lorebook.errors import BadFile

MAX_ENTRY_BYTES = 1_000_000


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
        raise BadFile(f"it cannot be read ({error.strerror})") from None


_NONBLOCK = getattr(os, "O_NONBLOCK", 0)
_BINARY = getattr(os, "O_BINARY", 0)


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


def write(path: Path, content: str | bytes) -> None:
    """After a crash at any point, `path` holds all of its old content or all of the new."""
    make_folder(path.parent)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            temporary.chmod(stat.S_IMODE(path.stat().st_mode))
        move(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    os.replace(source, target)
    for folder in {target.parent, source.parent}:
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

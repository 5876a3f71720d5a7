"""Where a published set lives."""

import os
import shutil
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path


class Storage(ABC):
    """A flat set of named files. Subclass it to publish somewhere other than a folder."""

    @abstractmethod
    def lock(self) -> AbstractContextManager[object]:
        """Keep out every other writer, in this process and in others, waiting for it if need be."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """Return a file's content, or None where there is no such file."""

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """Create or replace a file atomically."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """Remove a file, if it is there."""

    def append(self, name: str, content: bytes) -> None:
        """Add to a file, or create it. This need not be atomic."""
        self.write(name, (self.read(name) or b"") + content)


class FolderStorage(Storage):
    """A folder on disk, created when it is first locked."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()

    @contextmanager
    def lock(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        descriptor = _acquire(self.folder)
        try:
            yield
        finally:
            _release(descriptor)

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, name: str, content: bytes) -> None:
        # Writers hold the lock, so one name serves, and the next run clears what a killed one left.
        draft, target = self.folder / ".graphsite.tmp", self.folder / name
        try:
            draft.unlink(missing_ok=True)
            _write_through(draft, "xb", content)
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            os.replace(draft, target)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        self._sync_names()

    def append(self, name: str, content: bytes) -> None:
        _write_through(self.folder / name, "ab", content)

    def remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)

    def _sync_names(self) -> None:
        """Make a rename durable, so that a power cut cannot keep an index and lose its child."""
        with suppress(OSError):  # Windows and some network filesystems cannot sync a folder
            descriptor = os.open(self.folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _write_through(file: Path, mode: str, content: bytes) -> None:
    with file.open(mode) as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


# Either lock ends with its process and leaves no file behind.
if sys.platform == "win32":

    def _acquire(folder: Path) -> int:
        while True:
            with suppress(FileExistsError):
                return os.open(folder / ".graphsite.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
            time.sleep(0.05)

    _release = os.close

else:
    import fcntl

    def _acquire(folder: Path) -> int:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except BaseException:
            os.close(descriptor)
            raise
        return descriptor

    def _release(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough once a worker has forked
        os.close(descriptor)

"""The crawl file: one SQLite database. docs/crawl-files.md describes the format."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from graphsite.base.credentials import without_credentials
from graphsite.base.files import lock_file
from graphsite.base.options import FilePath
from graphsite.errors import CrawlFileError
from graphsite.model.registry import Registry
from graphsite.model.site import NO_ADDRESS, Site
from graphsite.store import rows
from graphsite.store.store import Store

APPLICATION_ID = int.from_bytes(b"gsit")
VERSION = 2
FINISHED, DRAFT, HARVEST, _CHECKED = "finished", "draft", "harvest", "checked"

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE site (identity TEXT NOT NULL)",
    "CREATE TABLE crawl (name TEXT PRIMARY KEY, state TEXT NOT NULL, checksum INTEGER NOT NULL)",
)
#: A reader and a commit wait for each other. Either takes seconds for a million pages.
_BUSY_SECONDS = 30
_ROWS_PER_STATEMENT = 500
#: With SQLite's usual 4,096, few assets' rows fit in a page, and much of each is left empty.
_PAGE_BYTES = 16384
_HEADER_BYTES = 100
_IN_USE = "is in use by another process"


class CrawlFile:
    """Holds the last finished crawl and, beside it, a draft that takes its place only when whole."""

    def __init__(self, path: str, may_create: bool) -> None:
        self.path = path
        self._is_new = may_create and not os.path.lexists(path)
        if not self._is_new and not os.path.isfile(path):
            raise CrawlFileError(f"{without_credentials(path)}: {'not a' if os.path.exists(path) else 'no such'} file")
        self._is_empty = self._is_new or (may_create and os.path.getsize(path) == 0)
        with self.errors():
            if not self._is_empty:
                # If it is mid-write or damaged, the real connection will tell.
                with closing(_look_at(path)) as look, suppress(sqlite3.DatabaseError):
                    self._check_format(look)
            uri = f"{Path(path).absolute().as_uri()}?mode={'rwc' if may_create else 'rw'}"
            self.db = sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)

    @classmethod
    @contextmanager
    def for_reading(cls, path: FilePath) -> Iterator[Self]:
        file = cls(os.fspath(path), may_create=False)
        with closing(file.db):
            with file.errors():
                file.db.execute("BEGIN")
                file._check_format(file.db)
            yield file

    @classmethod
    @contextmanager
    def for_writing(cls, path: FilePath, site: Site) -> Iterator[Self]:
        """Open or create the file for this site. Other writers are refused until done; readers are not."""
        with _sole_writer(os.fspath(path)):
            file = cls(os.fspath(path), may_create=True)
            with closing(file.db):
                file._claim_for(site)
                try:
                    yield file
                finally:
                    with suppress(sqlite3.Error):
                        if file._is_new and not any(map(file.has_table, (FINISHED, DRAFT, HARVEST))):
                            file.db.close()
                            os.unlink(file.path)

    def _claim_for(self, site: Site) -> None:
        is_unnamed = site.target.startswith(NO_ADDRESS)
        identity = os.path.realpath(site.folder) if site.folder and is_unnamed else site.target
        identity = site.sitemap or identity
        escaped = ascii(identity)[1:-1]  # SQLite cannot hold the surrogates that stand for odd bytes in a path
        if self._is_empty:
            with self.errors():
                self.db.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
        with self.transaction():
            if self._is_empty and not self.has_table("site"):
                for statement in _SCHEMA:
                    self.db.execute(statement)
                self.db.execute("INSERT INTO site VALUES (?)", [escaped])
            self._check_format(self.db)
            (owner,) = self.db.execute("SELECT identity FROM site").fetchone()
            if owner != escaped:
                raise CrawlFileError(f"{self.path} holds a crawl of {owner}, not of {identity}")
            self._upgrade()

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise CrawlFileError(f"{self.path} is not a saved crawl")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise CrawlFileError(f"{self.path} is from a newer graphsite (format {version}); upgrade to open it")

    def _is_format_1(self) -> bool:
        version: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        return version == 1

    def _upgrade(self) -> None:
        """Bring a file that is about to be written to the present format. Reading changes no file."""
        if self._is_format_1():
            for table in filter(self.has_table, (FINISHED, DRAFT)):
                self.db.execute(f"ALTER TABLE {table} ADD COLUMN bulky BLOB NOT NULL DEFAULT x''")
            self.db.execute("PRAGMA user_version = 2")

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Put SQLite's complaints into a user's words."""
        try:
            yield
        except (sqlite3.Error, rows.DamageError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                message = _IN_USE
            elif code == sqlite3.SQLITE_NOTADB:
                message = "is not a saved crawl"
            elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                message = f"cannot be written ({error}); make room, and the same command resumes"
            elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
                message = f"cannot be opened ({error})"
            else:
                message = f"is damaged ({str(error)[:100]})"
            raise CrawlFileError(f"{self.path} {message}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.errors(), self.db:
            self.db.execute("BEGIN EXCLUSIVE")
            yield

    def has_table(self, name: str) -> bool:
        return self.db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone() is not None

    def read(self, name: str, registry: Registry) -> Store | None:
        """Return the finished crawl or the draft, if the file has it."""
        with self.errors():
            state = self.db.execute("SELECT state, checksum FROM crawl WHERE name = ?", [name]).fetchone()
            if state is None and not self.has_table(name):
                return None
            names = rows.NAMES.replace("bulky", "x''") if self._is_format_1() else rows.NAMES
            return rows.load(state, self.db.execute(f"SELECT {names} FROM {name} ORDER BY id"), registry)

    def check_times(self) -> dict[str, float]:
        """Return when the finished crawl's outside URLs were last requested."""
        with self.errors():
            return dict(self.db.execute(f"SELECT url, time FROM {_CHECKED}")) if self.has_table(_CHECKED) else {}

    def discard_draft(self) -> None:
        with self.transaction():
            self._drop(DRAFT)

    # The rest are steps of a transaction.

    def start_draft(self) -> None:
        self._drop(DRAFT)
        self.db.execute(f"CREATE TABLE {DRAFT} ({rows.COLUMNS})")

    def write_draft(self, assets: Iterable[Sequence[Any]], state: tuple[str, int]) -> None:
        # Many rows to a statement: after each one, this thread must wait for its turn at the interpreter.
        remaining = iter(assets)
        while batch := list(islice(remaining, _ROWS_PER_STATEMENT)):
            values = ", ".join([f"({rows.MARKS})"] * len(batch))
            self.db.execute(f"INSERT OR REPLACE INTO {DRAFT} ({rows.NAMES}) VALUES {values}", [*chain(*batch)])
        self.db.execute("INSERT OR REPLACE INTO crawl VALUES (?, ?, ?)", [DRAFT, *state])

    def promote_draft(self, check_times: Mapping[str, float]) -> None:
        self._drop(FINISHED)
        self.db.execute(f"ALTER TABLE {DRAFT} RENAME TO {FINISHED}")
        self.db.execute("UPDATE crawl SET name = ? WHERE name = ?", [FINISHED, DRAFT])
        self.db.execute(f"DROP TABLE IF EXISTS {_CHECKED}")
        if check_times:
            self.db.execute(f"CREATE TABLE {_CHECKED} (url TEXT NOT NULL, time REAL NOT NULL)")
            self.db.executemany(f"INSERT INTO {_CHECKED} VALUES (?, ?)", check_times.items())

    def _drop(self, name: str) -> None:
        self.db.execute(f"DROP TABLE IF EXISTS {name}")
        self.db.execute("DELETE FROM crawl WHERE name = ?", [name])


def is_database(path: FilePath) -> bool:
    """SQLite is asked, since to open and close the file in any other way would drop this process's locks on it."""
    try:
        with closing(_look_at(path)) as look:
            look.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB  # whatever else is wrong, opening it will tell
    return os.path.getsize(path) >= _HEADER_BYTES


def _look_at(path: FilePath) -> sqlite3.Connection:
    """Open a file as immutable, since SQLite would otherwise tidy up one that is another program's."""
    return sqlite3.connect(f"{Path(path).absolute().as_uri()}?immutable=1", uri=True)


@contextmanager
def _sole_writer(path: str) -> Iterator[None]:
    """A lock of SQLite's own that lasted between transactions would keep readers out too."""
    folder, name = os.path.split(os.path.realpath(path))
    with ExitStack() as held:
        try:
            held.enter_context(lock_file(Path(folder, f".{name}.lock")))
        except BlockingIOError:
            raise CrawlFileError(f"{path} {_IN_USE}") from None
        except OSError as error:
            reason = error.strerror if os.path.isdir(folder) else "no such folder"
            raise CrawlFileError(f"cannot write {without_credentials(path)}: {reason}") from None
        yield

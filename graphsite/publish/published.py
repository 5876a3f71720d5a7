"""The set of files that is live: what graphsite wrote there, and how a new set takes its place."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass

from graphsite.publish.drafts import Draft, checksum
from graphsite.publish.storage import Storage

# The records are files in a public folder: never let one name anything but a sitemap beside it.
_is_sitemap_name = re.compile(r"[^/\\\x00]+\.(?:xml|txt)(?:\.gz)?", re.I).fullmatch


@dataclass(frozen=True, slots=True)
class Run:
    """What the generator must remember to skip a run."""

    fingerprint: str
    url_count: int
    time: float


class PublishedSet:
    """The files published under one name. Use it while holding the storage's lock.

    The state file lists the set. The journal lists what an unfinished run may have written or had
    yet to remove, so that the next run can tidy up after a crash.
    """

    def __init__(self, storage: Storage, name: str) -> None:
        self._storage = storage
        self._state, self._journal = f".{name}.state", f".{name}.journal"
        self.files: dict[str, str] = {}
        self.run: Run | None = None
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # a damaged state is no state
            state = json.loads(storage.read(self._state) or b"")
            self.files = {file: str(mark) for file, mark in state["files"].items() if _is_sitemap_name(file)}
            run = state["run"]
            self.run = Run(str(run["fingerprint"]), int(run["url_count"]), float(run["time"]))

    def is_intact(self) -> bool:
        """Tell whether the last run finished, and its files are still as it wrote them."""
        finished = bool(self.files) and self._storage.read(self._journal) is None
        return finished and all(self._checksum(name) == mark for name, mark in self.files.items())

    def replace(self, drafts: Mapping[str, Draft], run: Run | None = None) -> None:
        """Publish the drafts in their order, which must put the index last."""
        storage = self._storage
        files = {name: draft.checksum for name, draft in drafts.items()}
        keeps_state = run is not None or len(files) > 1  # a lone file can never go stale
        if keeps_state or self.files:
            lines = (f"\n{json.dumps(file)}" for file in [*self.files.items(), *files.items()])
            storage.append(self._journal, "".join(lines).encode())
        for name, draft in drafts.items():
            storage.write(name, draft.content())
        if keeps_state:
            state = {"files": files, "run": asdict(run) if run else None}
            storage.write(self._state, json.dumps(state, indent=1).encode())
        else:
            storage.remove(self._state)
        for name, mark in reversed(self._journalled()):  # an index goes before its children
            if name not in files and self._checksum(name) == mark:
                storage.remove(name)
        storage.remove(self._journal)

    def _journalled(self) -> list[tuple[str, str]]:
        files = []
        for line in (self._storage.read(self._journal) or b"").splitlines():
            with suppress(ValueError, TypeError):  # a crash can cut a line short
                name, mark = json.loads(line)
                if _is_sitemap_name(name):
                    files.append((name, mark))
        return files

    def _checksum(self, name: str) -> str | None:
        content = self._storage.read(name)
        return None if content is None else checksum(content)

"""A crawl that is written as it goes: begun, resumed or refreshed, as its file calls for."""

import time
from contextlib import suppress
from copy import copy

from graphsite.errors import CrawlFileError, InputError, TargetError
from graphsite.graph import AssetGraph
from graphsite.model.trouble import Trouble
from graphsite.options import FilePath
from graphsite.store.crawl_file import DRAFT, FINISHED, CrawlFile

_CHECKPOINT_SECONDS = 0.5


def crawl_into(graph: AssetGraph, path: FilePath) -> None:
    """Populate a graph that has loaded nothing yet, keeping the file in step."""
    with CrawlFile.for_writing(path, graph.site) as file:
        registry = graph._store.registry
        previous = file.read(FINISHED, copy(registry))
        # A folder may have been rebuilt since, and is quick to read again.
        draft = None if graph.site.folder else file.read(DRAFT, registry)
        if draft:
            draft.site.entries = graph.site.entries
            graph._store = draft
        store, crawler = graph._store, graph._crawler
        crawler.visitor.previous = previous
        crawler.stale.update(asset for asset, record in enumerate(store.records) if record.server_failed)
        file.track(store, resumed=draft is not None)
        due = time.monotonic() + _CHECKPOINT_SECONDS

        def checkpoint(_done: int, _waiting: int) -> None:
            nonlocal due
            if time.monotonic() >= due:
                file.checkpoint()
                due = time.monotonic() + _CHECKPOINT_SECONDS

        crawler.watchers.append(checkpoint)
        try:
            graph.populate()
        except (TargetError, InputError):
            if not draft:
                file.discard_draft()
            raise
        except BaseException:
            with suppress(CrawlFileError):
                file.checkpoint()
            raise
        finally:
            crawler.watchers.remove(checkpoint)
            crawler.visitor.previous = store.on_change = None
        # A site that went down is an interruption: the next run carries on, and the last good crawl stays.
        ours = tuple(origin + "/" for origin in store.site.origins)
        down = (asset for asset, record in enumerate(store.records) if record.trouble == Trouble.HOST_DOWN)
        file.checkpoint() if any(store.urls[asset].startswith(ours) for asset in down) else file.finish()

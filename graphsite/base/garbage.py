"""Spares a process the cost of looking for garbage, and of handing back memory that it soon needs again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def tune_own_process() -> None:
    """Only for a process of graphsite's own, never a caller's."""
    gc.set_threshold(100_000, 20, 100)  # a graph is millions of objects that are never garbage
    # A block is made and freed on purpose. glibc then keeps up to twice as much, and reuses it for each large page.
    bytes(8 << 20)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Millions of objects are made and none is garbage, yet each would be looked at many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

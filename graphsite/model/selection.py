"""Query results: sequences that make their views only when asked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeVar, overload

from graphsite.base.options import FilePath

if TYPE_CHECKING:
    import pandas as pd

    from graphsite.model.asset import Asset
    from graphsite.model.backing import Backing
    from graphsite.model.relation import Relation

T = TypeVar("T")
_SHOWN = 5


class Display(Protocol):
    """Turns results into other forms. The reports do that, and the api package hands them in."""

    def frame(self, result: Any) -> "pd.DataFrame": ...
    def html(self, result: Any) -> str: ...
    def report_as_dict(self, report: Any) -> dict[str, Any]: ...
    def write_report(self, report: Any, path: FilePath, format: str | None, **settings: Any) -> None: ...


class Tabular:
    """Shows as a table in a notebook, and converts to a data frame."""

    _display: ClassVar[Display]

    def to_pandas(self) -> "pd.DataFrame":
        """Return a row for each item: a graph's assets, a report's findings, a diff's changes. Needs pandas."""
        return self._display.frame(self)

    def _repr_html_(self) -> str:
        return self._display.html(self)


def show_with(display: Display) -> None:
    Tabular._display = display


class Results(Tabular, Sequence[T]):
    """A sequence that prints briefly, and equals a list of the same items."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [repr(item) for item, _ in zip(self, range(_SHOWN), strict=False)]
        more = [f"... {len(self) - _SHOWN:,} more"] if len(self) > _SHOWN else []
        return f"{type(self).__name__}([{', '.join(shown + more)}])"


class Items(Results[T]):
    """Results made of objects that already exist."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items = list(items)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Any:
        return type(self)(self._items[index]) if isinstance(index, slice) else self._items[index]


class _Views(Results[T]):
    def __init__(self, store: "Backing", numbers: Sequence[int]) -> None:
        self._store, self._numbers = store, numbers

    @property
    def _view(self) -> Callable[[int], T]:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[T]:
        return map(self._view, self._numbers)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return type(self)(self._store, self._numbers[index])
        return self._view(self._numbers[index])


class Assets(_Views["Asset"]):
    @property
    def _view(self) -> Callable[[int], "Asset"]:
        return self._store.asset


class Relations(_Views["Relation"]):
    @property
    def _view(self) -> Callable[[int], "Relation"]:
        return self._store.relation

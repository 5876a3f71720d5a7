"""The declaration of a type's own facts."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Generic, Protocol, Self, TypeVar, overload

T = TypeVar("T")


class _HasFacts(Protocol):
    def raw(self, fact: str) -> Any: ...


class Fact(Generic[T]):
    """An attribute that `read` or an extractor fills. `convert` turns the stored JSON value into what users see.

    A `bulky` fact, such as a page's text, is kept apart, and on disk in a large crawl. Neither it nor one with
    `column=False` is a column of the tables.
    """

    def __init__(
        self,
        default: T | None = None,
        *,
        convert: Callable[[Any], T] | None = None,
        bulky: bool = False,
        column: bool = True,
    ) -> None:
        self.default, self._convert = default, convert
        self.bulky, self.column = bulky, column and not bulky

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @property
    def stored_names(self) -> tuple[str, ...]:
        """The stored values that it is worked out from."""
        return (self._name,)

    @overload
    def __get__(self, view: None, owner: type) -> Self: ...
    @overload
    def __get__(self, view: _HasFacts, owner: type) -> T: ...
    def __get__(self, view: _HasFacts | None, owner: type) -> Any:
        if view is None:
            return self
        value = view.raw(self._name)
        if value is None:
            return self.default
        return self._convert(value) if self._convert else value


def _facts_of(owner: type) -> tuple[str, ...]:
    """Return the names of the facts that a type declares or inherits."""
    declared = (item for base in reversed(owner.__mro__) for item in vars(base).items())
    return tuple(dict.fromkeys(name for name, value in declared if isinstance(value, Fact)))


def _declared_facts(owner: type) -> Mapping[str, Fact[Any]]:
    return {name: getattr(owner, name) for name in facts_of(owner)}


facts_of: Callable[[type], tuple[str, ...]] = lru_cache(maxsize=256)(_facts_of)
declared_facts: Callable[[type], Mapping[str, Fact[Any]]] = lru_cache(maxsize=256)(_declared_facts)

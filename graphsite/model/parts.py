"""What an asset type's `read` yields."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from graphsite.model.relation import Relation


class Links:
    """Many references of one type, as columns of equal length. Quicker than a `Link` for each."""

    __slots__ = ("columns", "hrefs", "nofollow", "type")

    def __init__(
        self,
        type: "type[Relation]",
        hrefs: Sequence[str],
        *,
        nofollow: Sequence[bool] | None = None,
        **columns: Sequence[Any],
    ) -> None:
        self.type, self.hrefs, self.nofollow, self.columns = type, hrefs, nofollow, columns


class Link(Links):
    """One reference, as written. Keywords give its `text`, its `line` and its type's own facts."""

    __slots__ = ()

    def __init__(self, type: "type[Relation]", href: str, *, nofollow: bool = False, **facts: Any) -> None:
        self.type, self.hrefs, self.nofollow = type, (href,), (True,) if nofollow else None
        self.columns = {name: (value,) for name, value in facts.items()}


class Facts:
    """Values for the facts that the asset's type declares. Each must be a JSON value."""

    __slots__ = ("values",)

    def __init__(self, **values: Any) -> None:
        self.values = values


class Base(NamedTuple):
    """The URL that this asset's links are relative to, and the codec of their queries."""

    url: str
    codec: str = "utf-8"


class Problem(NamedTuple):
    """Something wrong with the file itself, for a check to report."""

    code: str
    message: str
    line: int | None = None
    relation_type: str | None = None


#: The code of a problem that may have cost links: the file was not read whole.
UNREADABLE = "unreadable"
#: The code of a problem whose message is an href that is no URL.
INVALID_URL = "invalid-url"

Part = Links | Facts | Base | Problem

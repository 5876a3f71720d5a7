"""Divides a site's pages into a few groups, for the rows of a map."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from graphsite.reports.drawing.outline import Outline

_MOST_SECTIONS = 16
#: A section with more than this share of the pages is divided further, if it is not small anyway.
_LARGE_SHARE, _SMALL = 0.4, 40
_FOLDER = re.compile(r"[^/?]*/")
_FIRST_WORD = re.compile(r"[^/?]+?[-_?]|[^\W\d]+(?=\d)")


class Section(NamedTuple):
    name: str
    pages: list[int]


def sections(outline: Outline) -> list[Section]:
    """Divide by folder; failing that, by how names start; failing that, by the page that leads to each."""
    paths, everything = outline.paths, outline.pages
    if not everything:
        return []
    top = _shared_folder([paths[page] for page in everything])
    groups, divided = {top: everything}, set[str]()

    def by_prefix(pattern: re.Pattern[str], pages: list[int], mark: str) -> Callable[[int], str | None]:
        start = len(_shared_folder([paths[page] for page in pages]))
        return lambda page: paths[page][: found.end()] + mark if (found := pattern.match(paths[page], start)) else None

    def divide(name: str, key: Callable[[int], str | None], least: int) -> None:
        parts = defaultdict(list)
        for page in groups[name]:
            parts[key(page)].append(page)
        named = [(part, pages) for part, pages in parts.items() if part and part not in groups and len(pages) >= least]
        named.sort(key=lambda item: -len(item[1]))
        # One part that takes nearly all would only rename the section, unless it is a folder to go on into.
        if named and (named[0][0].endswith("/") or len(named[0][1]) < 0.9 * len(groups[name])):
            groups.update(named[: _MOST_SECTIONS - len(groups)])
            moved = {page for part, pages in named if part in groups for page in pages}
            groups[name] = [page for page in groups[name] if page not in moved]
            if moved:
                divided.add(name)

    def is_large(name: str) -> bool:
        return len(groups[name]) > max(_SMALL, _LARGE_SHARE * len(everything)) and len(groups) < _MOST_SECTIONS

    waiting, least = [top], max(2, len(everything) // 200)
    for name in waiting:
        if name == top or is_large(name):
            divide(name, by_prefix(_FOLDER, groups[name], ""), 1 if name == top else least)
            waiting += [part for part in groups if part not in waiting]
    if len(groups) < _MOST_SECTIONS // 2:
        for name in filter(is_large, waiting):
            divide(name, by_prefix(_FIRST_WORD, groups[name], "*"), least)
            if is_large(name):
                divide(name, _branches(outline, name).get, least)

    def titled(name: str) -> str:
        is_loose = name == top and not any(_FOLDER.match(paths[page], len(top)) for page in groups[top])
        if name not in divided:
            return name
        if is_loose and len(groups[top]) <= _SMALL:
            return "Top level"
        return "Other pages" if name == top else f"Rest of {name}"

    return [Section(titled(name), groups[name]) for name in sorted(groups) if groups[name]]


def _shared_folder(paths: list[str]) -> str:
    first, last, end = min(paths), max(paths), 0
    while (found := _FOLDER.match(first, end)) and last.startswith(found[0], end):
        end = found.end()
    return first[:end]


def _branches(outline: Outline, section: str) -> dict[int, str]:
    """Name each page for the one, a click from the top, that its shortest path goes through."""
    names: dict[int, str] = {}
    for page in sorted(outline.parents, key=outline.depths.__getitem__):
        own = f"via {outline.paths[page]}" if section == "/" else f"{section} via {outline.paths[page]}"
        names[page] = names.get(outline.parents[page], own)
    return names

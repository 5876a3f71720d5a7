"""The patterns that a crawl cut short, and the robots.txt lines that would close them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from graphsite.analysis.reach import Reach
from graphsite.base import actions, urls
from graphsite.model.finding import CrawlTrap, Source
from graphsite.model.site import Site
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

#: A family with more dropped patterns than this is one trap.
_MOST_PATTERNS = 2
_MOST_LINES = 3
_SAMPLE = 2000


def crawl_traps(store: Store) -> list[CrawlTrap]:
    families: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for asset, record in enumerate(store.records):
        if record.trouble == Trouble.TRAP:
            pattern = store.site.pattern_of(store.urls[asset])
            families[store.site.family_of(pattern)][pattern].append(asset)
    if not families:
        return []
    requested = Counter[str]()
    for page in store.pages:
        pattern = store.site.pattern_of(store.urls[page])
        requested.update({pattern, store.site.family_of(pattern)})
    needed, traps = "\n".join(_needed_by_search_engines(store)), []
    for family, members in families.items():
        if len(members) > _MOST_PATTERNS:
            members = {family: [asset for assets in members.values() for asset in assets]}
        traps += [_trap(store, pattern, dropped, requested[pattern], needed) for pattern, dropped in members.items()]
    return traps


def _needed_by_search_engines(store: Store) -> Iterator[str]:
    """Yield the path and query of each content page, listed URL and file, and of each page on the way to content."""
    reach, origin = store.derived(Reach), store.site.origin + "/"
    needed = {page for page in store.pages if getattr(store.asset(page), "is_content", False)}
    for page in list(needed):
        while (parent := reach.parent_of(page)) is not None and parent not in needed:
            needed.add(page := parent)
    needed.update(
        store.listed, (file for file in store.targets_of_trait("needs_file") if store.records[file].succeeded)
    )
    return (store.urls[asset][len(origin) - 1 :] for asset in needed if store.urls[asset].startswith(origin))


def _trap(store: Store, pattern: str, dropped: list[int], requested: int, needed: str) -> CrawlTrap:
    dropped.sort(key=lambda asset: (len(store.urls[asset]), store.urls[asset]))
    sample = [store.urls[asset] for asset in dropped[:: 1 + len(dropped) // _SAMPLE]]
    rules, share = _closing_rules(store.site, [url[len(urls.origin(url)) :] for url in sample], needed)
    if rules:
        how_many = "them" if share == 1 else f"{math.floor(100 * share)}% of them"
        lines = ", ".join(f"'Disallow: {rule}'" for rule in rules)
        remedy = f"In robots.txt, {lines} would close {how_many} and no content page."
    else:
        remedy = "No robots.txt line closes them without closing content pages, so stop linking to them."
    message = (
        f"{pattern} leads to no more content (pages read: {requested:,}, URLs left: {len(dropped):,}), and search"
        f" engines waste their visits there too. {remedy}"
    )
    return CrawlTrap(
        "crawl-trap", "warning", actions.masked(store.urls[dropped[0]]), message, _way_in(store, dropped[0]), pattern
    )


def _way_in(store: Store, asset: int) -> tuple[Source, ...]:
    """Return the link by which the nearest content page leads towards a dropped URL."""
    level, met = [asset], {asset}
    while level:
        rows = [row for target in level[:5] for row in store.rows_into(target)]
        for row in rows:
            if getattr(store.asset(store.source_of(row)), "is_content", False):
                return (Source.of(store.relation(row)),)
        level = sorted(
            set(map(store.source_of, rows)) - met, key=lambda source: (len(store.urls[source]), store.urls[source])
        )
        met.update(level)
    return ()


def _closing_rules(site: Site, targets: list[str], needed: str) -> tuple[list[str], float]:
    """Choose the few rules that cover the most targets, of those that match nothing needed. Give their share too."""
    candidates = dict.fromkeys(rule for target in targets for rule in _rules_for(site, target))
    safe = [rule for rule in list(candidates)[:200] if not _matcher(rule).search(needed)]
    chosen: list[str] = []
    left = targets
    while safe and left and len(chosen) < _MOST_LINES:
        best = max(safe, key=lambda rule: sum(1 for _ in filter(_matcher(rule).match, left)))
        remaining = [target for target in left if not _matcher(best).match(target)]
        if len(remaining) == len(left):
            break
        chosen.append(best)
        left = remaining
    return chosen, 1 - len(left) / len(targets)


def _rules_for(site: Site, target: str) -> Iterator[str]:
    """Yield robots.txt rules that match a path and query, the plainest first."""
    path, _, query = site.pattern_of(site.origin + target).partition("?")
    path = re.sub(r"\*+|YYYY|\bMM\b|\bDD\b", "*", path)
    if query:
        start = path[: path.index("*") + 1] if "*" in path else path
        for parameter in query.split("&"):
            if parameter != "*":
                yield f"{start}?*{parameter.removesuffix('*')}"
        yield start + "?"
        return
    for slash in list(re.finditer("/", path))[1:]:
        yield path[: slash.end()]
    yield path.rstrip("*") or "/"
    segments = target.split("/")
    for count in range(2, min(len(segments), 5)):  # a section under the root, or one segment's own start
        yield "/".join(segments[:count]) + "/"
        yield "/".join(segments[:count]) + "/" + re.split(r"(?<=[-_:=])", segments[count])[0]
        yield "/".join(segments[:count]) + "/*/"


def _matcher(rule: str) -> re.Pattern[str]:
    """The first match of each piece will do, so nothing is tried twice."""
    first, *rest = map(re.escape, rule.split("*"))
    return re.compile("^" + first + "".join(f"(?>.*?{piece})" for piece in rest), re.M)

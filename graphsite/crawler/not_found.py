"""Soft 404s: addresses that answer 200 with the site's page for one that does not exist."""

import random
import re
from array import array
from collections import defaultdict
from collections.abc import Collection
from datetime import date
from statistics import median
from typing import Any

from graphsite.analysis.page_kinds import awaits_scripts
from graphsite.analysis.scripts import why_unfilled
from graphsite.base import limits, patterns, urls
from graphsite.crawler.answers import Answers, title_of
from graphsite.crawler.probes import Probe, Prober
from graphsite.model.record import GONE_STATUSES
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

#: A section may have a page of its own for what it lacks. This many are asked, the largest first.
_MOST_PATTERNS, _LEAST_PAGES = 30, 3
#: A calendar has a page for so far ahead, and an archive has none.
_YEARS_AHEAD = 5
_NOT_FOUND = "(?:page |file |product )?not found|(?:seite )?nicht gefunden|page introuvable|página no encontrada"
_ERROR_TITLE = re.compile(
    rf"(?:error |oops\W+)?(?:404(?:\W+(?:error|{_NOT_FOUND}))?|{_NOT_FOUND})\W*(?:\s[|:·–—-]\s.*)?", re.I
)
_ERROR_PATH = re.compile(
    r"(?:/[a-z]{2}|/errors?(?:[-_]?(?:pages|docs))?)?/(?:error[-_]?)?(?:404|(?:page[-_]?)?not[-_]?found)(?:\.\w+|/)?",
    re.I,
)
_SOFT_404 = "Answers with the site's page for a missing address (a soft 404)"


class NotFound:
    def __init__(self, store: Store, prober: Prober) -> None:
        self._store, self._prober = store, prober
        self._number = random.randrange(10**8, 10**9)
        self._site_wide: Probe | None = None
        self._by_pattern: dict[str, Probe] = {}
        self._members: dict[str, list[int]] = defaultdict(list)
        self._in_language: dict[str, list[int]] = defaultdict(list)
        self._by_language: dict[str, Probe] = {}
        self._seen = array("I")
        # Flags by asset, since a page that is rendered is answered twice. Sets would be large.
        self._is_seen, self._is_member = bytearray(), bytearray()
        self._varies: dict[str, bool] = {}

    @property
    def site_wide(self) -> Probe:
        """What the site answers for an address that cannot exist."""
        if self._site_wide is None:
            (self._site_wide,) = self._prober([f"{self._store.site.prefix}no-such-page-{self._number}"])
        return self._site_wide

    def ends_somewhere(self, url: str) -> bool:
        """Tell whether the site has no page like this one with its numbers made up."""
        dated = patterns.in_years_to_come(url, date.today().year + _YEARS_AHEAD)
        (made_up,) = self._prober([dated or patterns.made_up(url, self._number)])
        if made_up.record.status in GONE_STATUSES:
            return True
        if dated or patterns.page_number(url) or "text_digest" not in made_up.facts:
            return False  # an empty calendar or list has other words, and no end
        return bool(made_up.facts["text_digest"] != self._store.asset_fact(self._store.ids[url], "text_digest"))

    def judge(self, answers: Answers) -> None:
        """Mark the soft 404s among what has been answered since the last time."""
        store, (new, answers.unjudged) = self._store, (answers.unjudged, [])
        if not new:
            return
        for flags in (self._is_seen, self._is_member):
            flags += bytes(len(store.urls) - len(flags))
        for asset in new:
            record = store.records[asset]
            if not self._is_seen[asset]:
                self._is_seen[asset] = True
                self._seen.append(asset)
            if store.redirect_of(asset) is not None:
                self._judge_by_name(asset)
            # A file on disk answers for itself, so its section has nothing more to tell.
            is_file = record.file or (record.etag and record.last_modified)
            has_section = record.status != 200 or not is_file or store.asset_fact(asset, "rendered")
            if has_section and not self._is_member[asset]:
                self._is_member[asset] = True
                self._members[store.site.pattern_of(store.urls[asset])].append(asset)
                if (language := patterns.language_of(store.urls[asset])) and language != store.site.prefix:
                    self._in_language[language].append(asset)
        self._mark(self.site_wide, self._seen, answers, is_site_wide=True)
        self._mark_in_languages(answers)
        self._probe_patterns()
        for pattern, probe in self._by_pattern.items():
            self._mark(probe, self._members[pattern], answers, is_site_wide=False)

    def _mark_in_languages(self, answers: Answers) -> None:
        """Where the site answers 200 for what it lacks, it may do so in each of its languages."""
        if self.site_wide.record.status != 200:
            return
        new = [start for start in sorted(self._in_language)[:_MOST_PATTERNS] if start not in self._by_language]
        self._by_language |= zip(
            new, self._prober([f"{start}no-such-page-{self._number}" for start in new]), strict=True
        )
        for start, probe in self._by_language.items():
            self._mark(probe, self._in_language[start], answers, is_site_wide=True)

    def _probe_patterns(self) -> None:
        examples: dict[str, str] = {}
        for pattern in sorted(self._members, key=lambda name: (-len(self._members[name]), name)):
            members = self._members[pattern]
            if len(members) < _LEAST_PAGES or len(self._by_pattern) + len(examples) >= _MOST_PATTERNS:
                break
            url = min(map(self._store.urls.__getitem__, members))
            is_item = "*" in pattern and not patterns.page_number(url) and patterns.made_up(url, 0) != url
            if "?" in url and len({urls.path(self._store.urls[member]) for member in members}) > 1:
                continue  # the path names the page, and a query that is made up would only show that page
            is_routed = not self._store.site.folder or self._store.asset_fact(self._store.ids[url], "rendered")
            if is_item and pattern not in self._by_pattern and pattern != "/*" and is_routed:
                examples[pattern] = patterns.made_up(url, self._number)
        self._by_pattern |= zip(examples, self._prober(list(examples.values())), strict=True)

    def _mark(self, probe: Probe, assets: Collection[int], answers: Answers, is_site_wide: bool) -> None:
        store, facts = self._store, probe.facts
        says_so = bool(_ERROR_TITLE.fullmatch(facts.get("title", "")))
        if (
            probe.record.status != 200
            or "text_digest" not in facts
            or (not says_so and (awaits_scripts(facts) or self._is_login(facts)))
        ):
            return
        pages = [asset for asset in assets if store.records[asset].status == 200 and not store.records[asset].trouble]
        alike = [page for page in pages if self._is_like(probe, page, answers)]
        others = list(set(pages).difference(alike))
        if len(alike) >= limits.WALL_URLS and len(alike) > len(others) and not says_so:
            return  # that is a wall, or a pattern that answers anything
        if not is_site_wide and not says_so and not probe.redirects and not self._stands_out(facts, others):
            return
        plain = store.ids.get(probe.url.partition("?")[0]) if "?" in probe.url and not probe.redirects else None
        if plain is not None and answers.key_of(plain) == probe.keys[-1]:
            return  # the script passes over a value that it does not know
        for page in alike:
            url = store.urls[page]
            is_real = (
                (
                    store.site.spells_home(url)
                    and ("?" not in url or store.asset_fact(page, "title") == self._home_fact("title"))
                )
                or url in store.site.entry_urls
                or (url == facts.get("canonical") and not says_so and url != probe.url)
            )
            if not is_real and not (probe.redirects and not says_so and self._is_linked(page)):
                self._mark_missing(page, probe)
        if probe.redirects and not store.site.spells_home(probe.url):
            end = probe.url.partition("?")[0]
            for asset in assets:  # where it leads is a real page too, or lies outside the pattern
                redirects = store.redirect_of(asset) is not None or store.asset_fact(asset, "script_redirect")
                if redirects and not store.failure(asset) and answers.key_of(asset) == probe.keys[0]:
                    is_respelling = store.urls[asset].partition("?")[0].rstrip("/") == end.rstrip("/")
                    if store.records[asset].status == probe.first_status and not is_respelling:
                        self._mark_missing(asset, probe)

    def _mark_missing(self, asset: int, probe: Probe) -> None:
        """An app may also say "not found" when its request for the page's data was refused, and that is our doing."""
        missed = self._store.asset_fact(asset, "missed_requests") or {}
        if own := sorted(missed.keys() - probe.facts.get("missed_requests", {}).keys()):
            self._store.amend(asset, Trouble.RENDER_FAILED, why_unfilled(own[0], missed[own[0]]))
        else:
            self._store.amend(asset, Trouble.SOFT_404, _SOFT_404)

    def _is_like(self, probe: Probe, page: int, answers: Answers) -> bool:
        if answers.key_of(page) == probe.keys[-1]:
            return True
        # Such a page may offer other things at random, and then only its title stays the same.
        store, title = self._store, title_of(probe.url, probe.facts)
        if (
            not title
            or title != title_of(store.urls[page], store.plain_facts(page))
            or title == self._home_fact("title")
        ):
            return False
        if _ERROR_TITLE.fullmatch(title):
            return True
        if probe.url not in self._varies:
            (again,) = self._prober([probe.url.replace(str(self._number), str(self._number + 1))])
            self._varies[probe.url] = again.facts.get("title") == title and again.keys[-1] != probe.keys[-1]
        return self._varies[probe.url]

    def _stands_out(self, facts: dict[str, Any], others: list[int]) -> bool:
        """A section may answer a made-up number with its last or first real page, which is like the rest."""
        if not others:
            return False
        others_facts = list(map(self._store.plain_facts, others[:200]))
        title = re.sub(r"\d+", "", facts.get("title", ""))
        same_title = sum(re.sub(r"\d+", "", other.get("title", "")) == title for other in others_facts)
        is_shorter = facts["text_length"] < median(other.get("text_length", 0) for other in others_facts)
        return bool(is_shorter) and 2 * same_title <= len(others_facts)

    def _is_login(self, facts: dict[str, Any]) -> bool:
        """Some sites have a login form on every page."""
        return bool(facts.get("asks_for_password")) and not self._home_fact("asks_for_password")

    def _home_fact(self, name: str) -> Any:
        store = self._store
        root = store.ids.get(store.site.root)
        return None if root is None else store.asset_fact(store.chain(root)[-1], name)

    def _is_linked(self, page: int) -> bool:
        store = self._store
        links = store.where(store.rows_into(page), store.trait_table("followable"))
        return any(store.source_of(row) != page for row in links)

    def _judge_by_name(self, redirect: int) -> None:
        """Know a redirect to an error page where the site answers 404 for other addresses."""
        store = self._store
        end = store.chain(redirect)[-1]
        if store.records[end].status != 200 or re.search("404|not.?found", urls.path(store.urls[redirect]), re.I):
            return
        path = "/" + urls.path(store.urls[end]).removeprefix(urls.path(store.site.prefix))
        if _ERROR_PATH.fullmatch(path) or _ERROR_TITLE.fullmatch(store.asset_fact(end, "title") or ""):
            store.amend(redirect if self._is_linked(end) else end, Trouble.SOFT_404, _SOFT_404)


def mark_files_answered_with_pages(store: Store) -> None:
    """A host that answers any address with a page does so for a missing script or image too."""
    needs_page = store.kind_table(lambda kind, _: not kind.needs_file)
    for asset in sorted(store.targets_of_trait("needs_file")):
        end = store.chain(asset)[-1]
        is_page = store.type_of(end).is_page and not store.records[end].only_checked
        if is_page and not store.asset_fact(end, "is_mislabelled") and store.urls[asset] not in store.site.entry_urls:
            rows = store.where(store.rows_into(asset), needs_page)
            if all(store.source_of(row) == asset for row in rows):
                store.amend(asset, Trouble.SOFT_404, "Answers with a page in place of the file")


def mark_links_without_base_path(store: Store, prober: Prober) -> None:
    """Find the links from a folder that leave out its base path, and name a file that it has."""
    site = store.site
    outside = [
        asset
        for asset, record in enumerate(store.records)
        if record.trouble == Trouble.OFFLINE
        and store.urls[asset].startswith(site.origin + "/")
        and not site.contains(store.urls[asset])
    ]
    # A link that spells out the host may well mean another site on it.
    relative = [
        asset for asset in outside if any("//" not in store.relation(row).href for row in store.rows_into(asset))
    ]
    meant = [site.prefix + store.urls[asset][len(site.origin) + 1 :] for asset in relative]
    for asset, url, probe in zip(relative, meant, prober(meant), strict=True):
        name = urls.readable(probe.url).partition("?")[0].rstrip("/").rpartition("/")[2]
        if probe.record.file and (probe.url == site.prefix or name in probe.record.file):  # and not a catch-all
            error = f"It leaves out the site's base path: the folder has it at {urls.path(url)}"
            store.amend(asset, Trouble.NO_BASE_PATH, error)

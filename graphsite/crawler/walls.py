"""Walls: what many different URLs answer with in place of their pages, such as a login or a bot challenge."""

from collections import Counter

from graphsite.analysis.page_kinds import LEAST_TEXT, is_shell, leads_on
from graphsite.analysis.scripts import SIGNATURE
from graphsite.base import actions, limits, urls
from graphsite.crawler.answers import TURNED_AWAY, Answers
from graphsite.crawler.not_found import NotFound
from graphsite.crawler.probes import Probe, Prober
from graphsite.model.record import TEMPORARY_REDIRECTS
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

#: At the end of a crawl, this many last answers that are the same are worth a second look.
_LEAST_AT_THE_END = 3
#: The share of the site's pages that listed URLs with one answer must make up. Fewer are a members' area.
_LEAST_SHARE = 0.2
#: A gate leaves a few pages open, such as the imprint.
_PAGES_BY_A_GATE = 3
_MOST_RECHECKED = 5
_HOLDING_PAGE_TEXT = 1000


class Walls:
    def __init__(self, store: Store, answers: Answers, not_found: NotFound, prober: Prober) -> None:
        self._store, self._answers, self._not_found, self._prober = store, answers, not_found, prober
        #: What each wall is, by its `answer_key`.
        self._found: dict[int, str] = {}
        self._rechecked: set[int] = set()
        self._numbered: dict[int, bool] = {}
        self._count_when_asked = -1

    def has_taken_over(self, at_the_end: bool) -> str | None:
        """Look into answers that many URLs share. If the whole site now gives one, mark it and say what it is."""
        answers, store = self._answers, self._store
        if store.site.folder:
            return None
        wall = self._under_one_title()
        most_shared = max(Counter(answers.last_keys).values(), default=0)
        if wall or (at_the_end and most_shared < _LEAST_AT_THE_END):
            return wall
        wall = self._in_place_of_a_good_page()
        key = answers.last_key
        if (
            wall is None
            and not at_the_end
            and key in answers.shared
            and answers.streak >= limits.SITE_FAILURES_IN_A_ROW
        ):
            self._not_found.judge(answers)
            members = self._unmarked(key)
            if not members:
                wall = self._found.get(key) or self._challenge_in(key)
            elif not is_shell(store, members[0]) and self._is_wall(key, members) and not self._is_app(key, members[0]):
                wall = self._mark(key)
        return wall

    def _is_app(self, key: int, page: int) -> bool:
        """In a crawl that renders, pages that are sent alike may yet be filled by their scripts."""
        if self._store.asset_fact(page, SIGNATURE) is None:
            return False
        (probe,) = self._prober([self._store.urls[page]])
        return bool(probe.keys) and probe.keys[0] != key

    def explains_not_found_page(self) -> str | None:
        """A wall answers a made-up address too, and must not be learnt as the site's page for what it lacks."""
        if self._store.site.folder or not self._answers.unjudged:
            return None
        probe = self._not_found.site_wide
        if probe.record.status != 200 or probe.keys[-1] is None or not self._answers.as_group(probe.keys[-1]):
            return None
        return self._at_the_entry(probe) or self._in_place_of_a_good_page()

    def _under_one_title(self) -> str | None:
        store, answers = self._store, self._answers
        pages, before = answers.same_title, answers.before_same_title
        if len(pages) < limits.WALL_URLS or before is None or answers.last_key in answers.shared:
            return None
        answers.before_same_title = None
        (probe,) = self._prober([store.urls[before]])
        if probe.facts.get("title") != store.asset_fact(pages[0], "title") or probe.record.status != 200:
            return None
        why = self._describe(pages[0])
        for page in pages:
            store.amend(page, Trouble.WALL, why)
        return why

    def _in_place_of_a_good_page(self) -> str | None:
        """Ask again for a page that had an answer of its own."""
        answers = self._answers
        good = next((asset for asset, key in reversed(answers.recent) if key not in answers.shared), None)
        if good is None or self._count_when_asked == answers.count + len(answers.sampled):
            return None
        self._count_when_asked = answers.count + len(answers.sampled)
        (probe,) = self._prober([self._store.urls[good]])
        walls = [self._mark(key) for key in probe.keys if key in answers.shared]
        return walls[0] if walls else None

    def mark_the_rest(self) -> None:
        """Mark the walls that stand before only a part of the site, or that have stood there from the start."""
        if self._store.site.folder:
            return
        shared, doubtful = self._answers.shared, {}
        for key in sorted(shared, key=lambda key: -len(shared[key])):
            if len(shared[key]) < limits.WALL_URLS:
                break
            members = self._unmarked(key)
            if members and (key in self._found or self._is_wall(key, members)):
                self._mark(key)
            elif members and key not in self._rechecked and len(self._rechecked) < _MOST_RECHECKED:
                self._rechecked.add(key)
                doubtful[key] = self._store.urls[members[-1]]
        # One that has since been lifted shows in a URL that now has a page.
        for key, probe in zip(doubtful, self._prober(list(doubtful.values())), strict=True):
            if (
                probe.record.status == 200
                and not probe.redirects
                and probe.keys[0] not in shared
                and not self._was_rendered(key)
            ):
                self._mark(key)

    def mark_detours(self) -> None:
        """A URL that sends its visitors on to a wall for now has not moved. It is unread too."""
        store = self._store
        for asset, record in enumerate(store.records):
            if record.status in TEMPORARY_REDIRECTS and not record.trouble:
                end = store.chain(asset)[-1]
                if store.records[end].trouble == Trouble.WALL and store.site.contains(store.urls[end]):
                    store.amend(asset, Trouble.WALL, store.records[end].error or "")

    def _was_rendered(self, key: int) -> bool:
        return bool(self._store.asset_fact(next(iter(self._answers.shared[key])), "rendered"))

    def _at_the_entry(self, probe: Probe) -> str | None:
        """A holding page, a login or a gate that hides the sitemap too leaves little but itself."""
        store, answers, key = self._store, self._answers, probe.keys[-1]
        root = store.ids.get(store.site.root)
        entry = None if root is None else store.chain(root)[-1]
        if entry is None or key is None or answers.key_of(entry) != key or is_shell(store, entry):
            return None
        if store.records[entry].trouble == Trouble.RENDER_FAILED:
            return None  # that says more of why an app is empty
        facts, others = store.plain_facts(entry), len(set(store.pages).difference(answers.shared[key]))
        is_short = facts.get("text_length", 0) < _HOLDING_PAGE_TEXT
        is_gate = probe.first_status in TEMPORARY_REDIRECTS and store.site.root != store.site.target and is_short
        is_login = facts.get("asks_for_password") and others < limits.WALL_URLS
        return (
            self._mark(key)
            if is_login or (is_short and not others) or (is_gate and others <= _PAGES_BY_A_GATE)
            else None
        )

    def _unmarked(self, key: int) -> list[int]:
        store = self._store
        return [
            asset
            for asset in self._answers.shared[key]
            if not store.records[store.chain(asset)[-1]].trouble and not store.records[asset].trouble
        ]

    def _challenge_in(self, key: int) -> str | None:
        record = self._store.records[next(iter(self._answers.shared[key]))]
        return record.error if record.trouble == Trouble.WALL else None

    def _is_wall(self, key: int, members: list[int]) -> bool:
        """Many URLs may rightly share an answer. It is a wall where pages were to be expected of them."""
        store, answers = self._store, self._answers
        if not self._could_be_wall(key, members[0]):
            return False
        linked = [asset for asset in members if asset not in answers.sampled]
        paths = {urls.path(store.urls[asset]) for asset in linked}
        listed = sum(asset in store.listed for asset in members)
        is_listed = listed >= limits.WALL_URLS and listed >= _LEAST_SHARE * answers.count
        is_on_site = store.site.contains(store.urls[store.chain(members[0])[-1]])
        is_linked = (
            is_on_site
            and len(paths) >= limits.WALL_URLS
            and answers.count - len(linked) < min(limits.WALL_URLS, len(paths) / 2)
        )
        return (
            (is_listed or is_linked) and not self._are_pictures(members) and not self._are_numbered_pages(key, members)
        )

    def _are_pictures(self, members: list[int]) -> bool:
        """The pages of a gallery have the same words, and each a file of its own."""
        store, table = self._store, self._store.trait_table("needs_file")
        sample = members[: limits.WALL_URLS]
        files = {
            frozenset(
                urls.path(store.urls[file])
                for file in store.targets_from(page, table)
                if (store.records[file].content_type or "").startswith("image/")
            )
            for page in sample
        }
        return len(files) == len(sample) > 1

    def _are_numbered_pages(self, key: int, members: list[int]) -> bool:
        """A catalogue's numbers differ from page to page, and stay. A wall's are the same, or change each time."""
        if key not in self._numbered:
            store, sample = self._store, members[: limits.WALL_URLS]
            wordings = [store.asset_fact(asset, "wording_digest") for asset in sample]
            all_differ = len(set(wordings)) == len(sample) > 1
            probes = self._prober([store.urls[sample[0]]]) if all_differ else []
            self._numbered[key] = any(probe.facts.get("wording_digest") == wordings[0] for probe in probes)
        return self._numbered[key]

    def _could_be_wall(self, key: int, asset: int) -> bool:
        store, record = self._store, self._store.records[asset]
        end = store.chain(asset)[-1]
        if record.status in TURNED_AWAY:  # some hosts answer 403 for what is missing
            return not record.server_failed and (key not in self._not_found.site_wide.keys or len(store.pages) < 2)
        facts = store.plain_facts(end)
        if end != asset:
            is_linked = store.where(store.rows_into(end), store.trait_table("followable"))
            is_detour = (
                record.status in TEMPORARY_REDIRECTS and not is_linked and not store.site.spells_home(store.urls[end])
            )
            return not store.failure(asset) and (is_detour or bool(facts.get("asks_for_password")))
        root = store.ids.get(store.site.root)
        if is_shell(store, asset):  # an app's own shell is no wall
            return root is None or not is_shell(store, store.chain(root)[-1])
        is_copy = store.ids.get(facts.get("canonical", "")) in self._answers.shared[key]
        says_something = facts.get("text_length", 0) >= (LEAST_TEXT if leads_on(store, asset) else 1)
        return bool(says_something or facts.get("asks_for_password")) and not is_copy

    def _mark(self, key: int) -> str:
        store, members = self._store, self._answers.shared[key]
        if key not in self._found:
            self._found[key] = self._challenge_in(key) or self._describe(next(iter(members)))
        for asset in members:
            if store.records[asset].trouble != Trouble.WALL:
                store.amend(asset, Trouble.WALL, self._found[key])
        return self._found[key]

    def _describe(self, asset: int) -> str:
        store = self._store
        end = store.chain(asset)[-1]
        facts, status = store.plain_facts(end), store.records[asset].status
        if status in TURNED_AWAY:
            return f"the site turned the crawl away with {store.failure(asset)}"
        what = "a login" if facts.get("asks_for_password") else "one and the same page"
        name = actions.masked(store.urls[end]).partition("?")[0] if end != asset else f'"{facts.get("title", "")[:80]}"'
        if facts.get("asks_for_password"):
            return f"{what} stands in the way ({name}); give a session's cookie with --header"
        hint = "; if scripts fill it, use --render" if is_shell(store, end) else ""
        return f"the site answers with {what} in their place ({name}){hint}"

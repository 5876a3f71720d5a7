import pytest

import graphsite
from graphsite.plugin import Check, Source
from tests.reports.hostile import SCRIPT
from tests.support import DEMO, page, urlset

ITEMS = "#finding-list > .item"


@pytest.fixture
def show(visit, tmp_path):
    def audit_and_open(graph, **options):
        graphsite.audit(graph, **options).write(tmp_path / "report.html")
        return visit(tmp_path / "report.html")

    return audit_and_open


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_inner_texts()]


def listed(tab):
    return texts(tab, f"{ITEMS} summary .address")


def test_the_summary_and_what_to_fix_first(show, demo):
    tab = show(demo)
    assert tab.title() == "Link audit of teashop.example"
    assert texts(tab, ".verdict") == ["2 errors to fix, and 6 warnings to look at."]
    assert texts(tab, ".figures div")[:5] == ["Errors 2", "Warnings 6", "Info 1", "Orphans 5", "Pages 20"]
    assert "was taken from sitemap.xml" in tab.inner_text(".notes")
    assert texts(tab, "#first h3 a")[:3] == ["Broken links", "Links to missing anchors", "Orphan pages"]
    assert texts(tab, ".bars tr") == ["Entry 1", "1 click 6", "2 clicks 4", "3 clicks 3", "Orphans 5"]
    assert "Gyokuro green tea" in tab.text_content("#map svg")
    assert tab.locator("#incomplete").count() == 0


def test_findings_name_files_and_lines(show, demo):
    tab = show(demo)
    assert texts(tab, f"{ITEMS}:first-child li code") == [
        f"{DEMO / 'blog/storing-tea.html'}:9",
        f"{DEMO / 'teas/black/index.html'}:11",
    ]
    assert tab.get_attribute(f"{ITEMS} a", "href") == "https://teashop.example/teas/black/earl-grey.html"


def test_filters_and_search(show, demo):
    tab = show(demo)
    tab.select_option("#severity", "error")
    assert listed(tab) == ["/teas/black/earl-grey.html", "/guides/brewing.html#whisking"]
    tab.fill("#search", "STORING-tea")
    assert listed(tab) == ["/teas/black/earl-grey.html"]
    assert texts(tab, f"{ITEMS} summary > small") == ["1 of 2 places"]
    tab.select_option("#code", "orphan")
    assert listed(tab) == []
    assert tab.inner_text("#count").startswith("0 of 9 findings")
    tab.click("#first >> text=Orphan pages")
    assert len(listed(tab)) == 5
    tab.fill("#search", "https://teashop.example/wholesale.html")
    assert listed(tab) == ["/wholesale.html"]


def test_orphans_and_islands(show, tmp_path):
    (tmp_path / "Pages.csv").write_text("Top pages,Clicks\nhttps://teashop.example/teas/green/gyokuro.html,1200\n")
    tab = show(graphsite.crawl(DEMO, known=tmp_path / "Pages.csv"))
    *cells, parents = texts(tab, "#orphan-list tr:first-child td")
    assert cells == ["/teas/green/gyokuro.html Gyokuro green tea", "unlinked No page links to it", "Yes", "1,200"]
    assert "/teas/green/" in parents.split()
    assert texts(tab, "#visits") == ["Clicks"]
    assert texts(tab, "#island-list summary") == ["island Link to /gifts/ 2 pages"]


def test_an_incomplete_crawl_is_unmistakable(show, serve):
    routes = {"/": page("/down"), "/down": 501, "/lost": page("/"), "/sitemap.xml": urlset("/", "/lost")}
    tab = show(graphsite.crawl(serve(routes).origin))
    assert tab.title().startswith("Incomplete")
    assert "so far" in tab.inner_text(".verdict")
    assert "/down" in tab.inner_text("main > :first-child[role=alert]")
    assert "INCOMPLETE" in tab.text_content("#map svg")
    assert "Unconfirmed" in tab.inner_text("#orphan-list")


def test_baseline_and_ignored_findings_are_counted_apart(show, demo, tmp_path):
    graphsite.audit(demo, only="orphan").write(tmp_path / "baseline.json")
    tab = show(demo, baseline=tmp_path / "baseline.json", ignore="redirected-link")
    assert tab.inner_text("#set-aside") == "Not counted: 5 in the baseline, 1 ignored."
    assert len(listed(tab)) == 3
    tab.check("#baseline")
    assert (len(listed(tab)), texts(tab, f"{ITEMS} p .tag")) == (8, ["baseline"] * 5)


def test_a_clean_report_says_which_checks_ran(show, folder):
    tab = show(graphsite.crawl(folder({"index.html": page("/gone")})), only="orphan")
    assert texts(tab, ".verdict") == ["No findings. Checked only for: orphan."]


def test_a_graph_with_nothing_loaded(show):
    assert texts(show(graphsite.AssetGraph(DEMO)), ".bars") == ["No page was reached."]


def test_a_folder_without_an_address_has_paths_and_no_links(show, folder):
    tab = show(graphsite.crawl(folder({"index.html": page("/thé"), "lost.html": page("/")})))
    assert listed(tab) == ["/thé", "/lost.html"]
    assert tab.locator("a:not([href^='#'])").count() == 0
    assert "site.invalid" not in tab.inner_text("body")


def test_hostile_text_stays_text(show, hostile):
    tab = show(hostile)
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")  # which opens every finding
    assert SCRIPT in listed(tab) and SCRIPT in texts(tab, "q") and SCRIPT in texts(tab, "#orphan-list small")
    assert (tab.locator("script").count(), tab.locator("img, [onerror]").count()) == (2, 0)
    assert "{{ 7 * 191 }}" in tab.inner_text("#findings")
    hrefs = tab.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")
    assert all(href.startswith(("#", "http://")) for href in hrefs)


def test_the_policy_would_stop_a_script_that_got_in(browser, demo, written):
    with browser.new_context(offline=True) as context:
        tab = context.new_page()
        tab.set_content(written(graphsite.audit(demo), "html").replace("<main>", "<script>window.ran=1</script><main>"))
        assert len(listed(tab)) == 9
        assert tab.evaluate("window.ran") is None


class Flood(Check):
    code, severity = "flood", "error"

    def run(self, graph):
        everywhere = (Source(f"{graph.root}page/{number}/", 7, "HtmlAnchor") for number in range(100_000))
        yield self.finding(graph.root + "everywhere", "Gone.", everywhere)
        for number in range(49_999):
            yield self.finding(f"{graph.root}gone/{number}/", "Gone.", [Source(graph.root, number + 1)])


def test_a_huge_report_builds_only_what_is_looked_at(show):
    tab = show(graphsite.crawl(DEMO, plugins=[Flood]), only="flood")
    assert tab.inner_text("#count") == "50,000 findings"
    tab.click(f"{ITEMS} summary > small >> text=100,000 places")
    tab.click(".inside button")
    assert tab.inner_text(".inside .more span") == "Showing 210 of 100,000"
    assert tab.locator("*").count() < 3000
    tab.fill("#search", "/page/99999/")
    assert texts(tab, f"{ITEMS} li") == ["/page/99999/ line 7"]
    tab.fill("#search", "/gone/49998/")
    assert listed(tab) == ["/gone/49998/"]


@pytest.fixture
def long_report(show, folder):
    return show(graphsite.crawl(folder({"index.html": page(*(f"/{'long' * 40}/{n:02}" for n in range(60)))})))


def test_the_keyboard_is_enough(long_report):
    tab = long_report
    tab.focus("#code")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert tab.inner_text(f"{ITEMS}[open] code").endswith("index.html:2")
    tab.press("#finding-list + .more button", "Enter")
    assert len(listed(tab)) == 60
    assert tab.inner_text(":focus .address").endswith("/50")


def test_printing_opens_every_finding(long_report):
    tab = long_report
    tab.evaluate("addEventListener('beforeprint', () => window.opened = document.querySelectorAll('[open] li').length)")
    assert tab.pdf().startswith(b"%PDF")
    assert (tab.evaluate("window.opened"), len(listed(tab))) == (60, 50)


def test_a_phone_needs_no_sideways_scrolling(long_report, show, demo):
    for tab in (long_report, show(demo)):
        tab.set_viewport_size({"width": 340, "height": 640})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 340

import io

import pytest

from graphsite.errors import InputError, UsageError
from graphsite.publish import SitemapEntry, read_list
from tests.publish.reading import SITE

ITEM = SITE + "/item/{id}"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return list(read_list(tmp_path / "list.csv", **{"base_url": SITE} | options))

    return read


def paths(entries):
    return [entry.path.removeprefix(SITE) for entry in entries]


def test_a_list_of_urls_and_paths(read):
    text = f"# pages\n{SITE}/a,b\n\n /café  # a remark\r\n./c.html\n/d;v=1\nexample.com/e\n/100%"
    assert paths(read(text)) == ["/a,b", "/caf%C3%A9", "/c.html", "/d;v=1", "/e", "/100%25"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("url,lastmod,changefreq,priority\n/café,2026-03-14,weekly,0.8\n/b,,,\n", "utf-8-sig"),
        ("/café,2026-03-14,weekly,0.8\n/b\n", "utf-8"),
        (
            "Priority\tTitle\tLast Modified\tChange frequency\tLoc\n.8\tA\t14/03/2026\tWeekly\t/café\n\tB\tN/A\t\t/b",
            "utf-16",
        ),
        (
            "sep=;\r\nSeiten, März;;;\r\nAdresse;lastmod;Takt;Priorität\r\n/café;14.03.2026;weekly;0,8\r\n/b;;;\r\n;;;",
            "cp1252",
        ),
        (
            f"Site,{SITE}/\n\nurl,lastmod,changefreq,priority\n/café,2026-03-14,weekly,0.8\n/b,,,\nTotal,,,0.8",
            "utf-8",
        ),
    ],
)
def test_a_table_as_people_save_it(read, text, encoding):
    expected = [SitemapEntry(f"{SITE}/caf%C3%A9", "2026-03-14", "weekly", 0.8), SitemapEntry(f"{SITE}/b")]
    assert read(text, encoding) == expected


def test_dates_under_another_heading_are_not_taken_for_lastmod(read, caplog):
    assert read("url,expires\n/a,2030-01-01\n") == [SitemapEntry(f"{SITE}/a")]
    assert "'expires' is not used" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "007\na b/c\n",
        "id\n007\na b/c\n",
        "Name;Product ID\nMug;007\nPot;a b/c\n",
        "007,2026-03-14\na b/c,2026-03-15\n",
    ],
)
def test_ids_fill_the_template(read, text):
    assert paths(read(text, url_template=ITEM, base_url=None)) == ["/item/007", "/item/a%20b%2Fc"]


def test_several_placeholders_take_their_columns(read):
    assert paths(read("slug,shelf\nmug,kitchen\n", url_template="/{shelf}/{slug}")) == ["/kitchen/mug"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("url,lastmod\n/a,2026-01-01\n/b,03/04/2026\n", {}, r"line 3 \('/b'\).*03/04/2026.*ambiguous"),
        ("/a,03/04/2026\n", {}, "ambiguous"),
        ("url,priority\n/a,2\n", {}, "line 2.*priority"),
        ("url,changefreq\n/a,often\n", {}, "line 2.*changefreq"),
        ("url,lastmod\nabout,2026-01-01\n/b,2026-01-01\n", {}, "line 2.*neither"),
        ("/a\nnot a url\n", {}, "line 2.*neither"),
        ("url,priority\n/a,0,8\n", {}, "line 2 has more cells"),
        ('url,title\n/a,"Open\n/b,B\n', {}, "line 2.*never closed"),
        ("/a\n", {"base_url": None}, "needs a base URL"),
        ("1\n2\n", {}, "no URLs.*template"),
        ("", {"url_template": ITEM}, "no ids"),
        ("Artikel\n1\n2\n3\n", {"url_template": ITEM}, "heading or an id"),
        ("id\n1.23457E+12\n", {"url_template": ITEM}, "rounded"),
        ("id\n1.0\n2.0\n", {"url_template": ITEM}, "decimals"),
        ("id\n..\n", {"url_template": ITEM}, "cannot be part"),
    ],
)
def test_what_cannot_be_read_is_explained(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("template", [SITE + "/item/", "/item/{id}"])
def test_a_template_is_checked_at_once(template):
    with pytest.raises(UsageError, match="template"):
        read_list("unopened.txt", url_template=template)


def test_a_path_outside_the_base_is_pointed_out(read, caplog):
    assert paths(read("/a\n", base_url=SITE + "/docs/")) == ["/a"]
    assert "not below the base URL" in caplog.text


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"/a\n/b\n")))
    assert paths(read_list("-", base_url=SITE)) == ["/a", "/b"]

import sys

import pandas as pd
import pytest

import graphsite
from graphsite.errors import MissingExtraError
from tests.reports.hostile import TERMINAL
from tests.support import page, urlset


def dtypes(frame, *names):
    return [str(frame[name].dtype) for name in names]


def test_assets(demo):
    frame = demo.to_pandas().set_index("url")
    assert list(frame.index) == [asset.url for asset in demo]
    assert dtypes(frame, "type", "status", "depth", "pagerank") == ["category", "Int64", "Int64", "Float64"]
    assert dtypes(frame, "title", "noindex", "listed", "has_scripts") == ["string", "boolean", "boolean", "boolean"]
    assert list(frame.loc[demo.root, ["title", "depth", "status"]]) == ["The Tea Shop", 0, 200]
    assert frame.loc[demo.root + "gifts/", "depth"] is pd.NA
    assert frame.loc[demo.root + "style.css", "noindex"] is pd.NA


def test_relations_say_what_their_views_say(demo):
    relations = demo.find_relations()
    frame = relations.to_pandas()
    for name in ("type", "href", "fragment", "text", "line", "nofollow", "crossorigin", "lastmod", "priority"):
        assert [None if pd.isna(it) else it for it in frame[name]] == [getattr(it, name, None) for it in relations]
    assert list(frame.target) == [relation.target.url for relation in relations]


def test_a_type_s_facts_are_columns_only_where_the_selection_has_that_type(demo):
    assert "lastmod" not in demo.find_relations(type="HtmlAnchor").to_pandas()
    assert "lastmod" in demo.find_relations(type="XmlSitemapUrl")[:1].to_pandas()


def test_sitemap_entries(folder):
    dates = ["2026-01-02T03:00:00+02:00", "0002-01-01", "9998-01-01", "soon"]
    entries = [(f"/{at}", f"<lastmod>{date}</lastmod><priority>0.5</priority>") for at, date in enumerate(dates)]
    frame = graphsite.sitemap_entries(folder({"index.html": page(), "sitemap.xml": urlset(*entries)})).to_pandas()
    assert dtypes(frame, "lastmod", "priority", "changefreq") == ["datetime64[us, UTC]", "Float64", "category"]
    assert frame.lastmod[0] == pd.Timestamp("2026-01-02T01:00Z")
    assert (list(frame.lastmod.dt.year[:3]), frame.lastmod[3]) == ([2026, 2, 9998], pd.NaT)


def test_findings_and_orphans(demo):
    frame = graphsite.audit(demo).findings.to_pandas()
    assert dtypes(frame, "code", "reason", "confirmed", "visits") == ["category", "category", "boolean", "Float64"]
    assert (frame.severity >= "warning").sum() == 8
    assert len(frame.explode("sources")) == frame.source_count.sum()
    orphans = graphsite.find_orphans(demo).to_pandas()
    assert orphans.reason.value_counts().to_dict() == {"island": 2, "unlinked": 2, "nofollow-only": 1}


def test_a_report_marks_its_baseline(demo, tmp_path):
    graphsite.audit(demo, only="orphan").write(tmp_path / "baseline.json")
    frame = graphsite.audit(demo, baseline=tmp_path / "baseline.json").to_pandas()
    assert list(frame.baseline) == list(frame.code == "orphan")


def test_a_diff(folder):
    old, new = (
        graphsite.crawl(folder({"index.html": page(*links), "a.html": page("/")})) for links in (["a.html"], [])
    )
    diff = graphsite.diff(old, new)
    frame = diff.to_pandas()
    assert (list(frame.kind), frame.removed_links[0][0].line) == (["orphaned"], 2)
    assert frame.equals(diff.changes.to_pandas())


def test_an_empty_result_keeps_its_columns(demo):
    for whole in (demo.find_assets(type="Css"), demo.find_relations(type="HtmlAnchor"), graphsite.find_orphans(demo)):
        empty = whole[:0].to_pandas()
        assert empty.empty and dtypes(empty, *empty) == dtypes(whole.to_pandas(), *empty)


def test_text_is_kept_as_it_is_unless_it_cannot_be_encoded(hostile):
    assert {TERMINAL, "lone \\udc80"} <= set(graphsite.audit(hostile).to_pandas().message)


def test_without_pandas(demo, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    monkeypatch.delitem(sys.modules, "graphsite.reports.frames", raising=False)
    with pytest.raises(MissingExtraError, match=r"pip install '\.\[pandas\]'"):
        demo.to_pandas()
